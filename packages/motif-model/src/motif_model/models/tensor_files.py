"""Files of tensors, with a checksum inside. Safetensors alone notices no damaged value."""

import hashlib
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from motif_theory import InputError


def pack_tensors(tensors: dict[str, Tensor], notes: dict[str, str] | None = None) -> bytes:
    """The content of a safetensors file, with ``notes`` and the checksum as its metadata."""
    tensors = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    notes = notes or {}
    return safetensors.torch.save(tensors, {**notes, "sha256": _checksum(tensors, notes)})


def load_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    """The tensors and the notes. A file without a checksum is taken as it is."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            notes = dict(file.metadata() or {})
            tensors = {key: file.get_tensor(key).clone() for key in file.keys()}  # noqa: SIM118
    except (safetensors.SafetensorError, OSError) as error:
        raise InputError(f"{path}: damaged: {error}") from None
    if "sha256" in notes and notes.pop("sha256") != _checksum(tensors, notes):
        raise InputError(f"{path}: damaged: its checksum is wrong. Copy or download it again.")
    return tensors, notes


def _checksum(tensors: dict[str, Tensor], notes: dict[str, str]) -> str:
    digest = hashlib.sha256("".join(notes[key] for key in sorted(notes)).encode())
    for name in sorted(tensors):
        digest.update(name.encode())
        digest.update(tensors[name].flatten().view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()
