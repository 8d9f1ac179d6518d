"""Choosing a device, and how much memory it has."""

import os
import sys
from functools import cache

import torch

from motif_model.ops.sparse_product import sparse_product
from motif_model.ops.sparse_product.index import SparseIndex
from motif_theory import InputError
from motif_theory.output.progress import clear_line

_UNKNOWN_BYTES = 2**32  # for a device that does not say


def choose_device(device: str | torch.device | None) -> torch.device:
    """Choose where to compute.

    Args:
        device: Its name. None stands for this process's GPU or, if that cannot be used, the CPU.

    Returns:
        The device, which has been tried.
    """
    if device is None:
        return _default_device()
    if device == "cuda" and "LOCAL_RANK" in os.environ:
        device = f"cuda:{os.environ['LOCAL_RANK']}"
    try:
        return _tried(str(device))
    except Exception as error:  # PyTorch, Triton and its C compiler all have their own
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"The device {str(device)!r} cannot be used: {cause}") from None


def free_bytes(device: torch.device) -> int:
    """With what PyTorch has reserved and does not use."""
    if device.type != "cuda":
        return _UNKNOWN_BYTES
    cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + cached


@cache
def _default_device() -> torch.device:
    try:
        return choose_device("cuda" if torch.cuda.is_available() else "cpu")
    except InputError as error:
        clear_line()
        print(f"Note: using the CPU. {error}", file=sys.stderr)
        return torch.device("cpu")


@cache
def _tried(name: str) -> torch.device:
    one = torch.zeros(1, 1, 1).to(name).add(1)
    if one.device.type != "cpu":  # Triton's first launch needs a C compiler
        sparse_product(SparseIndex([0], [0], [0], (1, 1, 1)), one, one).item()
    return one.device
