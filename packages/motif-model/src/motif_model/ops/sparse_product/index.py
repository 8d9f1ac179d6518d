"""The stored triples of a sparse product, sorted once for each way in which they are read."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from motif_model.ops.eager import eager
from motif_model.ops.sparse_product.pieces import attach_pieces
from motif_model.ops.threads import Rows
from motif_theory.compiling import kernel
from motif_theory.errors import InputError
from motif_theory.rows import Ints


class SparseIndex:
    """The triples ``(i, j, k)`` of a sparse product.

    Args:
        i: The row of the result that each adds to.
        j: Its row of the first operand.
        k: Its row of the second.
        sizes: The numbers of rows of those three.
    """

    @eager
    def __init__(self, i: ArrayLike, j: ArrayLike, k: ArrayLike, sizes: Sequence[int]) -> None:
        columns = [np.asarray(column) for column in (i, j, k)]
        if any(column.ndim != 1 or len(column) != len(columns[0]) for column in columns):
            raise InputError("The three columns of a sparse index must be equally long.")
        for column, size in zip(columns, sizes, strict=True):
            if len(column) and not 0 <= column.min() <= column.max() < min(size, 2**31):
                raise InputError(f"A column of the sparse index has an id outside 0 to {size - 1}.")
        self.sizes = tuple(sizes)
        self.first_axis = 0  # where rotations have moved i
        self._columns = [column.astype(np.int32) for column in columns]
        self._sorted: list[dict[torch.device, list[Tensor]]] = [{}, {}, {}]

    def __len__(self) -> int:
        return len(self._columns[0])

    @eager
    def rotated(self, steps: int) -> SparseIndex:
        """The same triples as ``(j, k, i)`` after one step, and as ``(k, i, j)`` after two."""
        turned = object.__new__(SparseIndex)
        turned.sizes = self.sizes[steps:] + self.sizes[:steps]
        turned.first_axis = (self.first_axis - steps) % 3
        turned._columns = self._columns[steps:] + self._columns[:steps]
        turned._sorted = self._sorted[steps:] + self._sorted[:steps]
        return turned

    @eager
    def by_row(self, device: torch.device) -> list[Tensor]:
        """Pointers to where each i starts, then j and k, in a stable order by i."""
        if device not in self._sorted[0]:
            with torch.inference_mode(False):  # a later backward pass may need these
                arrays = _counting_sort(*self._columns, self.sizes[0])
                tensors = [torch.from_numpy(array).to(device) for array in arrays]
                if device.type != "cpu":
                    attach_pieces(tensors[0], arrays[0])
                self._sorted[0][device] = tensors
        return self._sorted[0][device]


@kernel
def _counting_sort(i: Rows, j: Rows, k: Rows, size: int) -> tuple[Ints, Rows, Rows]:
    pointers = np.zeros(size + 2, np.int64)
    in_order = True
    for entry in range(len(i)):
        pointers[i[entry] + 2] += 1
        in_order &= entry == 0 or i[entry - 1] <= i[entry]
    for row in range(size):
        pointers[row + 2] += pointers[row + 1]
    if in_order:
        return pointers[1:], j, k
    sorted_j, sorted_k = np.empty_like(j), np.empty_like(k)
    for entry in range(len(i)):
        place = pointers[i[entry] + 1]
        pointers[i[entry] + 1] += 1
        sorted_j[place], sorted_k[place] = j[entry], k[entry]
    return pointers[:-1], sorted_j, sorted_k
