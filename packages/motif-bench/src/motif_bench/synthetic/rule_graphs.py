"""Generated graphs for pretraining: random base relations, and others that follow noisy rules."""

import numpy as np

from motif_bench.synthetic.worlds import Relation, log_uniform, side_by_side
from motif_theory import Graph

_MOST_FACTS_OF_A_RELATION = 4000


def rule_graphs(count: int, seed: int) -> Graph:
    """That many worlds, as one graph."""
    return side_by_side(lambda random: _World(random).observed(), count, seed)


class _World:
    """Entities with a type, a community, a popularity and a few hidden traits."""

    def __init__(self, random: np.random.Generator) -> None:
        self.random = random
        self.size = size = log_uniform(random, 40, 700)
        self.types = random.integers(random.integers(1, 5), size=size)
        self.communities = random.integers(max(2, size // log_uniform(random, 4, 40)), size=size)
        self.popularity = random.lognormal(0, random.uniform(0.1, 1.5), size)
        self.traits = random.random((3, size)) < 0.5

    def observed(self) -> list[Relation]:
        """Most of the relations, each with some facts missing and some that follow no rule."""
        random = self.random
        relations = [self._base() for _ in range(random.integers(2, 9))]
        for _ in range(log_uniform(random, 4, 60)):
            if 10 <= (derived := self._derived(relations)).sum() <= _MOST_FACTS_OF_A_RELATION:
                relations.append(derived)
        kept, noise = random.uniform(0.4, 1), random.uniform(0, 0.6) ** 2
        observed = []
        for relation in (r for r in relations if r.any() and random.random() < 0.85):
            heads, tails = np.nonzero(relation)
            seen = random.random(len(heads)) < random.uniform(kept, 1)
            tails = np.where(random.random(len(tails)) < noise, random.permutation(tails), tails)
            observed.append(np.zeros_like(relation))
            observed[-1][heads[seen], tails[seen]] = True
        return observed

    def _base(self) -> Relation:
        random, size = self.random, self.size
        heads, tails = (self.types == random.choice(self.types) for _ in range(2))
        together = self.communities[:, None] == self.communities
        groups = int(self.communities.max()) + 1
        kind = random.choice(["attribute", "local", "tree", "pairs", "blocks"])
        if kind == "blocks":
            blocks = random.random((groups, groups)) < random.uniform(0.3, 2) / groups
            return np.asarray(blocks[self.communities][:, self.communities] & heads[:, None])
        odds = (together + random.uniform(0, 0.3) / groups) * self.popularity * tails
        answers = 1
        if kind == "attribute":  # each community has its favourites among a few values
            values = random.permutation(size) < log_uniform(random, 3, size / 3)
            odds = random.gamma(0.15, size=(groups, size))[self.communities] * values
            answers = log_uniform(random, 1, 3)
        elif kind == "local":
            answers = log_uniform(random, 1, 5)
        elif kind == "tree":
            odds = np.tril(together * self.popularity, -1)
            heads = np.ones(size, np.bool_)
        np.fill_diagonal(odds, 0)
        races = odds / random.exponential(size=odds.shape)
        relation: Relation = (races >= np.sort(races)[:, [-answers]]) & (races > 0) & heads[:, None]
        return relation & (relation.cumsum(axis=0) == 1) if kind == "pairs" else relation

    def _derived(self, known: list[Relation]) -> Relation:
        random = self.random

        def step() -> Relation:
            relation = known[random.integers(len(known))]
            return relation.T if random.random() < 0.5 else relation

        def path() -> Relation:
            relation = step()
            for _ in range(random.choice(3, p=[0.25, 0.6, 0.15])):
                relation = relation.astype(np.float32) @ step().astype(np.float32) > 0
            return relation

        relation = path()
        if random.random() < 0.3:
            relation = relation | path() if random.random() < 0.7 else relation & path()
        if random.random() < 0.2:
            relation = relation | relation.T
        if random.random() < 0.35:
            relation = relation & (self.traits[random.integers(3)] ^ (random.random() < 0.5))
        return relation & ~np.eye(self.size, dtype=np.bool_)
