"""Small pieces around a motif, and the counts behind the weights on each.

Every such count adds up over the connected parts of a graph.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from motif_theory.architectures import Architecture
from motif_theory.errors import LimitError
from motif_theory.lifting import lift
from motif_theory.lifting.plan import Factor, Facts, Join, plan_confidence, plan_support
from motif_theory.lifting.tables import Tables
from motif_theory.motifs.motif import Motif
from motif_theory.refinement.pieces import (
    Piece,
    connected_pieces,
    disjoint_union,
    placed,
    renumbered,
    signed,
)
from motif_theory.rows import Ints

MAX_PIECES = 1_500
MAX_TUPLES = 4_000
MAX_CLONES = 3
_MOST_COUNTS = 150_000  # pieces times tuples
_MAX_FACTS_FOR_ALL_PARTS = 6

Row = tuple[int, ...]


class Count(NamedTuple):
    """What is counted, the relations that it is about, and its value on each piece."""

    plan: Facts | Join
    relations: Row
    values: Ints


class TupleCounts(NamedTuple):
    """For each confidence: the bodies that extend, and the matches of each part of the body."""

    support: Count
    confidences: list[list[Count]]

    def all(self) -> list[Count]:
        return [self.support, *(count for counts in self.confidences for count in counts)]


class Pool:
    """Pieces over the same relations. Of R relations, the inverse of r is r + R."""

    def __init__(self, pieces: list[Piece], relation_count: int, inverses: bool) -> None:
        union, _ = disjoint_union(pieces, [relation_count] * len(pieces))
        self.pieces, self.relation_count = pieces, relation_count
        self.sizes = np.array(list(map(len, pieces)))
        self._tables = Tables(union.with_inverses() if inverses else union)

    def counts(self, model: Architecture) -> dict[tuple[Motif, Row], TupleCounts]:
        """Of each tuple that some piece has, the widest first."""
        found = {}
        for motif in model.motifs:
            whole = plan_support(motif)
            plans = [plan_confidence(motif, r) for r in range(motif.arity) if motif.arity > 1]
            factors = [[whole], *([extended, *parts] for extended, parts in plans)]
            tables = {factor: self._table(factor) for group in factors for factor in group}
            for row in sorted(tables[whole], key=lambda row: -len(set(row))):
                if model.distinct and len(set(row)) < len(row):
                    continue
                keys = {factor: tuple(row[r] for r in factor.variables) for factor in tables}
                (support,), *confidences = (
                    [Count(f.plan, keys[f], tables[f][keys[f]]) for f in group] for group in factors
                )
                found[motif, row] = TupleCounts(support, confidences)
        return found

    def copies(self, numbers: Iterable[int]) -> list[Piece]:
        """Each piece that many times. A negative number is none."""
        return [piece for piece, n in zip(self.pieces, numbers, strict=True) for _ in range(n)]

    def _table(self, factor: Factor) -> dict[Row, Ints]:
        table, size, count = self._tables[factor.plan], len(self.pieces), self.relation_count
        inverse, owners, relations = np.unravel_index(table.columns, (2, size, count))
        keys = (relations + count * inverse).T.tolist()
        found: dict[Row, Ints] = defaultdict(lambda: np.zeros(size, np.int64))
        for key, owner, matches in zip(keys, owners[0], table.counts, strict=True):
            found[tuple(key)][owner] = matches
        return found


def growing_pools(model: Architecture, target: Architecture, whole: Piece) -> Iterator[Pool]:
    """Parts of ``whole`` and of the motifs that map into it, and then with entities cloned.

    ``whole`` is the target's one motif or its core. It comes first, and every piece maps into it.
    """
    relation_count = target.motifs[0].arity
    graph = disjoint_union([whole], [relation_count])[0]
    hypergraph = lift(graph, replace(model, weighted=False))
    tuples = len(hypergraph) + len(lift(graph, replace(target, weighted=False)))
    if tuples > MAX_TUPLES:
        raise LimitError(f"its pieces have {tuples:,} tuples, and the limit is {MAX_TUPLES:,}")
    most = min(MAX_PIECES, _MOST_COUNTS // tuples)
    copies = [
        placed(edges.motif, row)
        for edges in hypergraph.hyperedges
        for row in signed(edges.tuples(), relation_count).tolist()
    ]
    pieces = _unique(part for piece in [whole, *copies] for part in _parts(piece))
    for _ in range(MAX_CLONES + 1):
        yield Pool(pieces[:most], relation_count, model.inverses)
        if len(pieces) >= most:
            return
        pieces = _unique([*pieces, *(clone for piece in pieces for clone in _clones(piece))])


def _parts(piece: Piece) -> Iterator[Piece]:
    """The piece, and its connected parts without some facts: any, or for a large piece one."""
    sizes = range(len(piece), 0, -1)
    for size in sizes if len(piece) <= _MAX_FACTS_FOR_ALL_PARTS else [*sizes[:2], 1]:
        for facts in combinations(piece, size):
            yield from map(renumbered, connected_pieces(facts))


def _clones(piece: Piece) -> Iterator[Piece]:
    """The piece with a second entity like one of its own. It still maps into the piece."""
    new = 1 + max(max(h, t) for h, _, t in piece)
    for old in range(new):
        own = [fact for fact in piece if old in fact[::2]]
        added = [(new if h == old else h, r, new if t == old else t) for h, r, t in own]
        joins = [(new, r, old) for h, r, t in own if h == t]
        yield (*piece, *added, *joins)


def _unique(pieces: Iterable[Piece]) -> list[Piece]:
    """Without most of the isomorphic ones: entities are ordered by their facts."""
    forms: dict[frozenset[Row], Piece] = {}
    for piece in pieces:
        roles = defaultdict(list)
        for h, r, t in piece:
            roles[h].append((r, 0))
            roles[t].append((r, 1))
        order = sorted(roles, key=lambda entity: sorted(roles[entity]))
        forms.setdefault(frozenset((order.index(h), r, order.index(t)) for h, r, t in piece), piece)
    return list(forms.values())
