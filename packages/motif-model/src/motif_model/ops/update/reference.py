"""A layer's update, in plain PyTorch."""

from collections.abc import Callable

import torch
from torch import Tensor

Step = Callable[[Tensor], Tensor]


def update(state: Tensor, message: Tensor, linear: Step, norm: Step) -> Tensor:
    return state + torch.relu(norm(linear(torch.cat([state, message], dim=-1))))
