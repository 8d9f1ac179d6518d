"""What the kernels of the rules share: an index of the facts, and a tally of confidences."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from motif_theory.compiling import helper
from motif_theory.lifting import PreparedGraph
from motif_theory.rows import Ints, run_starts, sorted_rows
from motif_theory.rules.kind import LEAST, ONE, Firings

Ids = NDArray[np.uint32]  # unsigned, so that numba tests for no negative index


class FactIndex(NamedTuple):
    """The facts in *groups* with one head and one relation, sorted by those and the tails.

    Entity e has the groups ``groups[e]:groups[e + 1]``. Group g has the relation ``relations[g]``
    and the facts ``starts[g]:starts[g + 1]``. ``inverse_groups`` has the group of a fact's inverse.
    """

    groups: Ids
    relations: Ids
    starts: Ids
    tails: Ids
    inverse_groups: Ids


def fact_index(prepared: PreparedGraph) -> FactIndex:
    graph = prepared.graph
    heads, relations, tails, order = sorted_rows(*graph.facts.T, np.arange(len(graph)))
    starts, group_of = run_starts(heads, relations), np.empty(len(graph), np.uint32)
    group_of[order] = np.repeat(np.arange(len(starts) - 1, dtype=np.uint32), np.diff(starts))
    columns = (
        np.searchsorted(heads[starts[:-1]], np.arange(len(graph.entities) + 1)),
        relations[starts[:-1]],
        starts,
        tails,
        np.roll(group_of, len(graph) // 2)[order],  # the second half of the facts are the inverses
    )
    return FactIndex(*(column.astype(np.uint32, copy=False) for column in columns))


class Tally(NamedTuple):
    """Collects the confidences of one query after another into ``Firings``.

    ``sums`` has each entity's highest and total. ``size`` counts the rows of ``entities`` so far.
    """

    sums: Ints
    size: Ints
    starts: Ints
    entities: NDArray[np.int32]
    confidences: NDArray[np.float32]

    @classmethod
    def of(cls, index: FactIndex, query_count: int) -> Tally:
        count = len(index.groups) - 1
        room = query_count * count + 1  # pages that stay untouched cost no memory
        return cls(
            np.zeros((count, 2), np.int64),
            np.zeros(1, np.int64),
            np.zeros(query_count + 1, np.int64),
            np.empty(room, np.int32),
            np.empty((room, 2), np.float32),
        )

    def firings(self) -> Firings:
        return Firings(self.starts, self.entities[: self.size[0]], self.confidences[: self.size[0]])


@helper
def fire(tally: Tally, entities: Ids, span: tuple[int, int], confidence: int) -> None:
    """Count a rule that answers with each entity of a range."""
    if confidence < LEAST:
        return
    size = np.uint64(tally.size[0])
    for i in range(np.uint64(span[0]), np.uint64(span[1])):
        size = fire_one(tally, size, entities[i], confidence, 1)
    tally.size[0] = size


@helper
def fire_one(tally: Tally, size: np.uint64, entity: int, confidence: int, times: int) -> np.uint64:
    """Takes the tally's size, and returns the new one. It has no branch to mispredict."""
    confidence *= confidence >= LEAST
    tally.entities[size] = entity
    is_new = (tally.sums[entity, 1] == 0) & (confidence > 0)
    tally.sums[entity, 0] = max(tally.sums[entity, 0], confidence)
    tally.sums[entity, 1] += times * confidence
    return size + np.uint64(is_new)


@helper
def finish_query(tally: Tally, item: int) -> None:
    for row in range(tally.starts[item], tally.size[0]):
        entity = np.uint32(tally.entities[row])
        for how in range(2):
            tally.confidences[row, how] = tally.sums[entity, how] / ONE
            tally.sums[entity, how] = 0
    tally.starts[item + 1] = tally.size[0]


@helper
def first_at_least(keys: Any, start: int, stop: int, key: int) -> int:
    """Binary search in a sorted range."""
    low, high = np.int64(start), np.int64(stop)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if keys[np.uint64(middle)] < key else (low, middle)
    return int(low)


@helper
def facts_of(index: FactIndex, head: int, relation: int) -> tuple[int, int]:
    """The range of the facts with this head and this relation."""
    stop = index.groups[head + 1]
    group = first_at_least(index.relations, index.groups[head], stop, relation)
    found = group < stop and index.relations[group] == relation
    return index.starts[group], index.starts[group + found]


@helper
def group_facts(index: FactIndex, group: int) -> tuple[int, int]:
    return index.starts[group], index.starts[group + 1]


@helper
def entity_facts(index: FactIndex, head: int) -> tuple[int, int]:
    return index.starts[index.groups[head]], index.starts[index.groups[head + 1]]
