"""Twins are entities with the same facts, such as the leaves of one hub. They share a row."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from motif_model.ops.propagation.reach import Adjacency
from motif_model.ops.sparse_product.index import SparseIndex
from motif_model.ops.threads import Floats
from motif_theory.rows import Ints, ranks, row_keys

_MOST_MESSAGES = 4  # entities with more rarely have a twin


class Twins(NamedTuple):
    """A graph in which each class of twins has two rows at most.

    Swapping two twins is an automorphism, so the first row can stand for whichever of them is the
    source, and the second for all the others.
    """

    adjacency: Adjacency
    entity_of_row: Ints
    row_of: Ints
    first_twin: Ints

    @classmethod
    def of(cls, index: SparseIndex) -> Twins:
        graph = Adjacency.of(index)
        received = _lists(graph.pointers, graph.relations, graph.senders)
        sent = _lists(graph.sent_pointers, graph.sent_relations, graph.receivers)
        classes = ranks(row_keys([*received.T, *sent.T]))
        entities = np.arange(len(classes))
        first_twin = _first_of_each(classes)
        stand_in = _first_of_each(2 * classes + (first_twin == entities))
        kept = stand_in == entities
        row_of = (np.cumsum(kept) - 1)[stand_in]
        receivers = np.repeat(entities, np.diff(graph.pointers))
        wanted, rows = kept[receivers], int(kept.sum())
        columns = row_of[receivers[wanted]], graph.relations[wanted], row_of[graph.senders[wanted]]
        reduced = SparseIndex(*columns, (rows, index.sizes[1], rows))
        return cls(Adjacency.of(reduced), entities[kept], row_of, first_twin)

    def source_rows(self, sources: Ints) -> Ints:
        return self.row_of[self.first_twin[sources]]

    def by_entity(self, logits: Floats, sources: Ints) -> Floats:
        """Spread the rows' logits, which ``source_rows(sources)`` gave, over the entities."""
        spread = logits.take(self.row_of, axis=1)
        items, firsts = np.arange(len(sources)), self.first_twin[sources]
        spread[items, sources], spread[items, firsts] = (
            spread[items, firsts],
            spread[items, sources],
        )
        return spread


def _lists(pointers: Ints, relations: np.ndarray, others: np.ndarray) -> Ints:
    """A sorted, padded row of each entity's messages. A longer list gets a row of its own."""
    lengths, count = np.diff(pointers), len(pointers) - 1
    listed = (np.arange(_MOST_MESSAGES) < lengths[:, None]) & (lengths <= _MOST_MESSAGES)[:, None]
    entries = (pointers[:-1, None] + np.arange(_MOST_MESSAGES))[listed]
    table = np.zeros(listed.shape, np.int64)
    table[listed] = (1 + relations[entries].astype(np.int64)) * (count + 1) + others[entries]
    table[lengths > _MOST_MESSAGES, 0] = 1 + np.flatnonzero(lengths > _MOST_MESSAGES)
    return ranks(np.sort(table, axis=1))


def _first_of_each(classes: Ints) -> Ints:
    _, firsts, inverse = np.unique(classes, return_index=True, return_inverse=True)
    return firsts[inverse]
