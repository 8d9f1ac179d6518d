"""Models on disk: a folder with ``config.json`` and ``model.safetensors``."""

import json
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from motif_model.config import ModelConfig, TrainingGraph
from motif_model.distributed import choose_device
from motif_model.hub import download
from motif_model.importing import read_authors_checkpoint
from motif_model.model import MotifModel
from motif_model.tensor_files import load_tensors, pack_tensors
from motif_theory import InputError
from motif_theory.output.files import write_atomically
from motif_theory.text import FilePath, read_text

FORMAT_VERSION = 1
CONFIG_FILE = "config.json"
WEIGHTS_FILE = "model.safetensors"

DEFAULT_MODEL = Path(__file__).parent / "pretrained"

ModelLike = MotifModel | FilePath | None


def save_model(model: MotifModel, folder: FilePath, *, overwrite: bool = False) -> None:
    """Write the model into a folder. One that is there already is kept, unless ``overwrite``."""
    folder = Path(folder)
    if not overwrite and any((folder / name).exists() for name in (CONFIG_FILE, WEIGHTS_FILE)):
        raise InputError(f"{folder} already holds a model. Choose another folder, or overwrite.")
    description = {
        "format_version": FORMAT_VERSION,
        "model": model.config.to_dict(),
        "trained_on": [graph.to_dict() for graph in model.trained_on],
    }
    text = json.dumps(description, indent=2) + "\n"
    write_atomically(
        folder, {WEIGHTS_FILE: pack_tensors(model.state_dict()), CONFIG_FILE: text.encode()}
    )


def load_model(
    source: FilePath | None = None,
    device: str | torch.device | None = None,
    *,
    revision: str | None = None,
    local_files_only: bool = False,
) -> MotifModel:
    """Load a folder, one of the authors' ``.pth`` files, or a Hugging Face id, ready to predict.

    None and ``"default"`` stand for the pretrained model in this package. The default device is the
    GPU, if there is one.
    """
    source = DEFAULT_MODEL if source is None or source == "default" else source
    path, device = Path(source), choose_device(device)
    if path.name in (CONFIG_FILE, WEIGHTS_FILE) and path.is_file():
        path = path.parent
    elif not path.exists():
        path = download(source, [CONFIG_FILE, WEIGHTS_FILE], revision, local_files_only)
    config, weights, trained_on = (_read_folder if path.is_dir() else read_authors_checkpoint)(path)
    model = model_from_weights(config, weights, path)
    model.trained_on = trained_on
    return model.to(device).eval()


def as_model(model: ModelLike) -> MotifModel:
    return model if isinstance(model, MotifModel) else load_model(model)


def check_format_version(description: dict[str, Any], readable: int) -> None:
    if description["format_version"] not in range(1, readable + 1):
        raise InputError(
            f"its format version is {description['format_version']!r}, and this release reads "
            f"up to {readable}. Upgrade motif-model."
        )


def model_from_weights(config: ModelConfig, weights: dict[str, Tensor], origin: Path) -> MotifModel:
    """A model with a copy of the given tensors, which must be exactly those that it needs."""
    model = MotifModel.seeded(config, 0)
    expected = model.state_dict()
    for name in sorted(expected.keys() | weights.keys()):
        if name not in weights or name not in expected:
            fault = "is missing" if name in expected else "is not part of this model"
        elif weights[name].shape != expected[name].shape:
            fault = f"has the shape {list(weights[name].shape)}, not {list(expected[name].shape)}"
        elif not (weights[name].is_floating_point() and weights[name].isfinite().all()):
            fault = "holds values that are not finite real numbers"
        else:
            continue
        raise InputError(f"{origin}: the weights do not fit the configuration: {name} {fault}.")
    model.to(weights["decoder.output.weight"].dtype).load_state_dict(weights)
    return model


def _read_folder(folder: Path) -> tuple[ModelConfig, dict[str, Tensor], tuple[TrainingGraph, ...]]:
    for name in CONFIG_FILE, WEIGHTS_FILE:
        if not (folder / name).is_file():
            raise InputError(f"{folder}: not a model, since it has no {name}.")
    text = read_text(folder / CONFIG_FILE)
    try:
        description = json.loads(text)
        check_format_version(description, FORMAT_VERSION)
        config = ModelConfig.from_dict(description["model"])
        trained_on = tuple(TrainingGraph(**graph) for graph in description["trained_on"])
    except KeyError as error:
        raise InputError(f"{folder / CONFIG_FILE}: the key {error} is missing.") from None
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{folder / CONFIG_FILE}: {error}") from None
    return config, load_tensors(folder / WEIGHTS_FILE)[0], trained_on
