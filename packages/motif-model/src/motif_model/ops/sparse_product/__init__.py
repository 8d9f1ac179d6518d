"""The one sparse primitive, as the operator ``torch.ops.motif.sparse_product``."""

from typing import Any

import torch
from torch import Tensor

from motif_model.ops.backends import choose_backend, kernels
from motif_model.ops.eager import eager
from motif_model.ops.sparse_product.index import SparseIndex
from motif_theory.errors import InputError


def sparse_product(index: SparseIndex, a: Tensor, b: Tensor) -> Tensor:
    """``out[:, i] = Σ a[:, j] * b[:, k]`` over the stored ``(i, j, k)``.

    Both gradients are this product again with the index rotated, so they need no atomics and are
    deterministic.

    Args:
        index: The triples.
        a: ``(batch, index.sizes[1], width)``. A batch of one is broadcast.
        b: ``(batch, index.sizes[2], width)``, likewise.

    Returns:
        ``(batch, index.sizes[0], width)``.

    >>> index = SparseIndex([0, 0], [0, 1], [0, 0], sizes=(2, 2, 1))
    >>> sparse_product(index, torch.tensor([[[1.0], [2.0]]]), torch.tensor([[[10.0]]])).tolist()
    [[[30.0], [0.0]]]
    """
    if (
        (a.dim(), b.dim()) != (3, 3)
        or (a.shape[1], b.shape[1], a.shape[2]) != (*index.sizes[1:], b.shape[2])
        or (len(a) != len(b) and 1 not in (len(a), len(b)))
    ):
        raise InputError(
            f"An index of sizes {index.sizes} cannot multiply operands of shapes "
            f"{tuple(a.shape)} and {tuple(b.shape)}."
        )
    if a.device != b.device:
        raise InputError(f"The operands are on different devices: {a.device} and {b.device}.")
    dtype = torch.promote_types(a.dtype, b.dtype)
    backend = choose_backend(a.device, dtype)
    differentiated = torch.is_grad_enabled() and (a.requires_grad or b.requires_grad)
    sorted_axes = [0, 1, 2] if differentiated else [0]
    if backend == "numba" and torch.get_num_threads() == 1:  # one thread can scatter instead
        sorted_axes = [index.first_axis]
    orders: list[Tensor | None] = [None] * 9
    for axis in sorted_axes:
        orders[3 * axis : 3 * axis + 3] = index.rotated(axis).by_row(a.device)
    call = torch.ops.motif.sparse_product if torch.compiler.is_compiling() else _directly
    product: Tensor = call(a.to(dtype), b.to(dtype), backend, index.sizes[0], *orders)
    return product


@eager
def _directly(a: Tensor, b: Tensor, *rest: Any) -> Any:
    """The operator without the dispatcher, which costs more than a small product."""
    differentiated = torch.is_grad_enabled() and (a.requires_grad or b.requires_grad)
    return (_Direct.apply if differentiated else _compute)(a, b, *rest)


def _allocate(a: Tensor, b: Tensor, backend: str, rows: int, *orders: Tensor | None) -> Tensor:
    return a.new_empty(b.shape[0] if a.shape[0] == 1 else a.shape[0], rows, a.shape[2])


@eager
def _compute(a: Tensor, b: Tensor, backend: str, rows: int, *orders: Any) -> Tensor:
    out, a, b = _allocate(a, b, backend, rows), a.contiguous(), b.contiguous()
    axis = next(axis for axis in range(3) if orders[3 * axis] is not None)
    pointers, second, third = orders[3 * axis : 3 * axis + 3]
    if not (out.numel() and second.numel()):
        return out.zero_()
    if axis == 0:
        kernels("sparse_product", backend).fill_product(out, a, b, pointers, second, third)
    elif axis == 1:
        kernels("sparse_product", backend).scatter_product(out, a, b, pointers, third, second)
    else:
        kernels("sparse_product", backend).scatter_product(out, b, a, pointers, second, third)
    return out


def _remember(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    a, b, ctx.backend, _, *orders = inputs
    ctx.shapes, ctx.call = (a.shape, b.shape), torch.ops.motif.sparse_product
    ctx.save_for_backward(a if b.requires_grad else None, b if a.requires_grad else None, *orders)


def _gradients(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
    a, b, *orders = ctx.saved_tensors

    def onto(steps: int, first: Tensor | None, second: Tensor | None) -> Tensor | None:
        if first is None or second is None:
            return None
        rotated = orders[3 * steps :] + orders[: 3 * steps]
        batch, rows, _ = ctx.shapes[steps - 1]
        result: Tensor = ctx.call(first, second, ctx.backend, rows, *rotated)
        return result if result.shape[0] == batch else result.sum(0, keepdim=True)

    return onto(1, b, grad), onto(2, grad, a), *[None] * (2 + len(orders))


class _Direct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *inputs: Any) -> Tensor:
        _remember(ctx, inputs, output := _compute(*inputs))
        ctx.call = _directly
        return output

    backward = staticmethod(_gradients)


# The index comes in up to three orders. As a `Tensor[]` it would cost more than a small product.
_SCHEMA = (
    "(Tensor a, Tensor b, str backend, SymInt rows, "
    "Tensor? i_starts, Tensor? j_by_i, Tensor? k_by_i, "
    "Tensor? j_starts, Tensor? k_by_j, Tensor? i_by_j, "
    "Tensor? k_starts, Tensor? i_by_k, Tensor? j_by_k) -> Tensor"
)
# Not `torch.library.custom_op`, whose first call imports the compiler and takes seconds.
_NAME = "motif::sparse_product"
torch.library.define(_NAME, _SCHEMA)
torch.library.impl(_NAME, "default", _compute)
torch.library.register_fake(_NAME, _allocate)
torch.library.register_autograd(_NAME, _gradients, setup_context=_remember)
