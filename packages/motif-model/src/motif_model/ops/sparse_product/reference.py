"""The sparse product in plain PyTorch, for any device and type."""

import torch
from torch import Tensor

_CHUNK_ELEMENTS = 2**22


def fill_product(
    out: Tensor, a: Tensor, b: Tensor, pointers: Tensor, a_rows: Tensor, b_rows: Tensor
) -> None:
    batch, _, width = out.shape
    rows = torch.repeat_interleave(pointers.diff(), output_size=len(a_rows))
    chunk = max(1, _CHUNK_ELEMENTS // max(1, batch * width))
    out.zero_()
    for i, j, k in zip(rows.split(chunk), a_rows.split(chunk), b_rows.split(chunk), strict=True):
        out.index_add_(1, i, a.index_select(1, j) * b.index_select(1, k))
