"""The sparse product on the CPU, compiled by numba."""

from typing import Any

import numpy as np
from torch import Tensor

from motif_model.backends.lanes import LOOKAHEAD, load, multiply_add, prefetch, splat, store
from motif_model.backends.threads import (
    Floats,
    Rows,
    helper,
    in_parallel,
    kernel,
    row_shares,
    threads_for,
)
from motif_theory.rows import Ints

_CACHED_ELEMENTS = 2**17  # an operand up to this size needs no prefetching


def fill_product(
    out: Tensor, a: Tensor, b: Tensor, pointers: Tensor, a_rows: Tensor, b_rows: Tensor
) -> None:
    if b.shape[1] < a.shape[1]:  # the kernel expects the smaller operand first
        a, b, a_rows, b_rows = b, a, b_rows, a_rows
    arrays = [tensor.detach().numpy() for tensor in (out, a, b, pointers, a_rows, b_rows)]
    threads = threads_for(len(out) * len(a_rows))
    in_parallel(lambda rows: _product(*arrays, rows), row_shares(arrays[3], threads, 4), threads)


def _column_sweep(lanes: int) -> Any:
    @helper
    def sweep(out: Floats, a: Floats, b: Floats, index: Any, rows: Any, column: int) -> int:
        """Fill the rows, ``lanes`` columns at a time. Returns the first column that is left."""
        pointers, a_rows, b_rows = index
        width, large = out.shape[1], b.size > _CACHED_ELEMENTS
        last = np.uint64(len(b_rows) - 1)
        while column + lanes <= width:
            for row in range(rows[0], rows[1]):
                entries = range(np.uint64(pointers[row]), np.uint64(pointers[row + 1]))
                sums = splat(0.0, lanes)
                if len(a) == 1 and len(entries):  # one factor for all
                    for entry in entries:
                        sums += load(b, b_rows[entry] * width + column, lanes)
                    sums = sums * load(a, column, lanes)
                else:
                    for entry in entries:
                        if large:
                            coming = (
                                b_rows[min(entry + np.uint64(LOOKAHEAD), last)] * width + column
                            )
                            for line in range(0, lanes, 16):
                                prefetch(b, coming + line)
                        factor = load(a, a_rows[entry] * width + column, lanes)
                        other = load(b, b_rows[entry] * width + column, lanes)
                        sums = multiply_add(factor, other, sums)
                store(out, row * width + column, sums)
            column += lanes
        return column

    return sweep


_sweep_64, _sweep_16, _sweep_1 = map(_column_sweep, (64, 16, 1))


@kernel
def _product(
    out: Floats,
    a: Floats,
    b: Floats,
    pointers: Ints,
    a_rows: Rows,
    b_rows: Rows,
    rows: tuple[int, int],
) -> None:
    index = pointers, a_rows, b_rows
    for item in range(len(out)):
        operands = out[item], a[item % len(a)], b[item % len(b)]
        column = _sweep_64(*operands, index, rows, np.int64(0))
        column = _sweep_16(*operands, index, rows, column)
        _sweep_1(*operands, index, rows, column)
