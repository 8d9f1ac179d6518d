"""The sparse product on the GPU, in Triton."""

import torch
import triton
import triton.language as tl
from torch import Tensor

COLUMNS = 128
_MAX_GRID_HEIGHT = 65_535


def fill_product(
    out: Tensor, a: Tensor, b: Tensor, pointers: Tensor, a_rows: Tensor, b_rows: Tensor
) -> None:
    batch, rows, width = out.shape
    entries, warps = tile_for(len(a_rows) / rows)
    blocks = triton.cdiv(batch * width, COLUMNS)
    strides = (x.stride(0) if len(x) > 1 else 0 for x in (out, a, b))
    arguments = out, a, b, pointers, a_rows, b_rows, *strides, batch
    with torch.cuda.device_of(out):
        for first in range(0, blocks, _MAX_GRID_HEIGHT):
            # Rows vary fastest, so the programs in flight read the same columns and share a cache.
            product_rows[rows, min(blocks - first, _MAX_GRID_HEIGHT)](
                *arguments, first, width, entries=entries, columns=COLUMNS, num_warps=warps
            )


def tile_for(mean_row_length: float) -> tuple[int, int]:
    """How many entries a program loads at once, and its number of warps."""
    return (4, 1) if mean_row_length < 16 else (16, 4) if mean_row_length < 256 else (64, 8)


@triton.jit
def product_rows(
    out: tl.tensor,
    a: tl.tensor,
    b: tl.tensor,
    pointers: tl.tensor,
    a_rows: tl.tensor,
    b_rows: tl.tensor,
    out_stride: tl.tensor,
    a_stride: tl.tensor,
    b_stride: tl.tensor,
    batch: tl.tensor,
    first_block: tl.tensor,
    width: tl.constexpr,
    entries: tl.constexpr,
    columns: tl.constexpr,
) -> None:
    """One program sums one row, for a block of the columns of all batch items side by side."""
    row = tl.program_id(0).to(tl.int64)
    flat = (first_block + tl.program_id(1)).to(tl.int64) * columns + tl.arange(0, columns)
    item, column = flat // width, flat % width
    wanted = item < batch
    a_columns = a + item * a_stride + column
    b_columns = b + item * b_stride + column
    start, stop = tl.load(pointers + row), tl.load(pointers + row + 1)
    sums = tl.zeros((entries, columns), tl.float32)
    while start < stop:
        entry = start + tl.arange(0, entries)
        stored = entry < stop
        j = tl.load(a_rows + entry, mask=stored, other=0).to(tl.int64)
        k = tl.load(b_rows + entry, mask=stored, other=0).to(tl.int64)
        mask = stored[:, None] & wanted[None, :]
        factor = tl.load(a_columns[None, :] + j[:, None] * width, mask=mask, other=0.0)
        sums += factor * tl.load(b_columns[None, :] + k[:, None] * width, mask=mask, other=0.0)
        start += entries
    tl.store(out + item * out_stride + row * width + column, tl.sum(sums, axis=0), mask=wanted)
