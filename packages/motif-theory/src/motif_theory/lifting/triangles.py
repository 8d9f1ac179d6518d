"""Which facts stand on a triangle. In a large sparse graph few do, and a join skips the rest."""

import numpy as np
from numpy.typing import NDArray

from motif_theory.compiling import kernel
from motif_theory.rows import Ints


def on_triangles(facts: Ints, entity_count: int) -> NDArray[np.bool_]:
    """Also true at an entity with a self-loop, where a triangle can fold."""
    heads, tails = facts[:, 0], facts[:, 2]
    rank = np.empty(entity_count, np.int64)
    degrees = np.bincount(heads, minlength=entity_count) + np.bincount(
        tails, minlength=entity_count
    )
    rank[np.argsort(degrees)] = np.arange(entity_count)
    # Each pair points to its end of higher degree, so that no entity has many.
    keys = np.minimum(rank[heads], rank[tails]) * entity_count + np.maximum(
        rank[heads], rank[tails]
    )
    pairs, pair_of_fact = np.unique(keys, return_inverse=True)
    pointers = np.searchsorted(pairs, np.arange(entity_count + 1) * entity_count)
    closed: NDArray[np.bool_] = _closed_pairs(pointers, (pairs % entity_count).astype(np.int32))
    looped = np.zeros(entity_count, np.bool_)
    looped[heads[heads == tails]] = True
    return closed[pair_of_fact] | looped[heads] | looped[tails]


@kernel
def _closed_pairs(pointers: Ints, higher: NDArray[np.int32]) -> NDArray[np.bool_]:
    closed, pair_to = np.zeros(len(higher), np.bool_), np.full(len(pointers), -1, np.int64)
    for lowest in range(len(pointers) - 1):
        start, stop = pointers[lowest], pointers[lowest + 1]
        for pair in range(start, stop):
            pair_to[higher[pair]] = pair
        for pair in range(start, stop):
            for onward in range(pointers[higher[pair]], pointers[higher[pair] + 1]):
                if pair_to[higher[onward]] >= start:
                    closed[pair] = closed[onward] = closed[pair_to[higher[onward]]] = True
    return closed
