"""Collaborative filtering over heads: what the entities that are like the source have."""

import numpy as np

from motif_theory.compiling import kernel
from motif_theory.lifting import PreparedGraph
from motif_theory.lifting.weights import SMOOTHING
from motif_theory.rows import Ints
from motif_theory.rules.index import (
    FactIndex,
    Tally,
    entity_facts,
    fact_index,
    facts_of,
    finish_query,
    fire_one,
    group_facts,
)
from motif_theory.rules.kind import ONE, Firings, RuleKind

_KEPT_VOTES = 2**23


class SimilarHeads(RuleKind, name="similar-heads"):
    """The rule with constants ``q(x,v) ← a(x,c)``, for each fact ``a(u,c)`` of the source u."""

    def prepare(self, graph: PreparedGraph) -> None:
        graph.derived(fact_index)

    def fire_all(self, graph: PreparedGraph, sources: Ints, queries: Ints) -> Firings:
        index = graph.derived(fact_index)
        # The votes of a group are the same for every source in it, so they are counted once.
        polls = np.zeros((len(index.relations), 4), np.uint32)
        _poll_peers(index, sources, queries, polls, tally := Tally.of(index, len(sources)))
        return tally.firings()


@kernel
def _poll_peers(
    index: FactIndex, sources: Ints, queries: Ints, polls: np.ndarray, tally: Tally
) -> None:
    """A group's row of ``polls`` has the round in which it was polled, its range of ``answers``
    and ``votes``, and its number of voters.
    """
    count = len(index.groups) - 1
    hits, is_own = np.zeros(count, np.uint32), np.zeros(count, np.uint8)
    room = 2 * count + min(_KEPT_VOTES, len(index.relations) * count)
    answers, votes = np.empty(room, np.uint32), np.empty(room, np.uint32)
    round_, used = 0, 0
    for item, source in enumerate(sources):
        query = queries[item]
        if item == 0 or query != queries[item - 1]:
            round_, used = round_ + 1, 0
        own_first, own_last = facts_of(index, source, query)
        is_own[index.tails[own_first:own_last]] = 1
        facts = entity_facts(index, source)
        for fact in range(facts[0], facts[1]):
            group = index.inverse_groups[fact]
            if polls[group, 0] != round_:
                if used + count >= len(answers):
                    round_, used = round_ + 1, 0
                start, voters = used, 0
                steps = group_facts(index, group)
                for step in range(steps[0], steps[1]):
                    peer = index.tails[step]
                    first, last = facts_of(index, peer, query)
                    voters += first < last
                    for vote in range(first, last):
                        answer = answers[used] = index.tails[vote]
                        used += hits[answer] == 0
                        hits[answer] += 1
                for place in range(start, used):
                    votes[place], hits[answers[place]] = hits[answers[place]], 0
                polls[group] = round_, start, used, voters
            others = np.int64(polls[group, 3]) - (own_first < own_last) + SMOOTHING
            size = np.uint64(tally.size[0])
            for place in range(polls[group, 1], polls[group, 2]):
                agreeing = np.int64(votes[place]) - is_own[answers[place]]
                # Dividing floats is faster, and as exact at these sizes.
                size = fire_one(tally, size, answers[place], np.int64(agreeing * ONE / others))
            tally.size[0] = size
        is_own[index.tails[own_first:own_last]] = 0
        finish_query(tally, item)
