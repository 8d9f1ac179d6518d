"""Collaborative filtering over tails: what the source's known answers have in common."""

import numpy as np

from motif_theory.compiling import kernel
from motif_theory.lifting import PreparedGraph
from motif_theory.lifting.weights import SMOOTHING
from motif_theory.rows import Ints
from motif_theory.rules.index import (
    FactIndex,
    Ids,
    Tally,
    entity_facts,
    fact_index,
    facts_of,
    finish_query,
    fire,
    group_facts,
)
from motif_theory.rules.kind import ONE, Firings, RuleKind


class SimilarTails(RuleKind, name="similar-tails"):
    """The rule with constants ``q(u,y) ← b(y,c)``, for each fact ``b(v,c)`` of a candidate v."""

    def prepare(self, graph: PreparedGraph) -> None:
        graph.derived(fact_index)

    def fire_all(self, graph: PreparedGraph, sources: Ints, queries: Ints) -> Firings:
        index = graph.derived(fact_index)
        hits = np.zeros(len(index.relations), np.uint32)
        _extend_answers(index, sources, queries, hits, tally := Tally.of(index, len(sources)))
        return tally.firings()


@kernel
def _extend_answers(
    index: FactIndex, sources: Ints, queries: Ints, hits: Ids, tally: Tally
) -> None:
    """``hits`` counts the source's answers in each group."""
    groups = np.empty(len(hits) + 1, np.uint32)
    for item, source in enumerate(sources):
        size, (first, last) = 0, facts_of(index, source, queries[item])
        for answer in index.tails[first:last]:
            facts = entity_facts(index, answer)
            for fact in range(facts[0], facts[1]):
                group = index.inverse_groups[fact]
                groups[size] = group
                size += hits[group] == 0
                hits[group] += 1
        for group in groups[:size]:
            start, stop = group_facts(index, group)
            members = np.int64(stop - start)
            if hits[group] < members:
                confidence = np.int64(hits[group]) * ONE // (members + SMOOTHING)
                fire(tally, index.tails, (start, stop), confidence)
            hits[group] = 0
        finish_query(tally, item)
