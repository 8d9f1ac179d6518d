"""Which kernels an operator uses: those of a back end."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

import torch

from motif_theory.errors import InputError, suggestion

_MODULES = {"reference": "reference", "numba": "cpu", "triton": "gpu"}
_forced: ContextVar[str | None] = ContextVar("backend", default=None)


def choose_backend(device: torch.device, dtype: torch.dtype) -> str:
    """The back end for such tensors: the compiled one where there is one, else the reference."""
    forced = _forced.get()
    if forced is None:
        return next(name for name in ("numba", "triton", "reference") if _runs(name, device, dtype))
    if not _runs(forced, device, dtype):
        raise InputError(f"The {forced} back end cannot run {dtype} on {device}.")
    return forced


@contextmanager
def use_backend(name: str) -> Iterator[None]:
    """Run everything inside a ``with`` block on one back end.

    Args:
        name: ``reference``, ``numba`` or ``triton``.

    Returns:
        The context manager.
    """
    if name not in _MODULES:
        raise InputError(f"Unknown back end {name!r}.{suggestion(name, _MODULES)}")
    token = _forced.set(name)
    try:
        yield
    finally:
        _forced.reset(token)


@cache
def kernels(operator: str, backend: str) -> ModuleType:
    """A back end's module in the folder of an operator."""
    return import_module(f"motif_model.ops.{operator}.{_MODULES[backend]}")


def _runs(name: str, device: torch.device, dtype: torch.dtype) -> bool:
    if name == "reference":
        return True
    if dtype != torch.float32:
        return False
    if name == "numba":
        return device.type == "cpu"
    return (device.type == "cuda" or os.environ.get("TRITON_INTERPRET") == "1") and _has_triton()


@cache
def _has_triton() -> bool:
    return find_spec("triton") is not None
