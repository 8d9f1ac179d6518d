"""The lifted hypergraph, stored as bit sets."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import combinations
from typing import Any

import numpy as np

from motif_theory.architectures import ArchitectureLike, as_architecture
from motif_theory.errors import LimitError
from motif_theory.graphs.graph import Graph
from motif_theory.lifting.plan import plan_lift
from motif_theory.lifting.tables import Table, Tables
from motif_theory.lifting.weights import Weights, weighted_tuples
from motif_theory.motifs.motif import Motif
from motif_theory.motifs.sets import motif_set
from motif_theory.output.progress import stage
from motif_theory.rows import Bits, Ints, sorting_order


@dataclass(frozen=True, eq=False)
class Hyperedges:
    """The tuples of one motif: each row of ``prefixes``, followed by any member of its bit set.

    The prefixes are sorted and distinct, and no row of ``endings`` is empty. A weighted lift has
    whole tuples as its prefixes and no bit sets, and ``weights`` in the order of ``tuples()``.
    """

    motif: Motif
    prefixes: Ints
    endings: Bits
    weights: Weights | None = None

    def __len__(self) -> int:
        return len(self.prefixes) if self.weights else int(np.bitwise_count(self.endings).sum())

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (self.prefixes, self.endings, *(self.weights or ())))

    def tuples(self, most: int | None = None) -> Ints:
        """One row of relation ids for each hyperedge, sorted, or for the first ``most``."""
        if self.weights:
            return self.prefixes[:most]
        rows, members = set_members(self.endings[:most])
        return np.column_stack([self.prefixes[rows], members])[:most]


@dataclass(frozen=True, eq=False)
class Lift:
    """A hypergraph on a graph's relations, with one type of hyperedge for each motif."""

    relations: tuple[str, ...]
    hyperedges: tuple[Hyperedges, ...]

    def __len__(self) -> int:
        return sum(map(len, self.hyperedges))


def lift(
    graph: Graph,
    motifs: ArchitectureLike,
    *,
    distinct: bool = False,
    weighted: bool = False,
    capped: bool = False,
) -> Lift:
    """Find the tuples of relations that match each motif.

    Args:
        graph: The graph. Use ``graph.with_inverses()`` for the lift that a model sees.
        motifs: A motif set, which may follow ``weighted:`` or ``distinct:``, or a model, whose
            inverse facts are then added.
        distinct: Whether the lift drops the tuples that repeat a relation.
        weighted: Whether its hyperedges have their support and confidences.
        capped: Whether to count as a model does, with hubs split where the weighted paths of two
            facts and the triangles of a graph with inverses would be too many.

    Returns:
        The hypergraph, with the ``hyperedges`` of each motif.

    >>> graph = Graph.from_triples([("x", "r", "y"), ("x", "s", "z"), ("x", "s", "w")])
    >>> lift(graph, "h2h").hyperedges[0].tuples().tolist()
    [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> len(lift(graph, "h2h", distinct=True))
    2
    >>> lift(graph, "h2h", weighted=True).hyperedges[0].weights.support.tolist()
    [1.0, 2.0, 2.0, 4.0]
    """
    named = as_architecture(motifs, distinct=distinct, weighted=weighted)
    distinct, weighted = named.distinct, named.weighted
    graph = graph.with_inverses() if named.inverses and not graph.has_inverses else graph
    # With inverses, turning a relation's facts round only swaps r and r⁻ in its column.
    chosen, orbits = named.motifs, defaultdict(list)
    for motif in chosen:
        orbit, turned = _oriented(motif) if graph.has_inverses else (motif, frozenset())
        orbits[orbit].append((motif, turned))
    tables, count, found = Tables(graph), len(graph.relations), {}
    counters = _capped_counters(graph) if weighted and capped and graph.has_inverses else {}
    with stage("Lifting the graph"):
        # The widest first, so that a refusal is quick.
        for orbit, members in sorted(orbits.items(), key=lambda item: -item[0].arity):
            matched, first_turned = members[0]
            try:
                if orbit in counters:
                    counter, first_turned = counters[orbit]
                    tuples, weights = counter()
                    build = partial(_weighted, tuples, weights)
                elif weighted:
                    build = partial(_weighted, *weighted_tuples(matched, tables))
                else:
                    build = partial(_plain, tables.get(plan_lift(matched), len(members)))
                for motif, turned in members:
                    found[motif] = build(motif, turned ^ first_turned, count, distinct)
            except LimitError as error:
                raise too_large(matched, str(error)) from None
    return Lift(graph.relations, tuple(map(found.__getitem__, chosen)))


