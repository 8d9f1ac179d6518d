"""The processes that ``torchrun`` started, or the one process that runs alone."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor
from torch import distributed as dist

from motif_theory import InputError


@dataclass(frozen=True)
class Processes:
    rank: int = 0
    count: int = 1

    def total(self, values: Tensor) -> Tensor:
        """The sum over all processes. Every one of them must call this."""
        if self.count > 1:
            dist.all_reduce(values)
        return values

    def on_first[Result](self, function: Callable[[], Result]) -> Result:
        """Run a function in the first process only, and give all its result or its input error."""
        if self.count == 1:
            return function()
        outcome: list[Result | InputError | None] = [None]
        if self.rank == 0:
            try:
                outcome = [function()]
            except InputError as error:
                outcome = [error]
        dist.broadcast_object_list(outcome)
        if isinstance(outcome[0], InputError):
            raise outcome[0]
        return outcome[0]  # type: ignore[return-value]


@contextmanager
def process_group(device: torch.device) -> Iterator[Processes]:
    """Join the other processes, if ``torchrun`` started any. A group that exists is used as is."""
    exists = dist.is_available() and dist.is_initialized()
    if not exists and int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Processes()
        return
    if not exists:
        if device.type == "cuda":
            torch.cuda.set_device(device)
        dist.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield Processes(dist.get_rank(), dist.get_world_size())
    finally:
        if not exists:
            dist.destroy_process_group()
