"""Reads the ``.pth`` files of MOTIF's and ULTRA's authors."""

import hashlib
import pickle
import re
import zipfile
from pathlib import Path

import torch
from torch import Tensor

from motif_model.models.config import ModelConfig, TrainingGraph
from motif_theory import InputError

_THREE_GRAPHS = ("FB15k237", "WN18RR", "CoDEx-M")
_TRAINED_ON = {
    "0f2e4f7d21e01dc7c54d10b0db1a5de55c467a76f4ea2708f3ce6556a7654f8c": _THREE_GRAPHS,  # motif_3g
    "fdedc01b0045fc089d2ad5da08569466b7b221691fe978a18e91082bbb133c18": _THREE_GRAPHS,  # ultra_3g
    "f1c5377b2cf547aaa67520ffb6fce27b75b6eb3417b86dc9cf9dba89964ed10f": ("ULTRA's 50 graphs",),
}
_RENAMES = (
    (r"entity_model\.layers\.(\d+)\.relation_projection", r"entity_encoder.projections.\1"),
    (r"entity_model\.layers", "entity_encoder.updates"),
    (r"entity_model\.mlp", "decoder"),
    (r"relation_model\.mlp", "relation_encoder.output"),
    (r"relation_model", "relation_encoder"),
    (r"\.0\.(weight|bias)$", r".hidden.\1"),
    (r"\.2\.(weight|bias)$", r".output.\1"),
    (r"layer_norm", "norm"),
)


def read_authors_checkpoint(
    path: Path,
) -> tuple[ModelConfig, dict[str, Tensor], tuple[TrainingGraph, ...]]:
    """The configuration and weights that give the logits of the authors' code. Runs no code."""
    try:
        if zipfile.is_zipfile(path):  # PyTorch does not look at an archive's checksums
            with zipfile.ZipFile(path) as archive:
                if archive.testzip():
                    raise zipfile.BadZipFile
        saved = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError:
        raise InputError(
            f"{path}: not a checkpoint of plain weights. It is another kind of file, or holds "
            "objects that could run code, which are never loaded."
        ) from None
    except Exception as error:  # a damaged archive fails in many ways
        raise InputError(f"{path}: damaged, or not a PyTorch checkpoint.") from error
    try:
        weights = {
            _renamed(key): tensor.detach() for key, tensor in saved.get("model", saved).items()
        }
        convert = _hcnet if "relation_encoder.output.hidden.weight" in weights else _ultra
        config = convert(weights)
    except (AttributeError, IndexError, KeyError, RuntimeError, TypeError) as error:
        raise InputError(f"{path}: not a checkpoint of MOTIF or ULTRA ({error!r}).") from None
    names = _TRAINED_ON.get(hashlib.sha256(path.read_bytes()).hexdigest(), ("unknown",))
    return config, weights, tuple(map(TrainingGraph, names))


def _renamed(key: str) -> str:
    for pattern, replacement in _RENAMES:
        key = re.sub(pattern, replacement, key)
    return key


def _sizes(weights: dict[str, Tensor]) -> tuple[int, int, int]:
    """The width, and the numbers of relation and entity layers."""
    layers = [key for key in weights if key.endswith("linear.weight")]
    relation_layers = sum(key.startswith("relation") for key in layers)
    width = len(weights["entity_encoder.updates.0.linear.weight"])
    return width, relation_layers, len(layers) - relation_layers


def _hcnet(weights: dict[str, Tensor]) -> ModelConfig:
    width, relation_layers, entity_layers = _sizes(weights)
    config = ModelConfig(
        "path3", "hcnet", width, relation_layers, entity_layers, flow="tail-to-head"
    )
    # Their factors are h + p and ours (h + p) / 2, so a motif's vector makes up the difference.
    scale = torch.tensor([[2.0 ** (motif.arity - 1)] for motif in config.motif_set])
    weights.pop("relation_encoder.position.weight", None)
    for layer in (f"relation_encoder.layers.{i}." for i in range(relation_layers)):
        weights[layer + "alpha"] = torch.tensor(0.5)
        weights[layer + "motif_vectors"] = weights.pop(layer + "rel_embedding.weight") * scale
        weights[layer + "positions"] = weights.pop(layer + "pos_embedding.weight")[1:4]
        weights[layer + "linear.weight"] = weights[layer + "linear.weight"].roll(width, dims=1)
        _move_update(weights, layer, layer + "update.")
    return config


def _ultra(weights: dict[str, Tensor]) -> ModelConfig:
    sizes = _sizes(weights)
    layers = [f"relation_encoder.layers.{i}." for i in range(sizes[1])]
    vectors = [weights.pop(layer + "relation.weight") for layer in layers]
    weights["relation_encoder.motif_vectors"] = torch.stack(vectors)
    for layer in layers:
        _move_update(weights, layer, layer.replace("layers", "updates"))
    return ModelConfig(
        "ultra", "ultra", *sizes, dropout=0.0, flow="tail-to-head", head_queries="original"
    )


def _move_update(weights: dict[str, Tensor], old: str, new: str) -> None:
    for name in "linear.weight", "linear.bias", "norm.weight", "norm.bias":
        weights[new + name] = weights.pop(old + name)
