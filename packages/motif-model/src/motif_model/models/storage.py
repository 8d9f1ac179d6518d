"""Models on disk: a folder with ``config.json`` and ``model.safetensors``."""

import copy
import json
import warnings
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn

from motif_model.devices import choose_device
from motif_model.models.changes import describe_changes, restore_changes
from motif_model.models.checkpoints import read_authors_checkpoint
from motif_model.models.config import ModelConfig, TrainingGraph
from motif_model.models.hub import download
from motif_model.models.model import MotifModel
from motif_model.models.tensor_files import load_tensors, pack_tensors
from motif_theory import InputError
from motif_theory.output.files import write_atomically
from motif_theory.text import FilePath, read_text

FORMAT_VERSION = 2
CONFIG_FILE = "config.json"
WEIGHTS_FILE = "model.safetensors"

DEFAULT_MODEL = Path(__file__).parents[1] / "pretrained"

ModelLike = MotifModel | FilePath | None


class Description(NamedTuple):
    """What a file says about a model, besides its weights."""

    config: ModelConfig
    trained_on: tuple[TrainingGraph, ...]
    changes: dict[str, dict[str, Any]]
    recipe: dict[str, Any]
    calibration: dict[str, Any] | None = None

    @classmethod
    def of(cls, model: MotifModel) -> Self:
        changes = describe_changes(model)
        return cls(model.config, model.trained_on, changes, model.recipe, model.calibration)

    def to_dict(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "model": self.config.to_dict(),
            "trained_on": [graph.to_dict() for graph in self.trained_on],
            "changes": self.changes,
            "recipe": self.recipe,
            "calibration": self.calibration,
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        if (version := saved["format_version"]) not in range(1, FORMAT_VERSION + 1):
            raise InputError(
                f"its format version is {version!r}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade motif-model."
            )
        trained_on = tuple(TrainingGraph(**graph) for graph in saved["trained_on"])
        changes, recipe = saved.get("changes", {}), dict(saved.get("recipe", {}))
        calibration = dict(saved.get("calibration") or {}) or None
        return cls(ModelConfig.from_dict(saved["model"]), trained_on, changes, recipe, calibration)

    def build(
        self, weights: dict[str, Tensor], origin: Path, into: MotifModel | None = None
    ) -> MotifModel:
        """A model with a copy of the given tensors, which must be exactly those that it needs."""
        model = into
        if model is None:
            model = MotifModel.seeded(self.config, 0)
            try:
                restore_changes(model, self.changes)
            except (KeyError, TypeError, AttributeError, ValueError) as error:
                raise InputError(f"{origin}: {error}") from None
        _check_weights(weights, model.state_dict(), origin)
        dtype = next(t.dtype for name, t in weights.items() if name.startswith("entity_encoder"))
        model.to(dtype).load_state_dict(weights)
        model.trained_on, model.recipe = self.trained_on, dict(self.recipe)
        model.calibration = self.calibration
        return model


def save_model(model: MotifModel, folder: FilePath, *, overwrite: bool = False) -> None:
    """Write a model into a folder.

    Args:
        model: The model. Classes of your own are stored by name. Hooks cannot be stored.
        folder: The folder, which is made if need be.
        overwrite: Whether to replace a model that is there.
    """
    folder, model = Path(folder), uncompiled(model)
    if not overwrite and any((folder / name).exists() for name in (CONFIG_FILE, WEIGHTS_FILE)):
        raise InputError(f"{folder} already holds a model. Choose another folder, or overwrite.")
    warn_of_hooks(model)
    write_model(Description.of(model), model.state_dict(), folder)


def write_model(description: Description, weights: dict[str, Tensor], folder: Path) -> None:
    text = json.dumps(description.to_dict(), indent=2) + "\n"
    write_atomically(folder, {WEIGHTS_FILE: pack_tensors(weights), CONFIG_FILE: text.encode()})


def load_model(
    source: FilePath | None = None,
    device: str | torch.device | None = None,
    *,
    revision: str | None = None,
    local_files_only: bool = False,
    into: MotifModel | None = None,
) -> MotifModel:
    """Load a model. No code is ever run from its files.

    Args:
        source: A folder, a ``.pth`` file of MOTIF's or ULTRA's authors, or a Hugging Face id. None
            and ``"default"`` stand for the pretrained model.
        device: Where to put it. By default on the GPU, if there is one.
        revision: The branch, tag or commit on Hugging Face.
        local_files_only: Whether to look in Hugging Face's local cache only.
        into: A model to load the weights into, in place of the one that the files describe.

    Returns:
        The model, ready to predict.
    """
    device = choose_device(device)
    if source is None or source == "default":
        if into is None:
            return copy.deepcopy(_default_model(device))
        source = DEFAULT_MODEL
    path = Path(source)
    if path.name in (CONFIG_FILE, WEIGHTS_FILE) and path.is_file():
        path = path.parent
    elif not path.exists():
        path = download(source, [CONFIG_FILE, WEIGHTS_FILE], revision, local_files_only)
    if path.is_dir():
        description, weights = _read_folder(path)
    else:
        config, weights, trained_on = read_authors_checkpoint(path)
        description = Description(config, trained_on, {}, {"loss": "adversarial"})
    return description.build(weights, path, into).to(device).eval()


def as_model(model: ModelLike) -> MotifModel:
    """The model to ask. The pretrained one is shared between calls, and must not be changed."""
    if isinstance(model, nn.Module):
        return model
    return _default_model(choose_device(None)) if model in (None, "default") else load_model(model)


def uncompiled(model: MotifModel) -> MotifModel:
    """The model within what ``torch.compile`` returns."""
    return getattr(model, "_orig_mod", model)


def warn_of_hooks(model: MotifModel) -> None:
    if any(module._forward_hooks or module._forward_pre_hooks for module in model.modules()):
        warnings.warn(
            "The model has hooks, which no file can hold. Register them again after loading it.",
            stacklevel=3,
        )


def current_names(tensors: dict[str, Tensor], version: int) -> dict[str, Tensor]:
    """Tensors of any format version, under the names that they have now."""
    old, new = "entity_encoder.attentions.", "entity_encoder.messages."
    return {name.replace(old, new) if version == 1 else name: t for name, t in tensors.items()}


@cache
def _default_model(device: torch.device) -> MotifModel:
    with torch.inference_mode(False):  # a copy may be trained later
        return load_model(DEFAULT_MODEL, device)


def _check_weights(weights: dict[str, Tensor], expected: dict[str, Tensor], origin: Path) -> None:
    for name in sorted(expected.keys() | weights.keys()):
        if name not in weights or name not in expected:
            fault = "is missing" if name in expected else "is not part of this model"
        elif weights[name].shape != expected[name].shape:
            fault = f"has the shape {list(weights[name].shape)}, not {list(expected[name].shape)}"
        elif expected[name].is_floating_point() and not (
            weights[name].is_floating_point() and weights[name].isfinite().all()
        ):
            fault = "holds values that are not finite real numbers"
        else:
            continue
        raise InputError(f"{origin}: the weights do not fit the configuration: {name} {fault}.")


def _read_folder(folder: Path) -> tuple[Description, dict[str, Tensor]]:
    for name in CONFIG_FILE, WEIGHTS_FILE:
        if not (folder / name).is_file():
            raise InputError(f"{folder}: not a model, since it has no {name}.")
    text = read_text(folder / CONFIG_FILE)
    try:
        description = Description.from_dict(saved := json.loads(text))
    except KeyError as error:
        raise InputError(f"{folder / CONFIG_FILE}: the key {error} is missing.") from None
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{folder / CONFIG_FILE}: {error}") from None
    weights, _ = load_tensors(folder / WEIGHTS_FILE)
    return description, current_names(weights, saved["format_version"])
