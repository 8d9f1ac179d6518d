"""Witnesses against the weighted lift: two sides with equal counts (case 13).

Every count behind a weight adds up over the connected parts of a graph. So the numbers of copies
of some small pieces on each side are the solution of linear equations.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np

from motif_theory.architectures import Architecture
from motif_theory.graphs.graph import Graph
from motif_theory.lifting import lift
from motif_theory.lifting.plan import Factor, plan_confidence, plan_support
from motif_theory.lifting.tables import Tables
from motif_theory.motifs.homomorphism import core
from motif_theory.motifs.motif import Motif
from motif_theory.refinement.pieces import (
    Piece,
    connected_pieces,
    disjoint_union,
    placed,
    renumbered,
    signed,
)
from motif_theory.refinement.solver import smallest_solution
from motif_theory.refinement.witness import MAX_WITNESS_FACTS, Witness, two_sided_witness
from motif_theory.rows import Ints

MAX_PIECES = 1_500
MAX_CLONES = 3
_MAX_FACTS_FOR_ALL_PARTS = 6
_MAX_PIECES_FOR_INTEGERS = 40

Row = tuple[int, ...]


def counting_witnesses(
    weaker: Architecture, stronger: Architecture, target: Motif
) -> Iterator[Witness]:
    """Graphs whose sides have the same weights under ``weaker``, and not under the target."""
    whole = target.facts if stronger.weighted else core(target).facts
    graph = disjoint_union([whole], [target.arity])[0]
    copies = [
        placed(edges.motif, row)
        for edges in lift(graph, weaker.only(*weaker.motifs)).hyperedges
        for row in signed(edges.tuples(MAX_PIECES), target.arity).tolist()
    ]
    pool = _unique(part for piece in [whole, *copies] for part in _parts(piece))
    for _ in range(MAX_CLONES + 1):
        pool = pool[:MAX_PIECES]
        yield from _balanced(pool, weaker, stronger, target)
        if len(pool) == MAX_PIECES:
            return
        pool = _unique([*pool, *(clone for piece in pool for clone in _clones(piece))])


def _balanced(
    pool: list[Piece], weaker: Architecture, stronger: Architecture, target: Motif
) -> Iterator[Witness]:
    counts = _Counts(pool, target.arity, weaker.inverses)
    rows = [row for motif in weaker.motifs for row in counts.of(motif, weaker.distinct)]
    equal = np.unique(np.array(rows, np.int64).reshape(-1, len(pool)), axis=0)
    allowed = np.ones((2, len(pool)), np.bool_)
    if stronger.weighted:
        wanted = counts.of(target, stronger.distinct)
    else:  # only side A may have the target's own tuple
        allowed[1] = counts.table(plan_support(target))[tuple(range(target.arity))] == 0
        wanted = [(~allowed[1]).astype(np.int64)]
    problem = equal, [0] * len(equal), list(map(len, pool)), allowed
    for row in wanted:
        if not (z := smallest_solution(*problem, row, scaled=True)):
            continue
        if len(pool) <= _MAX_PIECES_FOR_INTEGERS:
            z = smallest_solution(*problem, row) or z
        if sum(abs(n) * len(piece) for n, piece in zip(z, pool, strict=True)) > MAX_WITNESS_FACTS:
            continue
        side_a, side_b = (
            [piece for n, piece in zip(z, pool, strict=True) for _ in range(sign * n)]
            for sign in (1, -1)
        )
        yield from (two_sided_witness(side_a, side_b, probed) for probed in range(target.arity))


class _Counts:
    """The counts behind the weights, each as a row with an entry for each piece."""

    def __init__(self, pool: list[Piece], relation_count: int, inverses: bool) -> None:
        union, _ = disjoint_union(pool, [relation_count] * len(pool))
        graph: Graph = union.with_inverses() if inverses else union
        self._tables, self._shape = Tables(graph), (len(pool), relation_count)

    def of(self, motif: Motif, distinct: bool) -> list[Ints]:
        """For each tuple that some piece has, and the widest first: its support, and for each
        confidence the bodies that extend and the matches of each part of the body.
        """
        factors = [plan_support(motif)]
        for relation in range(motif.arity if motif.arity > 1 else 0):
            extended, parts = plan_confidence(motif, relation)
            factors += [extended, *parts]
        tables = {factor: self.table(factor) for factor in factors}
        tuples = sorted(tables[factors[0]], key=lambda row: -len(set(row)))
        rows = {
            (factor, key): table[key]
            for row in tuples
            if not distinct or len(set(row)) == len(row)
            for factor, table in tables.items()
            for key in [tuple(row[r] for r in factor.variables)]
        }
        return list({row.tobytes(): row for row in rows.values()}.values())

    def table(self, factor: Factor) -> dict[Row, Ints]:
        """By tuple. Of R relations, the inverse of r is r + R."""
        table, (size, count) = self._tables[factor.plan], self._shape
        inverse, owners, relations = np.unravel_index(table.columns, (2, size, count))
        keys = (relations + count * inverse).T.tolist()
        found: dict[Row, Ints] = defaultdict(lambda: np.zeros(size, np.int64))
        for key, owner, matches in zip(keys, owners[0], table.counts, strict=True):
            found[tuple(key)][owner] = matches
        return found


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
    forms = {}
    for piece in pieces:
        roles = defaultdict(list)
        for h, r, t in piece:
            roles[h].append((r, 0))
            roles[t].append((r, 1))
        order = sorted(roles, key=lambda entity: sorted(roles[entity]))
        forms[frozenset((order.index(h), r, order.index(t)) for h, r, t in piece)] = piece
    return list(forms.values())
