"""Rings against the weighted lift, for a motif with two relations.

A set may see every weight of the motif, and not which of them belong to one pair of relations. On
rings, all relations of a side are alike, and only the numbers of each kind of message count.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import combinations_with_replacement

import numpy as np

from motif_theory.architectures import Architecture
from motif_theory.motifs.motif import Motif
from motif_theory.refinement.balance import Term
from motif_theory.refinement.pieces import joined
from motif_theory.refinement.pools import Pool, Row
from motif_theory.refinement.ring import ring_side
from motif_theory.refinement.solver import smallest_solution
from motif_theory.refinement.theorems import SINGLE_FACT
from motif_theory.refinement.witness import Witness, two_sided_witness
from motif_theory.rows import Ints

MAX_GADGETS = 700
_MOST_PIECES = 30
_MOST_SUMS = 4_000
_MOST_TUPLES = 64


def weighted_rings(pool: Pool, weaker: Architecture, stronger: Architecture) -> Iterator[Witness]:
    """The gadgets are sums of up to four of the pool's smallest pieces."""
    smallest = sorted(pool.pieces, key=len)[:_MOST_PIECES]
    swapped = [tuple((h, 1 - r, t) for h, r, t in piece) for piece in smallest]
    pool = Pool(smallest + swapped, 2, weaker.inverses)
    if len(pool.counts(weaker)) > _MOST_TUPLES:
        return
    chosen = combinations_with_replacement(range(len(smallest) + 1), 4)  # 0 is no piece
    sums = np.array([np.bincount(four, minlength=len(pool.pieces) + 1)[1:] for four in chosen])[1:]
    sums = sums[np.argsort(sums @ pool.sizes, kind="stable")[:_MOST_SUMS]]
    both = np.vstack([_messages(pool, model, sums) for model in (weaker, stronger)])
    sums = sums[np.sort(np.unique(both, axis=1, return_index=True)[1])[:MAX_GADGETS]]
    equal, wanted = (_messages(pool, model, sums) for model in (weaker, stronger))
    mixture = np.random.default_rng(0).integers(1, 100, len(wanted)) @ wanted
    costs, anywhere = (sums @ pool.sizes + 2).tolist(), np.ones((2, len(sums)), np.bool_)
    if not (z := smallest_solution(equal, [0] * len(equal), costs, anywhere, mixture, scaled=True)):
        return
    terms = [Term(_gadget(pool, numbers), n) for numbers, n in zip(sums, z, strict=True) if n]
    side_a, side_b = (
        ring_side([term for term in terms if sign * term.copies > 0], [SINGLE_FACT])
        for sign in (1, -1)
    )
    if side_a and side_b:  # the probe takes the place of the first relation's lone fact
        yield two_sided_witness(side_a[1:], side_b[1:])


def _messages(pool: Pool, model: Architecture, sums: Ints) -> Ints:
    """What a ring of each gadget adds for every relation: a row for each count about one relation,
    and one for each kind of message about two.
    """
    own: dict[Hashable, dict[Row, Ints]] = defaultdict(dict)
    kinds: dict[Hashable, Ints] = defaultdict(lambda: np.zeros(len(sums), np.int64))
    for (motif, row), counts in pool.counts(model).items():
        shared = []
        for count in counts.all():
            if len({r % 2 for r in count.relations}) == 1:
                own[count.plan, _shape(count.relations)][count.relations] = sums @ count.values
            else:
                shared.append(sums @ count.values)
        for gadget in np.flatnonzero(shared[0]) if shared else ():
            kinds[motif, _shape(row), *(values[gadget] for values in shared)][gadget] += 1
    rows = [*(sum(values.values()) for values in own.values()), *kinds.values()]
    return np.unique(np.array(rows, np.int64).reshape(-1, len(sums)), axis=0)


def _shape(row: Row) -> tuple[tuple[bool, int], ...]:
    """Which places have the first relation, and which an inverse."""
    return tuple((r % 2 == row[0] % 2, r // 2) for r in row)


def _gadget(pool: Pool, numbers: Ints) -> Motif:
    """It need not be connected."""
    return Motif(joined(pool.copies(numbers)), (), ("a", "b"))
