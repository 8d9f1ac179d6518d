"""How numba compiles the CPU kernels. They are serial, and release the GIL."""

import hashlib
import inspect
import pickle
import sys
import zlib
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Thread, current_thread, main_thread
from typing import Any

import numba
from numba.core import caching

from motif_theory.output.progress import stage

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, and cache beside the source or else in the user's cache folder."""
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError, OSError):  # neither place can be written
        dispatcher._cache = _Cache(function)
    compile_ = dispatcher.compile

    def compile_with_progress(signature: Any) -> Any:
        with stage("Compiling a kernel, once"):
            return compile_(signature)

    dispatcher.compile = compile_with_progress
    return dispatcher


# A helper allocates nothing, and counting references would cost more than its work.
helper = numba.njit(_nrt=False, forceinline=True, no_cpython_wrapper=True, **_OPTIONS)


def interruptibly(function: Callable[..., Any], *args: Any) -> Any:
    """Call a kernel that may take seconds. Ctrl-C returns at once, and leaves it to run out."""
    if current_thread() is not main_thread():
        return function(*args)
    future: Future[Any] = Future()

    def run() -> None:
        try:
            future.set_result(function(*args))
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future.result()


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """numba's own notices no change in a helper's file, and fails on a damaged file or a full disk.
    This one then compiles again.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = _sources_digest(function.__module__)
        self._cache_file = _CheckedFiles(self._cache_path, self._impl.filename_base, stamp)

    def load_overload(self, *args: Any) -> Any:
        with suppress(Exception):  # unpickling fails in many ways
            return super().load_overload(*args)
        return None

    def save_overload(self, *args: Any) -> None:
        with suppress(OSError):
            super().save_overload(*args)


class _CheckedFiles(caching.IndexDataCacheFile):  # type: ignore[misc]
    """An entry has a checksum, and says what it is, since the index may point to an older file."""

    def save(self, key: Any, data: Any) -> None:
        content = self._dump((self._source_stamp, key, data))
        super().save(key, (zlib.crc32(content), content))

    def load(self, key: Any) -> Any:
        checksum, content = super().load(key) or (None, b"")
        if checksum != zlib.crc32(content):
            return None
        stamp, stored_key, data = pickle.loads(content)
        return data if (stamp, stored_key) == (self._source_stamp, key) else None

    def _load_index(self) -> Any:
        with suppress(Exception):
            return super()._load_index()
        return {}


@cache
def _sources_digest(name: str) -> str:
    """Of a module, and of those from which it has numba's functions or tuples, and so on."""
    module = sys.modules[name]
    homes = {
        getattr(value, "__module__", name)
        for value in vars(module).values()
        if type(value).__module__.startswith("numba.")
        or (inspect.isclass(value) and issubclass(value, tuple))
    }
    digest = hashlib.sha256(Path(module.__file__ or "").read_bytes())
    numbers = {k: v for k, v in vars(module).items() if isinstance(v, int | float)}
    for part in repr(numbers), *map(_sources_digest, sorted(filter(_is_ours, homes - {name}))):
        digest.update(part.encode())
    return digest.hexdigest()


def _is_ours(module: str) -> bool:
    return module.startswith("motif_")
