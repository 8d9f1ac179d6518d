"""Aggregations: how an entity combines the messages that it receives."""

from __future__ import annotations

from typing import Any

from torch import Tensor, nn

from motif_model.nn.messages import Inbox
from motif_model.nn.stock import stock
from motif_theory.registry import Registry

AGGREGATIONS: Registry[Aggregation] = Registry("aggregation")


class Aggregation(nn.Module):
    """An aggregation. Subclass it with a ``name``, and define ``forward``.

    Each layer has its own, so it may have weights.

    Args:
        width: The size of a state.
    """

    def __init_subclass__(cls, name: str | None = None, **options: Any) -> None:
        super().__init_subclass__(**options)
        AGGREGATIONS.add(name, cls)

    def __init__(self, width: int) -> None:
        super().__init__()

    def forward(self, inbox: Inbox) -> Tensor:
        """One vector for each receiver, ``(batch, receivers, width)``."""
        raise NotImplementedError


@stock
class Sum(Aggregation, name="sum"):
    def forward(self, inbox: Inbox) -> Tensor:
        return inbox.sum()


@stock
class Mean(Aggregation, name="mean"):
    def forward(self, inbox: Inbox) -> Tensor:
        return inbox.sum() / inbox.counts().clamp(min=1)
