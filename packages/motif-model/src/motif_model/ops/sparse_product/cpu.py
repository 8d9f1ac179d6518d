"""The sparse product on the CPU, compiled by numba."""

from typing import Any

import numpy as np
from torch import Tensor

from motif_model.ops.lanes import (
    CACHED_ELEMENTS,
    LINE,
    LOOKAHEAD,
    load,
    multiply_add,
    prefetch,
    splat,
    store,
)
from motif_model.ops.threads import Floats, Rows, in_parallel, row_shares, threads_for
from motif_theory.compiling import helper, kernel
from motif_theory.rows import Ints


def fill_product(
    out: Tensor, a: Tensor, b: Tensor, pointers: Tensor, a_rows: Tensor, b_rows: Tensor
) -> None:
    if b.shape[1] < a.shape[1]:  # the kernel prefetches the second operand
        a, b, a_rows, b_rows = b, a, b_rows, a_rows
    parts = threads = threads_for(len(out) * len(a_rows))
    ahead = b.numel() // len(b) > CACHED_ELEMENTS
    if len(b) == 1 < len(out) and b.numel() > 8 * CACHED_ELEMENTS:
        # All items read one large operand. Each part of it serves them all from the cache, and then
        # it is their own rows that have to be fetched.
        parts = max(threads, len(b_rows) * b.shape[2] // CACHED_ELEMENTS)
        a, b, a_rows, b_rows = b, a, b_rows, a_rows
    arrays = [tensor.detach().numpy() for tensor in (out, a, b, pointers, a_rows, b_rows)]
    shares = row_shares(arrays[3], parts, 4)
    in_parallel(lambda rows: _product(*arrays, rows, ahead), shares, threads)


def scatter_product(
    out: Tensor, a: Tensor, b: Tensor, pointers: Tensor, out_rows: Tensor, b_rows: Tensor
) -> None:
    """The same product from an index that is sorted by the rows of ``a``, on one thread."""
    tensors = out, a, b, pointers, out_rows, b_rows
    _scatter(*(tensor.detach().numpy() for tensor in tensors))


def _column_sweep(lanes: int) -> Any:
    @helper
    def sweep(out: Floats, a: Floats, b: Floats, index: Any, rows: Any, column: int) -> int:
        """Fill the rows, ``lanes`` columns at a time. Returns the first column that is left."""
        (pointers, a_rows, b_rows, ahead), width = index, out.shape[1]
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
                        if ahead:
                            coming = (
                                b_rows[min(entry + np.uint64(LOOKAHEAD), last)] * width + column
                            )
                            for line in range(0, lanes, LINE):
                                prefetch(b, coming + line)
                        factor = load(a, a_rows[entry] * width + column, lanes)
                        other = load(b, b_rows[entry] * width + column, lanes)
                        sums = multiply_add(factor, other, sums)
                store(out, row * width + column, sums)
            column += lanes
        return column

    return sweep


def _column_scatter(lanes: int) -> Any:
    @helper
    def scatter(out: Floats, a: Floats, b: Floats, index: Any, column: int) -> int:
        pointers, out_rows, b_rows = index
        width, last = out.shape[1], np.uint64(len(b_rows) - 1)
        large, rows_ahead = (out, out_rows) if len(out) > len(b) else (b, b_rows)
        while column + lanes <= width:
            for row in range(len(a)):
                factor = load(a, row * width + column, lanes)
                for entry in range(np.uint64(pointers[row]), np.uint64(pointers[row + 1])):
                    if large.size > CACHED_ELEMENTS:
                        coming = rows_ahead[min(entry + np.uint64(LOOKAHEAD), last)] * width
                        for line in range(0, lanes, LINE):
                            prefetch(large, coming + column + line)
                    at = out_rows[entry] * width + column
                    other = load(b, b_rows[entry] * width + column, lanes)
                    store(out, at, multiply_add(factor, other, load(out, at, lanes)))
            column += lanes
        return column

    return scatter


_sweep_64, _sweep_32, _sweep_8, _sweep_1 = map(_column_sweep, (64, 32, 8, 1))
_scatter_64, _scatter_32, _scatter_8, _scatter_1 = map(_column_scatter, (64, 32, 8, 1))


@kernel
def _product(
    out: Floats,
    a: Floats,
    b: Floats,
    pointers: Ints,
    a_rows: Rows,
    b_rows: Rows,
    rows: tuple[int, int],
    ahead: bool,
) -> None:
    index = pointers, a_rows, b_rows, ahead
    for item in range(len(out)):
        operands = out[item], a[item % len(a)], b[item % len(b)]
        column = _sweep_64(*operands, index, rows, np.int64(0))
        column = _sweep_32(*operands, index, rows, column)
        column = _sweep_8(*operands, index, rows, column)
        _sweep_1(*operands, index, rows, column)


@kernel
def _scatter(
    out: Floats, a: Floats, b: Floats, pointers: Ints, out_rows: Rows, b_rows: Rows
) -> None:
    index = pointers, out_rows, b_rows
    for item in range(len(out)):
        out[item] = 0
        operands = out[item], a[item % len(a)], b[item % len(b)]
        column = _scatter_64(*operands, index, np.int64(0))
        column = _scatter_32(*operands, index, column)
        column = _scatter_8(*operands, index, column)
        _scatter_1(*operands, index, column)
