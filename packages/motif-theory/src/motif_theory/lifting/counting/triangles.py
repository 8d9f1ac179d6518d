"""Counting the matches of ``triangle`` for each three relations.

Each triangle of entities is listed once, from the side between its two largest hubs. The relations
of the other two sides are summed over all triangles on that side before its own multiply them.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from motif_theory.compiling import helper, interruptibly, kernel
from motif_theory.key_table import KeyTable, clear, is_full, number_of
from motif_theory.lifting.counting.hubs import Facts
from motif_theory.rows import Ints, run_starts, sorted_rows

_MOST_BY_KEY = 2**24

Ids = NDArray[np.uint32]


class _Sides(NamedTuple):
    """With entities numbered by degree, entity x has the sides ``of_entity[x]:of_entity[x + 1]``.

    Side s leads to ``lower[s]``, at most x, along ``relations[starts[s]:starts[s + 1]]``.
    """

    of_entity: Ids
    lower: Ids
    starts: Ids
    relations: Ids
    relation_count: int


def count_triangles(facts: Facts, most: int, most_steps: int) -> tuple[Ints, Ints] | None:
    """The tuples and their matches, or None if there are more than ``most``, or take more steps.

    Both measures of the steps are the same however ties of degree are broken.
    """
    sides, listing_steps, bound = _sides(facts)
    count = max(facts.relation_count, 1)
    if listing_steps > 2 * most_steps:
        return None
    if bound > most_steps and interruptibly(_steps, sides, most_steps) > most_steps:
        return None
    table, wedges = KeyTable.of(count**3, most), KeyTable.of(count**2, most)
    by_key = count**3 <= min(_MOST_BY_KEY, 64 * listing_steps)  # then the table is not needed
    sums = np.zeros(count**3 if by_key else len(table.keys), np.int64)
    interruptibly(_count, sides, wedges, table, sums, by_key)
    keys = np.flatnonzero(sums) if by_key else table.found()
    if max(len(keys), wedges.size[0]) > most:
        return None
    whole = KeyTable.of(count**3, min(most, 6 * len(keys)))
    support = np.zeros(len(whole.keys), np.int64)
    interruptibly(_in_every_order, keys, sums[keys] if by_key else sums, count, whole, support)
    if whole.size[0] > most:
        return None
    keys = whole.found()
    tuples = np.column_stack([keys // count**2, keys // count % count, keys % count])
    return tuples, support[: len(keys)] // 6


def _sides(facts: Facts) -> tuple[_Sides, int, float]:
    """With the sum, over the sides, of the fewer neighbours that either end has, and a bound on
    ``_steps`` that follows from those.
    """
    count = facts.entity_count
    number = np.empty(count, np.int64)
    number[np.argsort(np.bincount(facts.heads, minlength=count))] = np.arange(count)
    heads = number[facts.heads]
    tails = np.roll(heads, len(heads) // 2)
    down = heads >= tails
    heads, tails, relations = sorted_rows(heads[down], tails[down], facts.relations[down])
    starts = run_starts(heads, tails)
    upper, lower = heads[starts[:-1]], tails[starts[:-1]]
    neighbours = np.bincount(upper, minlength=count) + np.bincount(lower, minlength=count)
    columns = np.searchsorted(upper, np.arange(count + 1)), lower, starts, relations
    sides = _Sides._make([*(column.astype(np.uint32) for column in columns), facts.relation_count])
    fewer = np.minimum(neighbours[upper], neighbours[lower])
    return sides, int(fewer.sum()), float((np.diff(starts) ** 2.0 * fewer).sum())


@helper
def _mark(sides: _Sides, x: int, side_to: Ids, on: bool) -> None:
    """``side_to`` has x's side to each entity, from 1."""
    for side in range(sides.of_entity[x], sides.of_entity[x + 1]):
        side_to[sides.lower[side]] = (side + 1) * on


@helper
def _width(sides: _Sides, side: int) -> int:
    return np.int64(sides.starts[side + 1]) - sides.starts[side]  # type: ignore[no-any-return]


@kernel
def _steps(sides: _Sides, most: int) -> int:
    """The sum, over triangles, of the product of the two smaller numbers of relations on a side."""
    side_to, steps = np.zeros(len(sides.of_entity), np.uint32), 0
    for x in range(len(side_to) - 1):
        _mark(sides, x, side_to, True)
        for xz in range(sides.of_entity[x], sides.of_entity[x + 1]):
            z, c = sides.lower[xz], _width(sides, xz)
            for zy in range(sides.of_entity[z], sides.of_entity[z + 1]):
                if side_to[sides.lower[zy]]:
                    a, b = _width(sides, side_to[sides.lower[zy]] - 1), _width(sides, zy)
                    steps += min(a * b, a * c, b * c)
        _mark(sides, x, side_to, False)
        if steps > most:
            break
    return steps


@kernel
def _count(sides: _Sides, wedges: KeyTable, table: KeyTable, sums: Ints, by_key: bool) -> None:
    """Count ``a(x,y), b(z,y), c(x,z)`` with x ≥ z ≥ y, six times, over the number of orders of the
    three that are the same. Stops when a table is full.
    """
    side_to, count = np.zeros(len(sides.of_entity), np.uint32), sides.relation_count
    matches, starts, relations = np.zeros(len(wedges.keys), np.int64), sides.starts, sides.relations
    for x in range(len(side_to) - 1):
        _mark(sides, x, side_to, True)
        for xz in range(sides.of_entity[x], sides.of_entity[x + 1]):
            z = sides.lower[xz]
            for zy in range(sides.of_entity[z], sides.of_entity[z + 1]):
                y = sides.lower[zy]
                if not side_to[y]:
                    continue
                weight = 1 if x == y else 3 if z == x or z == y else 6  # noqa: SIM109
                for a in range(starts[side_to[y] - 1], starts[side_to[y]]):
                    for b in range(starts[zy], starts[zy + 1]):
                        matches[number_of(wedges, relations[a] * count + relations[b])] += weight
                        if is_full(wedges):
                            return
            for c in range(starts[xz], starts[xz + 1]):
                first = relations[c] * count * count
                for wedge in range(np.uint64(wedges.size[0])):
                    key = first + wedges.keys[wedge]
                    sums[np.uint64(key) if by_key else number_of(table, key)] += matches[wedge]
                    if not by_key and is_full(table):
                        return
            matches[: wedges.size[0]] = 0
            clear(wedges)
        _mark(sides, x, side_to, False)


@kernel
def _in_every_order(keys: Ints, sums: Ints, count: int, table: KeyTable, support: Ints) -> None:
    """Add each count to the tuple of ``triangle`` that each order of its entities matches."""
    for i, key in enumerate(keys):
        xz, xy, zy = key // (count * count), key // count % count, key % count
        zx, yx, yz = (xz + count // 2) % count, (xy + count // 2) % count, (zy + count // 2) % count
        for a, b, c in (
            (xy, yz, xz),
            (xz, zy, xy),
            (yx, xz, yz),
            (yz, zx, yx),
            (zx, xy, zy),
            (zy, yx, zx),
        ):
            support[number_of(table, (a * count + b) * count + c)] += sums[i]
            if is_full(table):
                return
