"""How work is spread over PyTorch's number of threads.

Kernels are serial and release the GIL. numba's own thread pool would be a second OpenMP runtime
beside PyTorch's, and the idle threads of each would spin on the cores that the other needs.
"""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from functools import lru_cache
from itertools import pairwise
from threading import Barrier
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Rows = NDArray[np.int32]

_MESSAGES_WORTH_A_THREAD = 200_000


def as_array(tensor: torch.Tensor) -> NDArray[Any]:
    return tensor.detach().contiguous().numpy()


def threads_for(messages: int) -> int:
    """How many threads pay for their start, on work like that of so many messages."""
    return max(1, min(torch.get_num_threads(), messages // _MESSAGES_WORTH_A_THREAD))


def in_parallel[Task, Result](
    function: Callable[[Task], Result], tasks: Iterable[Task], threads: int
) -> list[Result]:
    """The results in order. Within a task PyTorch has one thread, so nested work is serial."""
    tasks = list(tasks)
    if min(threads, len(tasks)) <= 1:
        return [function(task) for task in tasks]
    pool = _pool(threads, os.getpid())  # a forked child inherits the pool but not its threads
    futures = [pool.submit(copy_context().run, function, task) for task in tasks]
    try:
        return [future.result() for future in futures]
    finally:
        wait([future for future in futures if not future.cancel()])


@lru_cache(maxsize=8)
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    everyone_started = Barrier(threads)

    def use_one_thread() -> None:
        torch.get_num_threads()  # a thread's first use resets its setting, so get that over with
        torch.set_num_threads(1)
        everyone_started.wait()

    pool, own_threads = ThreadPoolExecutor(threads), torch.get_num_threads()
    wait([pool.submit(use_one_thread) for _ in range(threads)])
    torch.set_num_threads(own_threads)  # the workers changed the default for new threads
    return pool


def row_shares(pointers: NDArray[np.int64], parts: int, row_cost: int) -> list[tuple[int, int]]:
    """Ranges of rows with about equal work, where a row costs its entries and ``row_cost`` more."""
    if parts == 1:
        return [(0, len(pointers) - 1)]
    work = pointers + row_cost * np.arange(len(pointers))
    bounds = np.searchsorted(work, work[-1] * np.arange(parts + 1) // parts).tolist()
    return list(pairwise(bounds))


if hasattr(os, "register_at_fork"):  # OpenMP hangs in a child that asks for its parent's threads
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))
