"""Witnesses against the weighted lift: two sides with the same weights (case 13)."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from motif_theory.architectures import Architecture
from motif_theory.lifting.weights import SMOOTHING
from motif_theory.motifs.homomorphism import core
from motif_theory.motifs.motif import Motif
from motif_theory.refinement.collisions import cheapest_pair
from motif_theory.refinement.pools import Pool, growing_pools
from motif_theory.refinement.solver import smallest_solution
from motif_theory.refinement.weighted_rings import weighted_rings
from motif_theory.refinement.witness import MAX_WITNESS_FACTS, Witness, two_sided_witness
from motif_theory.rows import Ints, ranks, row_keys

_MAX_PIECES_FOR_INTEGERS = 40
_SUMS = 30_000
_MOST_SUMMED_TUPLES = 100
_MOST_LONE_FACTS = 24


def counting_witnesses(
    weaker: Architecture, stronger: Architecture, target: Motif
) -> Iterator[Witness]:
    """Graphs whose sides have the same weights under ``weaker``, and differ under the target."""
    whole, pools = target if stronger.weighted else core(target), []
    for pool in growing_pools(weaker, stronger.only(target), whole.facts):
        pools.append(pool)
        yield from _equal_counts(pool, weaker, stronger.only(target))
    for pool in islice(pools, 3 * stronger.weighted):
        yield from _equal_ratios(pool, weaker, stronger.only(target))
    if stronger.weighted and target.arity == 2:
        yield from weighted_rings(pools[:3][-1], weaker, stronger.only(target))


def _equal_counts(pool: Pool, weaker: Architecture, stronger: Architecture) -> Iterator[Witness]:
    """The numbers of copies of the pieces on each side solve linear equations."""
    equal, wanted = _rows(pool, weaker), _rows(pool, stronger)
    allowed = np.ones((2, len(pool.pieces)), np.bool_)
    if not stronger.weighted:  # only side A may have the target's own tuple
        own = stronger.motifs[0], tuple(range(pool.relation_count))
        allowed[1] = pool.counts(stronger)[own].support.values == 0
        wanted = (~allowed[1:]).astype(np.int64)
    problem = equal, [0] * len(equal), pool.sizes.tolist(), allowed
    for row in wanted:
        if not (z := smallest_solution(*problem, row, scaled=True)):
            continue
        if len(pool.pieces) <= _MAX_PIECES_FOR_INTEGERS:
            z = smallest_solution(*problem, row) or z
        if sum(abs(n) * len(p) for n, p in zip(z, pool.pieces, strict=True)) <= MAX_WITNESS_FACTS:
            sides = pool.copies(z), pool.copies(-n for n in z)
            yield from (two_sided_witness(*sides, probed) for probed in range(pool.relation_count))


def _rows(pool: Pool, model: Architecture) -> Ints:
    """Each different count once, with a column for each piece."""
    rows = {c.values.tobytes(): c.values for t in pool.counts(model).values() for c in t.all()}
    return np.array(list(rows.values()), np.int64).reshape(-1, len(pool.pieces))


def _equal_ratios(pool: Pool, weaker: Architecture, stronger: Architecture) -> Iterator[Witness]:
    """A confidence is a ratio, which sides with different counts can share. So draw many sums of
    the first piece, a few others and some lone facts, and look for two with the same weights.
    """
    if len(pool.counts(weaker)) > _MOST_SUMMED_TUPLES:
        return
    random, size = np.random.default_rng(0), len(pool.pieces)
    sums = np.zeros((_SUMS, size))
    sums[:, 0] = 1
    for share in 0.9, 0.6, 0.3, 0.2:
        sums[np.arange(_SUMS), random.integers(size, size=_SUMS)] += random.random(_SUMS) < share
    for lone in np.flatnonzero(pool.sizes == 1):
        most = random.choice([1, 4, _MOST_LONE_FACTS], _SUMS)
        sums[:, lone] += random.integers(most)
    # The witness adds a lone fact of the first relation, where the links lead along it.
    probe = [piece == ((0, 0, 1),) for piece in pool.pieces]
    coarse, fine = (_numbered_weights(pool, model, sums + probe) for model in (weaker, stronger))
    if pair := cheapest_pair(coarse, fine, (sums @ pool.sizes).astype(np.int64)):
        side_a, side_b = (pool.copies(map(int, sums[place])) for place in pair)
        yield two_sided_witness(side_a, side_b)


def _numbered_weights(pool: Pool, model: Architecture, sums: np.ndarray) -> Ints:
    """A number for each sum of pieces, which those with the same weights share."""
    columns = [np.zeros(len(sums))]
    for support, confidences in pool.counts(model).values():
        columns.append(sums @ support.values)
        for extended, *parts in confidences:
            bodies = np.prod([sums @ part.values for part in parts], axis=0)
            columns.append(sums @ extended.values / (bodies + SMOOTHING))
    return ranks(row_keys(map(ranks, columns)))
