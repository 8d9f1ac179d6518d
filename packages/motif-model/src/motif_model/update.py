"""A layer's dense update, in one kernel where the back end has one."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import layer_norm, linear

from motif_model.backends import choose_backend, cpu_update
from motif_model.backends.dense import fits_registers


def updated(
    state: Tensor,
    message: Tensor,
    matrix: Tensor,
    bias: Tensor,
    gain: Tensor,
    shift: Tensor,
    epsilon: float,
    kept: Tensor | None = None,
) -> Tensor:
    """``state + ReLU(LayerNorm(kept * Linear([state, message])))``."""
    tensors = state, message, matrix, bias, gain, shift
    fused = (
        kept is None
        and fits_registers(len(bias))
        and not torch.compiler.is_compiling()
        and state.shape == message.shape == (*state.shape[:-1], len(bias))
        and state.dtype == message.dtype == matrix.dtype
        and choose_backend(state.device, state.dtype) == "numba"
    )
    if not fused:
        return _plain(*tensors, epsilon, kept)
    result: Tensor = _Fused.apply(epsilon, *tensors)
    return result


def _plain(
    state: Tensor,
    message: Tensor,
    matrix: Tensor,
    bias: Tensor,
    gain: Tensor,
    shift: Tensor,
    epsilon: float,
    kept: Tensor | None = None,
) -> Tensor:
    mixed = linear(torch.cat([state, message], dim=-1), matrix, bias)
    mixed = mixed if kept is None else mixed * kept
    return state + torch.relu_(layer_norm(mixed, bias.shape, gain, shift, epsilon))


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, epsilon: float, *tensors: Tensor) -> Tensor:
        out, mixed = cpu_update.forward(epsilon, *tensors)
        ctx.epsilon = epsilon
        ctx.save_for_backward(mixed, *tensors)
        return out

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        mixed, *tensors = ctx.saved_tensors
        if not torch.is_grad_enabled():
            return None, *cpu_update.backward(ctx.epsilon, grads[0], mixed, *tensors)
        # A gradient that will be differentiated again. Views keep the inputs' gradients apart.
        inputs: Any = [
            t.view_as(t) if t.requires_grad else t.detach().requires_grad_() for t in tensors
        ]
        result = _plain(*inputs, ctx.epsilon)  # type: ignore[call-arg]
        return None, *torch.autograd.grad(result, inputs, grads, create_graph=True)
