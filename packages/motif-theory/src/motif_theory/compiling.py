"""How numba compiles the CPU kernels. They are serial, and release the GIL."""

from collections.abc import Callable
from typing import Any

import numba

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, and cache beside the source or else in the user's cache folder."""
    try:
        return numba.njit(cache=True, nogil=True, **_OPTIONS)(function)
    except RuntimeError:  # neither place can be written
        return numba.njit(nogil=True, **_OPTIONS)(function)


# A helper allocates nothing, and counting references would cost more than its work.
helper = numba.njit(_nrt=False, forceinline=True, no_cpython_wrapper=True, **_OPTIONS)
