"""What the generators of pretraining graphs share. A *world* is one small generated graph."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from motif_theory import Graph

Relation = NDArray[np.bool_]  # a matrix of heads by tails


def side_by_side(
    world: Callable[[np.random.Generator], Iterable[Relation]], count: int, seed: int
) -> Graph:
    """That many worlds as one graph. No two share an entity or a relation."""
    parts, entities, relations = [], 0, 0
    for number in range(count):
        size = 0
        for matrix in world(np.random.default_rng([seed, number])):
            heads, tails = np.nonzero(matrix)
            ids = np.full(len(heads), relations)
            parts.append(np.column_stack([entities + heads, ids, entities + tails]))
            size, relations = len(matrix), relations + 1
        entities += size
    names = (f"e{i}" for i in range(entities)), (f"r{i}" for i in range(relations))
    return Graph(*names, np.concatenate(parts))


def log_uniform(random: np.random.Generator, low: float, high: float) -> int:
    return int(np.exp(random.uniform(np.log(low), np.log(high + 1))))
