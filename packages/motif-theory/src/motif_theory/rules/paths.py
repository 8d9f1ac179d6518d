"""Rules whose body is a path of one or two facts. Their confidences come from the weighted lift."""

from typing import NamedTuple

import numpy as np

from motif_theory.compiling import kernel
from motif_theory.lifting import PreparedGraph
from motif_theory.rows import Ints, sorting_order
from motif_theory.rules.index import (
    FactIndex,
    Tally,
    fact_index,
    finish_query,
    fire,
    first_at_least,
    group_facts,
)
from motif_theory.rules.kind import LEAST, ONE, Firings, RuleKind


class _Rules(NamedTuple):
    """Sorted by ``q * relation_count + a``. ``seconds`` has the relation b, if there is one."""

    relation_count: int
    keys: Ints
    seconds: Ints
    confidences: Ints


class _PathRules(RuleKind):
    def prepare(self, graph: PreparedGraph) -> None:
        self._tables(graph)

    def fire_all(self, graph: PreparedGraph, sources: Ints, queries: Ints) -> Firings:
        index, rules = self._tables(graph)
        _follow_paths(index, rules, sources, queries, tally := Tally.of(index, len(sources)))
        return tally.firings()

    def _tables(self, graph: PreparedGraph) -> tuple[FactIndex, _Rules]:
        return graph.derived(fact_index), graph.counted.derived(_confident_rules, self.motifs)


class Implication(_PathRules, name="implication"):
    """``q(x,y) ← a(x,y)``."""

    motifs = "para"


class Path(_PathRules, name="path"):
    """``q(x,z) ← a(x,y), b(y,z)``."""

    motifs = "triangle"


def _confident_rules(graph: PreparedGraph, motif: str) -> _Rules:
    (edges,) = graph.lift(motif, weighted=True).hyperedges
    assert edges.weights
    confidences = (edges.weights.confidences[:, -1] * ONE).astype(np.int64)
    kept, count = confidences >= LEAST, len(graph.graph.relations)
    tuples = edges.tuples()[kept]
    keys = tuples[:, -1] * count + tuples[:, 0]
    order = sorting_order(keys)
    return _Rules(count, keys[order], tuples[order, 1:-1].ravel(), confidences[kept][order])


@kernel
def _follow_paths(
    index: FactIndex, rules: _Rules, sources: Ints, queries: Ints, tally: Tally
) -> None:
    by_second = np.zeros(rules.relation_count, np.int64)
    for item, source in enumerate(sources):
        for group in range(index.groups[source], index.groups[source + 1]):
            key = queries[item] * rules.relation_count + index.relations[group]
            first = first_at_least(rules.keys, 0, len(rules.keys), key)
            last = first_at_least(rules.keys, first, len(rules.keys), key + 1)
            if first == last:
                continue
            if not len(rules.seconds):
                fire(tally, index.tails, group_facts(index, group), rules.confidences[first])
                continue
            for rule in range(first, last):
                by_second[rules.seconds[rule]] = rules.confidences[rule]
            steps = group_facts(index, group)
            for step in range(steps[0], steps[1]):
                middle = index.tails[step]
                for onward in range(index.groups[middle], index.groups[middle + 1]):
                    fire(
                        tally,
                        index.tails,
                        group_facts(index, onward),
                        by_second[index.relations[onward]],
                    )
            for rule in range(first, last):
                by_second[rules.seconds[rule]] = 0
        finish_query(tally, item)
