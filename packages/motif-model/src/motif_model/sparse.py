"""The one sparse primitive, as the operator ``torch.ops.motif.sparse_product``."""

from typing import Any

import torch
from torch import Tensor

from motif_model.backends import choose_backend, product_kernel
from motif_model.sparse_index import SparseIndex
from motif_theory.errors import InputError


def sparse_product(index: SparseIndex, a: Tensor, b: Tensor) -> Tensor:
    """``out[:, i] = Σ a[:, j] * b[:, k]`` over the stored ``(i, j, k)``.

    The operands are ``(batch, rows, width)``, and a batch of one is broadcast. Both gradients are
    this product again with the index rotated, so they need no atomics and are deterministic.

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
    orders = index.by_row(a.device)
    if torch.is_grad_enabled() and (a.requires_grad or b.requires_grad):
        orders = [*orders, *index.rotated(1).by_row(a.device), *index.rotated(2).by_row(a.device)]
    return _operator(a.to(dtype), b.to(dtype), orders, choose_backend(a.device, dtype))


def _operator(a: Tensor, b: Tensor, orders: list[Tensor], backend: str) -> Tensor:
    product: Tensor = torch.ops.motif.sparse_product(a, b, orders, backend)
    return product


def _allocate(a: Tensor, b: Tensor, orders: list[Tensor], backend: str) -> Tensor:
    batch = b.shape[0] if a.shape[0] == 1 else a.shape[0]
    return a.new_empty(batch, orders[0].shape[0] - 1, a.shape[2])


def _compute(a: Tensor, b: Tensor, orders: list[Tensor], backend: str) -> Tensor:
    out = _allocate(a, b, orders, backend)
    if not (out.numel() and len(orders[1])):
        return out.zero_()
    product_kernel(backend)(out, a.contiguous(), b.contiguous(), *orders[:3])
    return out


def _remember(ctx: Any, inputs: tuple[Tensor, Tensor, list[Tensor], str], output: Tensor) -> None:
    a, b, ctx.orders, ctx.backend = inputs
    ctx.batches = a.shape[0], b.shape[0]
    ctx.save_for_backward(a if b.requires_grad else None, b if a.requires_grad else None)


def _gradients(ctx: Any, grad: Tensor) -> tuple[Any, ...]:
    def onto(steps: int, first: Tensor | None, second: Tensor | None) -> Tensor | None:
        if first is None or second is None:
            return None
        rotated = ctx.orders[3 * steps :] + ctx.orders[: 3 * steps]
        result = _operator(first, second, rotated, ctx.backend)
        return result if result.shape[0] == ctx.batches[steps - 1] else result.sum(0, keepdim=True)

    a, b = ctx.saved_tensors
    return onto(1, b, grad), onto(2, grad, a), [None] * len(ctx.orders), None


# Not `torch.library.custom_op`, whose first call imports the compiler and takes seconds.
_NAME = "motif::sparse_product"
torch.library.define(_NAME, "(Tensor a, Tensor b, Tensor[] orders, str backend) -> Tensor")
torch.library.impl(_NAME, "default", _compute)
torch.library.register_fake(_NAME, _allocate)
torch.library.register_autograd(_NAME, _gradients, setup_context=_remember)
