"""``state + ReLU(LayerNorm(Linear([state, message])))``, in one kernel."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import layer_norm, linear

from motif_model.ops.backends import choose_backend, kernels
from motif_model.ops.dense import fits_registers
from motif_model.ops.eager import eager
from motif_model.ops.update import cpu, reference

WIDEST_ON_A_GPU = 64  # a wider matrix needs more shared memory than some GPUs have


def has_kernel(state: Tensor, message: Tensor, matrix: Tensor) -> bool:
    width, backend = len(matrix), choose_backend(state.device, state.dtype)
    fits_gpu = width <= WIDEST_ON_A_GPU and not torch.is_grad_enabled()
    return (
        fits_registers(width)
        and state.shape == message.shape == (*state.shape[:-1], width)
        and state.dtype == message.dtype == matrix.dtype
        and (backend == "numba" or (backend == "triton" and fits_gpu))
    )


@eager
def fused_update(epsilon: float, *tensors: Tensor) -> Tensor:
    """From the state and the message, ``(..., width)``; the matrix, ``(width, 2 * width)``; and the
    bias, the gain and the shift, ``(width,)``.
    """
    on_gpu = choose_backend(tensors[0].device, tensors[0].dtype) == "triton"
    result: Tensor = (kernels("update", "triton").forward if on_gpu else _Fused.apply)(
        epsilon, *tensors
    )
    return result


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, epsilon: float, *tensors: Tensor) -> Tensor:
        out, mixed = cpu.forward(epsilon, *tensors)
        ctx.epsilon = epsilon
        ctx.save_for_backward(mixed, *tensors)
        return out

    @staticmethod
    @eager
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        mixed, *tensors = ctx.saved_tensors
        if not torch.is_grad_enabled():
            return None, *cpu.backward(ctx.epsilon, grads[0], mixed, *tensors)
        # A gradient that will be differentiated again. Views keep the inputs' gradients apart.
        inputs = [t.view_as(t) if t.requires_grad else t.detach().requires_grad_() for t in tensors]
        state, message, matrix, bias, gain, shift = inputs
        result = reference.update(
            state,
            message,
            lambda joined: linear(joined, matrix, bias),
            lambda mixed: layer_norm(mixed, bias.shape, gain, shift, ctx.epsilon),
        )
        return None, *torch.autograd.grad(result, inputs, grads, create_graph=True)
