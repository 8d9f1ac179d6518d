"""The evidence of several kinds of rule, side by side."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from motif_theory.compiling import kernel
from motif_theory.errors import InputError
from motif_theory.lifting import PreparedGraph
from motif_theory.rows import Ints
from motif_theory.rules.kind import RuleKind

Floats = NDArray[np.float32]


class Evidence(NamedTuple):
    """A row for each query and entity for which a rule fires, in the order of the queries.

    ``confidences[row, kind]`` is the highest, and the sum over all the ways in which rules fire.
    ``highest[query, kind]`` is the largest of each of those two over all entities.
    """

    items: Ints
    entities: Ints
    confidences: Floats
    highest: Floats


def find_evidence(
    graph: PreparedGraph, kinds: Sequence[RuleKind], sources: ArrayLike, queries: ArrayLike
) -> Evidence:
    """For the queries ``queries[i](sources[i], ?)``, whose ids must be valid."""
    if not graph.graph.has_inverses:
        raise InputError("Rules need inverses.")
    asked = np.array(sources, np.int64), np.array(queries, np.int64)
    starts, entities, confidences = zip(*(k.fire_all(graph, *asked) for k in kinds), strict=True)
    return Evidence(*_merge(np.array(starts), entities, confidences, len(graph.graph.entities)))


@kernel
def _merge(
    starts: Ints, fired: tuple[Ints, ...], values: tuple[Floats, ...], entity_count: int
) -> tuple[Ints, Ints, Floats, Floats]:
    kinds, query_count, room = len(starts), starts.shape[1] - 1, starts[:, -1].sum()
    items, entities = np.empty(room, np.int64), np.empty(room, np.int64)
    confidences = np.empty((room, kinds, 2), np.float32)
    highest = np.zeros((query_count, kinds, 2), np.float32)
    row_of, size = np.full(entity_count, -1, np.int64), 0
    for item in range(query_count):
        first = size
        for kind in range(kinds):
            own_entities, own_values = fired[kind], values[kind]
            most = total = np.float32(0)
            for place in range(starts[kind, item], starts[kind, item + 1]):
                entity = own_entities[place]
                if row_of[entity] < first:
                    row_of[entity], items[size], entities[size] = size, item, entity
                    for other in range(kinds):
                        confidences[size, other, 0] = confidences[size, other, 1] = 0
                    size += 1
                confidences[row_of[entity], kind, 0] = own_values[place, 0]
                confidences[row_of[entity], kind, 1] = own_values[place, 1]
                most, total = max(most, own_values[place, 0]), max(total, own_values[place, 1])
            highest[item, kind, 0], highest[item, kind, 1] = most, total
    return items[:size], entities[:size], confidences[:size], highest
