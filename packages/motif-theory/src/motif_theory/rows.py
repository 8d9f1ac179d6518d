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
    keys = row_keys(table.T)
    ascending, is_first = np.sort(keys), np.ones(len(keys), np.bool_)
    repeated = ascending[1:][ascending[1:] == ascending[:-1]]
    if len(repeated):  # a cheap filter first, since most rows have no repeat
        modulus = len(keys) | 1
        suspects = np.flatnonzero(np.isin(keys % modulus, repeated % modulus, kind="table"))
        is_first[suspects] = False
        is_first[suspects[np.unique(keys[suspects], return_index=True)[1]]] = True
    return np.flatnonzero(is_first)


def rows_among(table: Ints, others: Ints) -> NDArray[np.bool_]:
    """For each row of ``table``, whether ``others`` has it."""
    if table.shape[1] > 1:  # ids are small, so this filter is cheap
        others = others[np.isin(others[:, 0], table[:, 0], kind="table")]
    keys = row_keys(np.concatenate([table, others]).T)
    wanted, known = keys[: len(table)], np.append(np.sort(keys[len(table) :]), -1)
    return np.asarray(known[np.searchsorted(known[:-1], wanted)] == wanted)


def sorted_rows(*columns: NDArray[np.integer]) -> list[Ints]:
    """The columns, with their rows sorted. No value may be negative."""
    widths = [int(column.max(initial=0)).bit_length() for column in columns]
    if sum(widths) > 63:
        order = np.argsort(row_keys(column.astype(np.int64) for column in columns))
        return [column[order].astype(np.int64) for column in columns]
    keys = np.zeros(len(columns[0]), np.int64)
    for column, width in zip(columns, widths, strict=True):
        keys <<= width
        keys |= column
    keys.sort()  # several times as fast as an argsort
    unpacked = []
    for width in widths[:0:-1]:
        unpacked.append(keys & (2**width - 1))
        keys >>= width
    return [keys, *unpacked[::-1]]


def sorting_order(*columns: NDArray[np.integer]) -> Ints:
    """The stable order that sorts the rows."""
    return sorted_rows(*columns, np.arange(len(columns[0])))[-1]


def run_starts(*columns: NDArray[np.integer]) -> Ints:
    """Where each run of equal rows starts, and last the number of rows."""
    changes = np.zeros(len(columns[0]) + 1, np.bool_)
    changes[[0, -1]] = True
    for column in columns:
        changes[1:-1] |= column[1:] != column[:-1]
    return np.flatnonzero(changes)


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


def by_first_appearance(codes: NDArray[np.integer], count: int) -> tuple[Ints, Ints]:
    """The distinct codes, all below ``count``, in that order, and each code's place among them."""
    firsts = np.full(count, len(codes))
    np.minimum.at(firsts, codes, np.arange(len(codes)))
    distinct = codes[np.sort(firsts[firsts < len(codes)])].astype(np.int64)
    firsts[distinct] = np.arange(len(distinct))
    return distinct, firsts[codes]
