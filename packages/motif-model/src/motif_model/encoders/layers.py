"""The dense parts that all encoders share."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
import torch
from torch import Tensor, nn

from motif_model.update import updated
from motif_theory import InputError

_dropout_generator: ContextVar[torch.Generator | None] = ContextVar("dropout", default=None)


@contextmanager
def dropout_seed(seed: int, device: torch.device) -> Iterator[None]:
    """Give this thread's dropout its own random numbers, so that threads do not race for them."""
    token = _dropout_generator.set(torch.Generator(device).manual_seed(seed))
    try:
        yield
    finally:
        _dropout_generator.reset(token)


class Update(nn.Module):
    """``state + ReLU(LayerNorm(dropout(Linear([state, message]))))``."""

    def __init__(self, width: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.linear = nn.Linear(2 * width, width)
        self.dropout = dropout
        self.norm = nn.LayerNorm(width)

    def forward(self, state: Tensor, message: Tensor) -> Tensor:
        kept = None
        if self.training and self.dropout:
            kept = torch.empty_like(state).uniform_(generator=_dropout_generator.get())
            kept.ge_(self.dropout).div_(1 - self.dropout)
        weights = self.linear.weight, self.linear.bias, self.norm.weight, self.norm.bias
        return updated(state, message, *weights, self.norm.eps, kept)


class Perceptron(nn.Module):
    """Linear, ReLU, Linear."""

    def __init__(self, width: int, out_width: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(width, width)
        self.output = nn.Linear(width, out_width)

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.output(torch.relu_(self.hidden(inputs)))
        return outputs


class Features(nn.Module):
    """Concatenates a feature vector to each state, and maps that back to the width (Appendix J)."""

    def __init__(self, kind: str, size: int, width: int) -> None:
        super().__init__()
        self.kind, self.size = kind, size
        self.linear = nn.Linear(width + size, width)

    def forward(self, states: Tensor, features: np.ndarray | None) -> Tensor:
        size = 0 if features is None else features.shape[1]
        if size != self.size:
            raise InputError(
                f"The model needs {self.size} features for each {self.kind}, and the graph has "
                f"{size}. Give them in Python, with Graph.with_features."
            )
        joined = torch.cat([states, states.new_tensor(features).expand(len(states), -1, -1)], dim=2)
        mapped: Tensor = self.linear(joined)
        return mapped


def as_ids(ids: object, size: int, kind: str, device: torch.device) -> Tensor:
    """A tensor of ids, checked to be below ``size``."""
    tensor = torch.as_tensor(ids)
    if tensor.numel() and (tensor.is_floating_point() or tensor.min() < 0 or tensor.max() >= size):
        raise InputError(f"Every {kind} id must be an integer from 0 to {size - 1}.")
    return tensor.to(device, torch.int64)


def marked(rows: Tensor, values: Tensor, size: int) -> Tensor:
    """``(batch, size, width)`` of zeros, but for ``values[b]`` in row ``rows[b]`` of item b."""
    states = values.new_zeros(len(rows), size, values.shape[-1])
    states[torch.arange(len(rows), device=rows.device), rows] = values
    return states
