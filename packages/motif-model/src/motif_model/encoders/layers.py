"""The dense parts that all encoders share."""

import torch
from torch import Tensor, nn

from motif_theory import InputError


class Update(nn.Module):
    """``state + ReLU(LayerNorm(dropout(Linear([state, message]))))``."""

    def __init__(self, width: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.linear = nn.Linear(2 * width, width)
        self.dropout = nn.Dropout(dropout)
        self.norm = nn.LayerNorm(width)

    def forward(self, state: Tensor, message: Tensor) -> Tensor:
        mixed = self.linear(torch.cat([state, message], dim=-1))
        return state + torch.relu_(self.norm(self.dropout(mixed)))


class Perceptron(nn.Module):
    """Linear, ReLU, Linear."""

    def __init__(self, width: int, out_width: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(width, width)
        self.output = nn.Linear(width, out_width)

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.output(torch.relu_(self.hidden(inputs)))
        return outputs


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
