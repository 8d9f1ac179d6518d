"""The dense parts that all encoders share."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from motif_model.nn.stock import is_stock_itself, stock
from motif_model.ops.eager import eager
from motif_model.ops.update import fused_update, has_kernel, reference
from motif_theory import InputError

_dropout_generator: ContextVar[torch.Generator | None] = ContextVar("dropout", default=None)


@contextmanager
def dropout_seed(seed: int, device: torch.device, everywhere: bool = False) -> Iterator[None]:
    """Give this thread's dropout its own random numbers, so that threads do not race for them.

    ``everywhere`` also seeds PyTorch's own for the while, which a user's modules draw from.
    """
    token = _dropout_generator.set(
        torch.Generator(device if device.type == "cuda" else "cpu").manual_seed(seed)
    )
    try:
        with torch.random.fork_rng([device] * (device.type == "cuda"), enabled=everywhere):
            if everywhere:
                torch.default_generator.manual_seed(seed + 1)
            if everywhere and device.type == "cuda":
                torch.cuda.default_generators[device.index].manual_seed(seed + 1)
            yield
    finally:
        _dropout_generator.reset(token)


@stock
class Update(nn.Module):
    """``state + ReLU(LayerNorm(dropout(Linear([state, message]))))``.

    Args:
        width: The size of a state and of a message.
        dropout: The share of values to drop in training.
    """

    def __init__(self, width: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.linear = nn.Linear(2 * width, width)
        self.dropout = dropout
        self.norm = nn.LayerNorm(width)

    def forward(self, state: Tensor, message: Tensor) -> Tensor:
        """The next state. All three are ``(..., width)``."""
        if self.training and self.dropout:
            return reference.update(state, message, lambda x: self._drop(self.linear(x)), self.norm)
        if self.is_fusable(state.shape[-1]) and has_kernel(state, message, self.linear.weight):
            weights = self.linear.weight, self.linear.bias, self.norm.weight, self.norm.bias
            return fused_update(self.norm.eps, state, message, *weights)
        return reference.update(state, message, self.linear, self.norm)

    def is_fusable(self, width: int) -> bool:
        """Whether its parts are still those that the kernels compute."""
        return (
            not torch.compiler.is_compiling()
            and (type(self.linear), type(self.norm)) == (nn.Linear, nn.LayerNorm)
            and is_stock_itself(self.linear)
            and is_stock_itself(self.norm)
            and self.linear.weight.shape == (width, 2 * width)
            and all(v is not None for v in (self.linear.bias, self.norm.weight, self.norm.bias))
        )

    @eager
    def _drop(self, values: Tensor) -> Tensor:
        generator = _dropout_generator.get()
        kept = torch.empty_like(values, device=generator.device if generator else None)
        kept = kept.uniform_(generator=generator).ge_(self.dropout).div_(1 - self.dropout)
        return values * to_device(kept, values.device)


@stock
class Perceptron(nn.Module):
    """Linear, ReLU, Linear."""

    def __init__(self, width: int, out_width: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(width, width)
        self.output = nn.Linear(width, out_width)

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.output(torch.relu(self.hidden(inputs)))
        return outputs


@stock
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


@eager
def as_ids(ids: object, size: int, kind: str) -> Tensor:
    """Ids that are checked to be below ``size``, on the CPU, where no GPU has to wait for that."""
    tensor = torch.as_tensor(ids).cpu()
    if tensor.numel() and (tensor.is_floating_point() or tensor.min() < 0 or tensor.max() >= size):
        raise InputError(f"Every {kind} id must be an integer from 0 to {size - 1}.")
    return tensor.long()


def marked(rows: Tensor, values: Tensor, size: int) -> Tensor:
    """``(batch, size, width)`` of zeros, but for ``values[b]`` in row ``rows[b]`` of item b."""
    places = to_device(torch.arange(len(rows)) * size + rows, values.device)
    states = values.new_zeros(len(rows) * size, values.shape[-1])
    return states.index_copy_(0, places, values.expand(len(rows), -1)).view(
        len(rows), size, states.shape[1]
    )


def to_device(tensor: Tensor, device: torch.device) -> Tensor:
    """Copy from the CPU without waiting for the device's earlier work."""
    return tensor.to(device, non_blocking=device.type != "mps")  # mps would read it too late


@eager
def ids_for(module: nn.Module, ids: Any, device: torch.device) -> Any:
    """Our modules take ids on the CPU. Those of a user get them on the model's device."""
    return ids if ids is None or is_stock_itself(module) else torch.as_tensor(ids).to(device)
