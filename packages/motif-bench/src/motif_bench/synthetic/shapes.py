"""Random graphs of the shapes that users' graphs have, and that the benchmarks lack."""

from collections.abc import Callable
from math import isqrt

import numpy as np

from motif_theory.rows import Ints

Random = np.random.Generator


def _popular(random: Random, kinds: int, facts: int, exponent: float) -> Ints:
    """Ids of which the k-th is drawn in proportion to k to the minus ``exponent``."""
    bounds = np.cumsum(np.arange(1, max(kinds, 1) + 1) ** -exponent)
    return np.asarray(np.searchsorted(bounds, random.random(facts) * bounds[-1]))


def _power(random: Random, facts: int) -> list[Ints]:
    """Hubs that share many of 50 relations."""
    return [_popular(random, kinds, facts, 1.0) for kinds in (facts // 8, 50, facts // 8)]


def _dense(random: Random, facts: int) -> list[Ints]:
    """300 entities and 50 relations."""
    return [random.integers(kinds, size=facts) for kinds in (300, 50, 300)]


def _relation_hub(random: Random, facts: int) -> list[Ints]:
    """One entity with a relation for each of its facts."""
    numbers = np.arange(facts)
    return [0 * numbers, numbers, numbers + 1]


def _extracted(random: Random, facts: int) -> list[Ints]:
    """A new relation for every second fact, as extraction from text gives."""
    heads, tails = (_popular(random, facts // 2, facts, 0.8) for _ in range(2))
    return [heads, random.permutation(facts) // 2, tails]


def _many_relations(random: Random, facts: int) -> list[Ints]:
    """Hubs, and a relation for every twentieth fact."""
    heads, tails = (_popular(random, facts // 5, facts, 0.8) for _ in range(2))
    return [heads, _popular(random, facts // 20, facts, 1.0), tails]


def _clique(random: Random, facts: int) -> list[Ints]:
    """One relation between all entities."""
    heads, tails = np.divmod(np.arange(isqrt(facts) ** 2), isqrt(facts))
    return [heads, 0 * heads, tails]


def _ratings(random: Random, facts: int) -> list[Ints]:
    """One relation from users to popular items."""
    users = random.integers(facts // 100 + 1, size=facts)
    return [users, 0 * users, facts + _popular(random, max(facts // 200, 50), facts, 0.8)]


def _typed(random: Random, facts: int) -> list[Ints]:
    """As in RDF: each entity has one of 10 classes, the two classes above that, and two links."""
    count = facts // 5 + 1
    own = _popular(random, 10, count, 1.0)
    classes = count + np.concatenate([own, 10 + own % 2, 12 + 0 * own])
    relations = np.concatenate([0 * classes, 1 + _popular(random, 10, 2 * count, 1.0)])
    tails = np.concatenate([classes, random.integers(count, size=2 * count)])
    return [np.tile(np.arange(count), 5), relations, tails]


# Each with the number of facts that it is timed at, and at a tenth of.
SHAPES: dict[str, tuple[Callable[[Random, int], list[Ints]], int]] = {
    "power": (_power, 300_000),
    "dense": (_dense, 300_000),
    "relation-hub": (_relation_hub, 5000),
    "extracted": (_extracted, 100_000),
    "many-relations": (_many_relations, 100_000),
    "clique": (_clique, 1_000_000),
    "ratings": (_ratings, 1_000_000),
    "typed": (_typed, 200_000),
}


def shape_facts(name: str, facts: int) -> Ints:
    return np.column_stack(SHAPES[name][0](np.random.default_rng(0), facts))
