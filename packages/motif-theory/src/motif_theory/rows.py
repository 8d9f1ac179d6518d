"""Exact sorting and numbering of the rows of integer tables, through packed keys."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Bits = NDArray[np.uint64]


def row_keys(columns: Iterable[Ints]) -> Ints:
    """One integer a row, which sorts and compares as the rows do. No value may be negative."""
    remaining = iter(columns)
    keys = next(remaining)
    for column in remaining:
        radix = int(column.max(initial=0)) + 1
        if (int(keys.max(initial=0)) + 1) * radix >= 2**63:
            keys = ranks(keys)
        keys = keys * radix + column
    return keys


def ranks(keys: NDArray[Any]) -> Ints:
    """Number the distinct values from zero, in order. The shape is kept."""
    return np.unique(keys, return_inverse=True)[1]


def first_occurrences(table: Ints) -> Ints:
    """The positions, ascending, of the rows that repeat no earlier row."""
    return np.sort(np.unique(row_keys(table.T), return_index=True)[1])


def rows_among(table: Ints, others: Ints) -> NDArray[np.bool_]:
    """For each row of ``table``, whether ``others`` has it."""
    keys = row_keys(np.concatenate([table, others]).T)
    return np.isin(keys[: len(table)], keys[len(table) :])


def number_segments(values: NDArray[Any], lengths: Ints) -> Ints:
    """Cut the flattened values into pieces, and number the distinct ones by first appearance."""
    data = values.tobytes()
    bounds = pairwise([0, *(values.itemsize * np.cumsum(lengths)).tolist()])
    numbers: dict[bytes, int] = {}
    return np.array([numbers.setdefault(data[a:b], len(numbers)) for a, b in bounds], np.int64)


def spans(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Every pair of an i and a position from ``starts[i]`` up to ``stops[i]``."""
    counts = stops - starts
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (stops - counts.cumsum())[owners]