def _capped_counters(graph: Graph) -> dict[Motif, tuple[Any, frozenset[int]]]:
    """By the least reversal of a motif, what counts it, and the relations that it turns round."""
    from motif_theory.lifting.counting import CappedCounts

    counts = CappedCounts(graph)
    counters = {"h2h": counts.h2h, "para": counts.para, "triangle": counts.triangle}
    oriented = ((_oriented(motif_set(name)[0]), counter) for name, counter in counters.items())
    return {orbit: (counter, turned) for (orbit, turned), counter in oriented}


def too_large(motif: Motif, cause: str) -> LimitError:
    return LimitError(
        f"The lift of {motif.label} is too large: {cause}. This graph needs a motif set without it."
    )


def set_members(sets: Bits) -> tuple[Ints, Ints]:
    """Every (row, member) of a table of bit sets, sorted."""
    rows, words = np.nonzero(sets)
    octets = sets[rows, words].astype("<u8", copy=False).view(np.uint8)
    places = np.flatnonzero(np.unpackbits(octets, bitorder="little").view(np.bool_))
    owners = places >> 6
    return rows[owners], 64 * words[owners] + (places & 63)


@lru_cache(maxsize=4096)
def _oriented(motif: Motif) -> tuple[Motif, frozenset[int]]:
    """The least of the motif's reversals, and the relations that it turns round."""
    positions = range(motif.arity)
    subsets = (frozenset(s) for n in range(motif.arity + 1) for s in combinations(positions, n))
    return min(((motif.reversed(s), s) for s in subsets), key=lambda pair: pair[0].facts)


def _plain(
    table: Table, motif: Motif, turned: frozenset[int], count: int, distinct: bool
) -> Hyperedges:
    prefixes = np.array(table.columns, np.int64).reshape(motif.arity - 1, table.length).T
    order = _turn_and_sort(prefixes, turned, count)
    prefixes, endings = prefixes[order], table.sets[order]
    if motif.arity - 1 in turned:
        endings = _swapped_halves(endings, count // 2)
    if distinct:
        for column in prefixes.T:
            endings[np.arange(len(column)), column // 64] &= ~_bits(column)
        kept = endings.any(axis=1) & _repeat_nothing(prefixes)
        prefixes, endings = prefixes[kept], endings[kept]
    return Hyperedges(motif, prefixes, endings)


def _weighted(
    matches: Ints,
    weights: Weights,
    motif: Motif,
    turned: frozenset[int],
    count: int,
    distinct: bool,
) -> Hyperedges:
    tuples = matches.copy()
    order = _turn_and_sort(tuples, turned, count)
    order = order[_repeat_nothing(tuples[order])] if distinct else order
    tuples = tuples.take(order, axis=0)
    tuples.flags.writeable = False
    no_sets = np.empty((0, 0), np.uint64)
    return Hyperedges(motif, tuples, no_sets, Weights(*(w.take(order, axis=0) for w in weights)))


def _turn_and_sort(rows: Ints, turned: frozenset[int], count: int) -> Ints:
    """Swap r and r⁻ in the given columns, in place. Returns the order that sorts the rows."""
    for column in turned & set(range(rows.shape[1])):
        rows[:, column] = (rows[:, column] + count // 2) % max(count, 1)
    return sorting_order(*rows.T) if rows.shape[1] else np.arange(len(rows))


def _swapped_halves(sets: Bits, half: int) -> Bits:
    """Move each member r to r + half, or to r - half."""
    (words, bits), width = divmod(half, 64), sets.shape[1]
    padded = np.pad(sets, ((0, 0), (words + 1, words + 1)))
    below, above = np.uint64(bits), np.uint64(64 - bits)  # numpy shifts by 64 to 0
    swapped: Bits = padded[:, 1:][:, :width] << below | padded[:, :width] >> above
    swapped |= padded[:, 2 * words + 1 :][:, :width] >> below
    swapped |= padded[:, 2 * words + 2 :] << above
    if 2 * half % 64:
        swapped[:, -1] &= np.uint64(2 ** (2 * half % 64) - 1)
    return swapped


def _bits(members: Ints) -> Bits:
    return np.uint64(1) << (members % 64).astype(np.uint64)


def _repeat_nothing(rows: Ints) -> np.ndarray:
    return np.asarray(np.diff(np.sort(rows, axis=1), axis=1).all(axis=1))
