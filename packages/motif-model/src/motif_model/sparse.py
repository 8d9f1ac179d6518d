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
    orders: list[Tensor | None] = [*index.by_row(a.device), *[None] * 6]
    if torch.is_grad_enabled() and (a.requires_grad or b.requires_grad):
        orders[3:] = index.rotated(1).by_row(a.device) + index.rotated(2).by_row(a.device)
    backend = choose_backend(a.device, dtype)
    product: Tensor = torch.ops.motif.sparse_product(a.to(dtype), b.to(dtype), backend, *orders)
    return product


def _allocate(a: Tensor, b: Tensor, backend: str, *orders: Tensor) -> Tensor:
    batch = b.shape[0] if a.shape[0] == 1 else a.shape[0]
    return a.new_empty(batch, orders[0].shape[0] - 1, a.shape[2])


def _compute(a: Tensor, b: Tensor, backend: str, *orders: Tensor) -> Tensor:
    out = _allocate(a, b, backend, *orders)
    if not (out.numel() and orders[1].numel()):
        return out.zero_()
    product_kernel(backend)(out, a.contiguous(), b.contiguous(), *orders[:3])
    return out


def _remember(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    a, b, ctx.backend, *orders = inputs
    ctx.batches = a.shape[0], b.shape[0]
    ctx.save_for_backward(a if b.requires_grad else None, b if a.requires_grad else None, *orders)


def _gradients(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
    a, b, *orders = ctx.saved_tensors

    def onto(steps: int, first: Tensor | None, second: Tensor | None) -> Tensor | None:
        if first is None or second is None:
            return None
        rotated = orders[3 * steps :] + orders[: 3 * steps]
        result: Tensor = torch.ops.motif.sparse_product(first, second, ctx.backend, *rotated)
        return result if result.shape[0] == ctx.batches[steps - 1] else result.sum(0, keepdim=True)

    return onto(1, b, grad), onto(2, grad, a), *[None] * (1 + len(orders))


# The index comes in its three orders, of which only gradients need the last two. As a `Tensor[]`
# it would cost more than a small product does.
_SCHEMA = (
    "(Tensor a, Tensor b, str backend, Tensor i_starts, Tensor j_by_i, Tensor k_by_i, "
    "Tensor? j_starts, Tensor? k_by_j, Tensor? i_by_j, "
    "Tensor? k_starts, Tensor? i_by_k, Tensor? j_by_k) -> Tensor"
)
# Not `torch.library.custom_op`, whose first call imports the compiler and takes seconds.
_NAME = "motif::sparse_product"
torch.library.define(_NAME, _SCHEMA)
torch.library.impl(_NAME, "default", _compute)
torch.library.register_fake(_NAME, _allocate)
torch.library.register_autograd(_NAME, _gradients, setup_context=_remember)
