"""The sparse product on the GPU, in Triton."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from motif_model.ops.sparse_product.pieces import pieces_of

COLUMNS = 128
_MAX_GRID_HEIGHT = 65_535


def fill_product(
    out: Tensor, a: Tensor, b: Tensor, pointers: Tensor, a_rows: Tensor, b_rows: Tensor
) -> None:
    """One launch for all rows, and one more to add up the pieces of any long ones."""
    batch, _, width = out.shape
    blocks = triton.cdiv(batch * width, COLUMNS)
    for level, pieces in enumerate(pieces_of(pointers)):
        count = pieces.bounds.shape[1]
        sums = out.new_empty(batch, pieces.spilled, width) if pieces.spilled else out
        entries, warps = tile_for(pieces.entries / count)
        strides = (x.stride(0) if len(x) > 1 else 0 for x in (out, sums, a, b))
        arguments = out, sums, a, b, *pieces.bounds, a_rows, b_rows, *strides, batch
        options = {"entries": entries, "columns": COLUMNS, "num_warps": warps}
        with torch.cuda.device_of(out):
            for first in range(0, blocks, _MAX_GRID_HEIGHT):
                # Pieces vary fastest, so the programs in flight read the same columns.
                grid = count, min(blocks - first, _MAX_GRID_HEIGHT)
                product_rows[grid](
                    *arguments, first, width, level == 0, **options, enable_fp_fusion=True
                )
        b = sums


def tile_for(mean_row_length: float) -> tuple[int, int]:
    """How many entries a program loads at once, and its number of warps."""
    return (4, 1) if mean_row_length < 16 else (16, 4) if mean_row_length < 256 else (64, 8)


@triton.jit
def product_rows(
    out: tl.tensor,
    spill: tl.tensor,
    a: tl.tensor,
    b: tl.tensor,
    starts: tl.tensor,
    stops: tl.tensor,
    targets: tl.tensor,
    a_rows: tl.tensor,
    b_rows: tl.tensor,
    out_stride: tl.tensor,
    spill_stride: tl.tensor,
    a_stride: tl.tensor,
    b_stride: tl.tensor,
    batch: tl.tensor,
    first_block: tl.tensor,
    width: tl.constexpr,
    multiply: tl.constexpr,
    entries: tl.constexpr,
    columns: tl.constexpr,
) -> None:
    """One program sums one piece, for a block of the columns of all batch items side by side.

    Without ``multiply``, an entry is just that row of ``b``.
    """
    piece = tl.program_id(0)
    flat = (first_block + tl.program_id(1)).to(tl.int64) * columns + tl.arange(0, columns)
    item, column = flat // width, flat % width
    wanted = item < batch
    a_columns = a + item * a_stride + column
    b_columns = b + item * b_stride + column
    start, stop = tl.load(starts + piece), tl.load(stops + piece)
    sums = tl.zeros((entries, columns), tl.float32)
    while start < stop:
        entry = start + tl.arange(0, entries)
        stored = entry < stop
        mask = stored[:, None] & wanted[None, :]
        if multiply:
            j = tl.load(a_rows + entry, mask=stored, other=0).to(tl.int64)
            k = tl.load(b_rows + entry, mask=stored, other=0).to(tl.int64)
            factor = tl.load(a_columns[None, :] + j[:, None] * width, mask=mask, other=0.0)
            sums += factor * tl.load(b_columns[None, :] + k[:, None] * width, mask=mask, other=0.0)
        else:
            sums += tl.load(b_columns[None, :] + entry[:, None] * width, mask=mask, other=0.0)
        start += entries
    row, total = tl.load(targets + piece) + tl.zeros_like(flat), tl.sum(sums, axis=0)
    tl.store(out + item * out_stride + row * width + column, total, mask=wanted & (row >= 0))
    spilled = spill + item * spill_stride + (-1 - row) * width + column
    tl.store(spilled, total, mask=wanted & (row < 0))
