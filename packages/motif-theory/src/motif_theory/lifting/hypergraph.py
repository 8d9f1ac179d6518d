"""The lifted hypergraph, stored as bit sets."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from motif_theory.errors import LimitError
from motif_theory.graph import Graph
from motif_theory.lifting.plan import plan_lift
from motif_theory.lifting.tables import Table, Tables
from motif_theory.motif import Motif
from motif_theory.motif_sets import MotifSetLike, motif_set
from motif_theory.rows import Bits, Ints, row_keys


@dataclass(frozen=True, eq=False)
class Hyperedges:
    """The tuples of one motif: each row of ``prefixes``, followed by any member of its bit set.

    The prefixes are sorted and distinct, and no row of ``endings`` is empty.
    """

    motif: Motif
    prefixes: Ints
    endings: Bits

    def __len__(self) -> int:
        return int(np.bitwise_count(self.endings).sum())

    def tuples(self) -> Ints:
        """One row of relation ids for each hyperedge, sorted."""
        rows, members = set_members(self.endings)
        return np.column_stack([self.prefixes[rows], members])


@dataclass(frozen=True, eq=False)
class Lift:
    """A hypergraph on a graph's relations, with one type of hyperedge for each motif."""

    relations: tuple[str, ...]
    hyperedges: tuple[Hyperedges, ...]

    def __len__(self) -> int:
        return sum(map(len, self.hyperedges))


def lift(graph: Graph, motifs: MotifSetLike, *, distinct: bool = False) -> Lift:
    """The tuples of relations that match each motif. ``distinct`` drops those that repeat one.

    >>> graph = Graph.from_triples([("x", "r", "y"), ("x", "s", "z")])
    >>> lift(graph, "h2h").hyperedges[0].tuples().tolist()
    [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> len(lift(graph, "h2h", distinct=True))
    2
    """
    tables = Tables(graph)
    hyperedges = []
    for motif in motif_set(motifs):
        try:
            hyperedges.append(_hyperedges(motif, tables[plan_lift(motif)], distinct))
        except LimitError as error:
            raise LimitError(
                f"The lift of {motif.label} is too large: {error}. Leave that motif out."
            ) from None
    return Lift(graph.relations, tuple(hyperedges))


def set_members(sets: Bits) -> tuple[Ints, Ints]:
    """Every (row, member) of a table of bit sets, sorted."""
    rows, words = np.nonzero(sets)
    octets = sets[rows, words].astype("<u8", copy=False).view(np.uint8)
    places = np.flatnonzero(np.unpackbits(octets, bitorder="little").view(np.bool_))
    owners = places >> 6
    return rows[owners], 64 * words[owners] + (places & 63)


def _hyperedges(motif: Motif, table: Table, distinct: bool) -> Hyperedges:
    order = np.argsort(row_keys(table.columns)) if table.columns else np.arange(table.length)
    prefixes = np.array(table.columns, np.int64).reshape(motif.arity - 1, table.length).T[order]
    endings = table.sets[order]
    if distinct:
        for column in prefixes.T:
            own_bit = np.uint64(1) << (column % 64).astype(np.uint64)
            endings[np.arange(len(column)), column // 64] &= ~own_bit
        kept = endings.any(axis=1) & np.diff(np.sort(prefixes, axis=1), axis=1).all(axis=1)
        prefixes, endings = prefixes[kept], endings[kept]
    return Hyperedges(motif, prefixes, endings)
