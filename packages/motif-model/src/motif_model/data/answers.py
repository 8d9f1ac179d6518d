"""How many answers a query has in a graph, and how many its relation usually takes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from motif_theory import Graph, PreparedGraph
from motif_theory.rows import Ints, run_starts

_FEW, _RARELY = 5, 1 / 8


class AnswerCounts(NamedTuple):
    """Of the queries with an answer, inverse ones too, as ``relation * entities + source``.

    ``by_size`` is sorted, and has ``relation * radix + answers`` for each of them.
    """

    queries: Ints
    answers: Ints
    by_size: Ints
    radix: int
    degrees: Ints

    @staticmethod
    def of(graph: Graph) -> AnswerCounts:
        return PreparedGraph(graph).derived(_count)

    def look_up(self, queries: Ints) -> tuple[Ints, NDArray[np.float64]]:
        """For each (source, relation) its number of answers, and the share of the relation's
        sources with at least that many that have more.
        """
        sources, relations, count = queries[:, 0], queries[:, 1], len(self.degrees)
        keys = relations * count + sources
        places = np.searchsorted(self.queries[:-1], keys)
        had = np.where(self.queries[places] == keys, self.answers[places], 0)
        end = np.searchsorted(self.by_size, (relations + 1) * self.radix)
        as_many, more = (
            end - np.searchsorted(self.by_size, relations * self.radix + had + i) for i in (0, 1)
        )
        return had, (more + 0.5) / (np.where(had, as_many, count) + 1)

    def are_full(self, queries: Ints) -> NDArray[np.bool_]:
        """Which queries have a few answers, and as many as their relation usually takes."""
        had, further = self.look_up(queries)
        return (had > 0) & (had <= _FEW) & (further <= _RARELY)


def _count(prepared: PreparedGraph) -> AnswerCounts:
    heads, relations, _ = prepared.graph.facts.T
    count = len(prepared.graph.entities)
    keys = np.sort(relations * count + heads)
    starts = run_starts(keys)
    queries, answers = keys[starts[:-1]], np.diff(starts)
    by_size = np.sort(queries // max(count, 1) * (count + 2) + answers)
    degrees = np.bincount(heads, minlength=count)
    return AnswerCounts(np.append(queries, -1), np.append(answers, 0), by_size, count + 2, degrees)
