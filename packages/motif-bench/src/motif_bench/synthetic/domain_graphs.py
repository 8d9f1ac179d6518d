"""Generated graphs for pretraining that imitate dense domains, whose facts follow hidden traits."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from motif_bench.synthetic.worlds import Relation, log_uniform, side_by_side
from motif_theory import Graph

Numbers = NDArray[np.float64]

_MOST_FACTS = 30_000


def domain_graphs(count: int, seed: int) -> Graph:
    """That many worlds of interactions, complexes, ratings, ontologies and events."""
    return side_by_side(_world, count, seed)


def _world(random: Generator) -> Iterator[Relation]:
    kinds = _interactions, _complexes, _ratings, _ontology, _events
    kind = kinds[random.choice(len(kinds), p=[0.2, 0.12, 0.1, 0.28, 0.3])]
    relations = [relation & ~np.eye(len(relation), dtype=np.bool_) for relation in kind(random)]
    # Whole pairs go missing, so that a relation that is stored both ways stays so.
    share = min(random.uniform(0.7, 1), _MOST_FACTS / max(int(np.sum(relations)), 1))
    seen = _both_ways(random.random(relations[0].shape) < share)
    return (relation & seen for relation in relations if (relation & seen).any())


def _interactions(random: Generator) -> Iterator[Relation]:
    """Like drugs or kin. Two entities have one relation at most, which their traits decide."""
    size, count = log_uniform(random, 60, 500), log_uniform(random, 4, 60)
    kinds = log_uniform(random, 6, 60)
    if random.random() < 0.3:
        traits = random.integers(kinds // 3 + 2, size=size) == np.arange(kinds // 3 + 2)[:, None]
    else:
        odds = random.lognormal(-3, 0.7, (kinds, 1)) * random.lognormal(0, 0.5, size)
        traits = random.random((kinds, size)) < odds
    labels = np.full((size, size), -1)
    for _ in range(len(traits) * log_uniform(random, 1, 12)):
        heads, tails = traits[random.integers(len(traits), size=2)]
        block = heads[:, None] & tails & (random.random(labels.shape) < random.uniform(0.6, 1))
        labels[block] = log_uniform(random, 1, count) - 1
    way = random.choice(["one", "any", "both"], p=[0.5, 0.3, 0.2])
    if way == "one":
        labels[(labels < labels.T) | np.triu(labels == labels.T)] = -1
    if way == "both":
        labels = np.maximum(labels, labels.T)
    return (labels == label for label in range(count))


def _complexes(random: Generator) -> Iterator[Relation]:
    """Like proteins. Groups overlap, and each links its members by some relations, both ways."""
    size, count = log_uniform(random, 150, 1200), log_uniform(random, 1, 8)
    popularity, habits = _shares(random, size), random.beta(0.7, 1.2, count)
    relations = np.zeros((count, size, size), np.bool_)
    for _ in range(size // log_uniform(random, 4, 25)):
        members = random.choice(size, log_uniform(random, 2, 60), replace=False, p=popularity)
        linked = _both_ways(random.random((len(members),) * 2) < random.beta(2, 0.7))
        for relation in {random.integers(count), *np.flatnonzero(random.random(count) < habits)}:
            sure = _both_ways(random.random(linked.shape) < random.beta(4, 0.5))
            relations[relation][np.ix_(members, members)] |= linked & sure
    return iter(relations)


def _ratings(random: Generator) -> Iterator[Relation]:
    """People choose popular things that suit their taste, and rate each once. Both have tags."""
    size, grades = log_uniform(random, 200, 1200), log_uniform(random, 1, 5)
    role = random.choice(3, size, p=[0.45, 0.5, 0.05])
    fit = _affinity(random, size) * random.uniform(0.7, 2)
    odds = np.outer(_shares(random, size) * (role == 0), _shares(random, size) * (role == 1))
    chosen = _drawn(random, odds * np.exp(fit), size * log_uniform(random, 4, 30))
    liking = fit / 2 + random.normal(size=(size, 1)) + random.normal(size=size)
    liking += random.normal(size=fit.shape)
    bounds = np.quantile(liking, np.sort(random.random(grades - 1)))
    yield from (chosen & (np.searchsorted(bounds, liking) == grade) for grade in range(grades))
    for owners in random.integers(2, size=random.integers(4)):
        tags = (role == 2) & (random.random(size) < 0.4)
        races = np.where(tags, 2 * fit + random.gumbel(size=fit.shape), -np.inf)
        best = races >= np.sort(races)[:, [-random.integers(1, 3)]]
        yield best & tags & (role == owners)[:, None]


def _ontology(random: Generator) -> Iterator[Relation]:
    """A tree of classes. A relation holds between whole branches, and may imply a broader one."""
    size = log_uniform(random, 40, 300)
    below = np.eye(size, dtype=np.bool_)
    for child in range(1, size):
        below[child] |= below[int(child * random.random() ** 2)]
    yield below
    branches = below.sum(axis=0) * (below.sum(axis=0) <= size / 3)
    relations: list[Relation] = []
    for _ in range(log_uniform(random, 5, 45)):
        inherits = relations and random.random() < 0.3
        relation = relations[random.integers(len(relations))].copy() if inherits else below & False
        for _ in range(log_uniform(random, 1, 8)):
            heads, tails = below.T[random.choice(size, 2, p=branches / branches.sum())]
            relation |= heads[:, None] & tails
        relations.append(relation)
    yield from relations


def _events(random: Generator) -> Iterator[Relation]:
    """Actors who are close meet again and again, in relations that fall into a few moods."""
    size, count = log_uniform(random, 12, 500), log_uniform(random, 8, 70)
    activity, moods = _shares(random, size), random.integers(2, 6)
    closeness = _affinity(random, size) * random.uniform(0.5, 2)
    own = random.normal(size=(moods + 1, size, size)) * random.uniform(0.3, 1.5)
    own += own.transpose(0, 2, 1)
    facts = min(size * log_uniform(random, 8, 120), size**2 * count // 5)
    for share in _shares(random, count):
        habits = np.outer(*random.lognormal(0, random.uniform(0.2, 1.5), (2, size)) * activity)
        odds = habits * np.exp(closeness + own[-1] + own[random.integers(moods)])
        relation = _drawn(random, odds, min(facts * share, size**2 / 2))
        yield _both_ways(relation) if random.random() < 0.2 else relation


def _shares(random: Generator, count: int) -> Numbers:
    """Unequal shares that add up to 1."""
    weights = random.lognormal(0, random.uniform(0.5, 1.5), count)
    return np.asarray(weights / weights.sum())


def _affinity(random: Generator, size: int) -> Numbers:
    """A symmetric matrix of low rank, with the variance 1."""
    tastes = random.normal(size=(size, log_uniform(random, 2, 12)))
    return np.asarray(tastes @ tastes.T / np.sqrt(tastes.shape[1]))


def _drawn(random: Generator, odds: Numbers, count: float) -> Relation:
    """About that many pairs, drawn in proportion to their odds."""
    races = odds / random.exponential(size=odds.shape)
    return np.asarray(races > np.quantile(races, max(1 - count / races.size, 0)))


def _both_ways(relation: Relation) -> Relation:
    """The upper half, mirrored."""
    return np.triu(relation) | np.triu(relation).T
