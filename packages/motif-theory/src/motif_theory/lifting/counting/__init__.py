"""The capped weighted lift of the pretrained model's motifs, on a graph with inverses.

Kernels made for two-fact paths, parallel facts and triangles give the weights that the general join
gives. Where those would take too much time or memory, ``hubs`` are split first.
"""

from bisect import bisect_left
from collections.abc import Callable
from functools import cache

import numpy as np

from motif_theory.graphs.graph import Graph
from motif_theory.lifting.counting.hubs import Facts, Hubs
from motif_theory.lifting.counting.pairs import (
    PairCounts,
    count_parallels,
    count_paths,
    path_support,
)
from motif_theory.lifting.counting.triangles import count_triangles
from motif_theory.lifting.weights import SMOOTHING, Weights
from motif_theory.rows import Ints

MOST_PAIRS = 120_000  # and more for more relations and facts
MOST_TRIANGLE_TUPLES = 6_000_000
MOST_STEPS = 1_000_000_000  # and more for more facts
_ALL_PAIRS = 2**20  # a graph with no more pairs of relations than this may have them all


def most_pairs(graph: Graph) -> int:
    """The cap on the hyperedges of ``h2h``, of ``para``, and on the corners of triangles."""
    count = len(graph.relations)
    if count**2 <= _ALL_PAIRS:
        return count**2
    return MOST_PAIRS + 3 * count + min(len(graph) // 4, 1_000_000)


class CappedCounts:
    """Has a method for each motif, which gives its tuples, in no order, and their weights."""

    def __init__(self, graph: Graph) -> None:
        self._hubs = Hubs(graph)
        self._sizes = np.bincount(graph.facts[:, 1], minlength=len(graph.relations))
        self._caps = most_pairs(graph), MOST_STEPS + 50 * len(graph)

    def h2h(self) -> tuple[Ints, Weights]:
        return self._weights(self._least_split(lambda facts: count_paths(facts, *self._caps)))

    def para(self) -> tuple[Ints, Weights]:
        return self._weights(self._least_split(lambda facts: count_parallels(facts, *self._caps)))

    def triangle(self) -> tuple[Ints, Weights]:
        return self._least_split(self._triangles)

    def _triangles(self, facts: Facts) -> tuple[Ints, Weights] | None:
        if not (found := count_triangles(facts, MOST_TRIANGLE_TUPLES, self._caps[1])):
            return None
        (a, b, c), inverse, count = found[0].T, facts.inverse, facts.relation_count
        # Without each of its facts in turn, a triangle is a path from one of its corners.
        corners = [inverse(b) * count + inverse(c), a * count + c, inverse(a) * count + b]
        bodies = path_support(facts, np.column_stack(corners).ravel(), *self._caps)
        if bodies is None:
            return None
        support = found[1].astype(np.float64)
        return found[0], Weights(support, support[:, None] / (bodies.reshape(-1, 3) + SMOOTHING))

    def _least_split[Result](self, count: Callable[[Facts], Result | None]) -> Result:
        """The counts at the first level of splitting that is within the caps."""
        at_level = cache(lambda level: count(self._hubs.split(level)))
        if (result := at_level(0)) is None:
            levels = range(self._hubs.last_level)
            result = at_level(bisect_left(levels, True, 1, key=lambda k: at_level(k) is not None))
        assert result is not None  # the last level leaves nothing to cap
        return result

    def _weights(self, pairs: PairCounts) -> tuple[Ints, Weights]:
        tuples = np.column_stack(np.divmod(pairs.keys, max(len(self._sizes), 1)))
        confidences = pairs.counts[:, 1:] / (self._sizes[tuples[:, ::-1]] + SMOOTHING)
        return tuples, Weights(pairs.counts[:, 0].astype(np.float64), confidences)
