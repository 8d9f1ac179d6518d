"""Counting the pairs of relations that share a head, or a head and a tail."""

from typing import NamedTuple

import numpy as np

from motif_theory.compiling import interruptibly, kernel
from motif_theory.key_table import KeyTable, is_full, known_number, number_keys, number_of
from motif_theory.lifting.counting.hubs import Facts, Rows
from motif_theory.rows import Ints, run_starts, sorted_rows


class PairCounts(NamedTuple):
    """For each key ``a * relation_count + b``, sorted: its matches, the facts of b that extend to
    one, and those of a.
    """

    keys: Ints
    counts: Ints


def count_paths(facts: Facts, most: int, most_steps: int) -> PairCounts | None:
    """Those of ``h2h``, or None if there are more than ``most``, or they take more steps."""
    rows = facts.by_head
    return _count(rows, facts.relation_count, most) if rows.steps() <= most_steps else None


def count_parallels(facts: Facts, most: int, most_steps: int) -> PairCounts | None:
    """The same for ``para``."""
    tails = np.roll(facts.heads, len(facts.heads) // 2)
    heads, tails, relations = sorted_rows(facts.heads, tails, facts.relations)
    ones = np.ones(len(relations), np.int32)
    rows = Rows(run_starts(heads, tails), relations.astype(np.int32), ones)
    return _count(rows, facts.relation_count, most) if rows.steps() <= most_steps else None


def path_support(facts: Facts, keys: Ints, most: int, most_steps: int) -> Ints | None:
    """The matches of ``h2h`` for each key, or None if over ``most`` are distinct, or as above."""
    rows, table = facts.by_head, KeyTable.of(facts.relation_count**2, min(most, len(keys)))
    numbers = number_keys(table, keys)
    if table.size[0] > most or rows.steps() > most_steps:
        return None
    support = np.zeros(len(table.keys), np.int64)
    interruptibly(_count_listed, rows, facts.relation_count, table, support)
    return np.asarray(support[numbers])


def _count(rows: Rows, relation_count: int, most: int) -> PairCounts | None:
    table = KeyTable.of(relation_count**2, min(most, int(2 * rows.steps())))
    counts = np.zeros((len(table.keys), 3), np.int64)
    interruptibly(_count_together, rows, relation_count, table, counts)
    first, second = np.divmod(table.found(), max(relation_count, 1))
    counts, differ = counts[: len(first)], first != second
    keys = np.concatenate([table.found(), (second * relation_count + first)[differ]])
    if len(keys) > most:
        return None
    order = np.argsort(keys)
    counts = np.concatenate([counts, counts[differ][:, [0, 2, 1]]])
    return PairCounts(keys[order], counts[order])


@kernel
def _count_together(rows: Rows, relation_count: int, table: KeyTable, counts: Ints) -> None:
    """Count each two relations of a row, the lower first. Stops when the table is full."""
    starts, relations, sizes = rows
    for row in range(len(starts) - 1):
        for one in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            for other in range(one, np.uint64(starts[row + 1])):
                pair = number_of(table, relations[one] * relation_count + relations[other])
                if is_full(table):
                    return
                counts[pair, 0] += np.int64(sizes[one]) * sizes[other]
                counts[pair, 1] += sizes[other]
                counts[pair, 2] += sizes[one]


@kernel
def _count_listed(rows: Rows, relation_count: int, table: KeyTable, support: Ints) -> None:
    starts, relations, sizes = rows
    for row in range(len(starts) - 1):
        members = range(np.uint64(starts[row]), np.uint64(starts[row + 1]))
        for one in members:
            for other in members:
                pair = known_number(table, relations[one] * relation_count + relations[other])
                if pair >= 0:
                    support[pair] += np.int64(sizes[one]) * sizes[other]
