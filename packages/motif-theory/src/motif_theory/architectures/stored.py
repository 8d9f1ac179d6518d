"""The architecture of a model, read from its files without PyTorch."""

import json
import pickletools
import re
import zipfile
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from motif_theory.architectures.architecture import Architecture
from motif_theory.errors import InputError
from motif_theory.motifs.sets import motif_set
from motif_theory.text import nearest_file, read_text

_CONFIG_FILE, _WEIGHTS_FILE = "config.json", "model.safetensors"
_NEWEST_FORMAT = 2
_ENCODERS = "hcnet", "weighted", "ultra", "attention"
_INSTEAD = "Name its motif set in its place, with the lift that it reads, as in weighted:path2."


def names_a_model(source: str | Path) -> bool:
    path = Path(source)
    is_own_file = path.name in (_CONFIG_FILE, _WEIGHTS_FILE)
    return source == "default" or is_own_file or path.suffix in (".pth", ".pt") or _is_folder(path)


def read_architecture(source: str | Path) -> Architecture:
    """Of ``default``, a model's folder or one of its files, or a checkpoint of the authors'."""
    path = _pretrained_folder() if source == "default" else Path(source)
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.{nearest_file(path)}")
    if not path.is_dir() and path.name not in (_CONFIG_FILE, _WEIGHTS_FILE):
        return _read_checkpoint(path)
    folder = path if path.is_dir() else path.parent
    if not (folder / _CONFIG_FILE).is_file():
        raise InputError(f"{folder}: not a model, since it has no {_CONFIG_FILE}.")
    text = read_text(folder / _CONFIG_FILE)
    try:
        return from_description(json.loads(text))
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        cause = f"the key {error} is missing." if isinstance(error, KeyError) else error
        raise InputError(f"{folder / _CONFIG_FILE}: {cause}") from None


def from_description(saved: dict[str, Any]) -> Architecture:
    """From what a ``config.json`` holds. A model that the colouring does not bound is refused."""
    if (version := saved["format_version"]) not in range(1, _NEWEST_FORMAT + 1):
        raise InputError(f"its format version is {version!r}. Upgrade motif-theory.")
    config = saved["model"]
    if config["entity_features"] or config["relation_features"]:
        raise InputError(f"the model reads features, which no colouring bounds. {_INSTEAD}")
    if config["relation_encoder"] not in _ENCODERS or saved.get("changes"):
        raise InputError(f"the model has parts of your own, whose power is not known. {_INSTEAD}")
    return from_config(config)


def from_config(config: dict[str, Any]) -> Architecture:
    """From the fields of a ``ModelConfig``. An unknown encoder is taken to read the plain lift."""
    weighted = config["relation_encoder"] == "weighted"
    shared = "motifs", "distinct", "inverses", "flow", "rules", "head_queries"
    return replace(
        Architecture.from_dict({key: config[key] for key in shared}),
        weighted=weighted,
        directed=config["relation_encoder"] in ("ultra", "attention"),
        degrees=bool(config["degrees"]),
        rounds=(config["relation_layers"] + weighted, config["entity_layers"]),
    )


def _is_folder(path: Path) -> bool:
    try:
        return path.is_dir()
    except OSError:  # a long inline set is no path at all
        return False


def _pretrained_folder() -> Path:
    if not ((package := find_spec("motif_model")) and package.origin):
        raise InputError(
            "'default' is the pretrained model of motif-model, which is not installed."
        )
    return Path(package.origin).parent / "pretrained"


def _read_checkpoint(path: Path) -> Architecture:
    """The names of the weights tell MOTIF from ULTRA. They are listed, and nothing is unpickled."""
    try:
        with zipfile.ZipFile(path) as archive:
            (member,) = (name for name in archive.namelist() if name.endswith("/data.pkl"))
            names = {text for _, text, _ in pickletools.genops(archive.read(member))}
    except Exception as error:  # a damaged archive fails in many ways
        raise InputError(f"{path}: damaged, or not a PyTorch checkpoint.") from error
    relation_layers, entity_layers = (
        sum(bool(re.fullmatch(rf"{part}\.layers\.\d+\.linear\.weight", str(n))) for n in names)
        for part in ("relation_model", "entity_model")
    )
    is_ultra = "relation_model.layers.0.relation.weight" in names
    if not (entity_layers and (is_ultra or "relation_model.mlp.0.weight" in names)):
        raise InputError(f"{path}: not a checkpoint of MOTIF or ULTRA.")
    return Architecture(
        motif_set("ultra" if is_ultra else "path3"),
        directed=is_ultra,
        inverses=True,
        flow="tail-to-head",
        head_queries="original" if is_ultra else "inverse",
        rounds=(relation_layers, entity_layers),
    )
