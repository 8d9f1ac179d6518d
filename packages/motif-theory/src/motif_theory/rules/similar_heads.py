"""Collaborative filtering over heads: what the entities that are like the source have."""

from typing import NamedTuple, Self

import numpy as np

from motif_theory.compiling import helper, kernel
from motif_theory.key_table import KeyTable, clear, number_of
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
    fire_one,
    group_facts,
)
from motif_theory.rules.kind import ONE, Firings, RuleKind

_KEPT_VOTES = 2**23
_MOST_COMPARED = 16  # larger groups rarely have the same members


class SimilarHeads(RuleKind, name="similar-heads"):
    """The rule with constants ``q(x,v) ← a(x,c)``, for each fact ``a(u,c)`` of the source u."""

    def prepare(self, graph: PreparedGraph) -> None:
        graph.derived(fact_index)

    def fire_all(self, graph: PreparedGraph, sources: Ints, queries: Ints) -> Firings:
        index = graph.derived(fact_index)
        # The votes of a group are the same for every source in it, so they are counted once.
        polls = np.zeros((len(index.relations), 4), np.uint32)
        tally = Tally.of(index, len(sources))
        _poll_peers(index, sources, queries, _Memberships.of(index, sources), polls, tally)
        return tally.firings()


class _Memberships(NamedTuple):
    """The groups that have a source among their tails, in a trie of those tails.

    ``times[node]`` of them have the same tails as ``groups[node]``, and so vote alike. The
    instances of a class often do: most of them have the same few other classes.
    """

    trie: KeyTable
    groups: Ids
    times: Ints

    @classmethod
    def of(cls, index: FactIndex, sources: Ints) -> Self:
        degrees = index.starts[index.groups[sources + 1]] - index.starts[index.groups[sources]]
        nodes = min(_MOST_COMPARED * int(degrees.max(initial=0)), len(index.tails))
        return cls(KeyTable.of(2**63, nodes), np.empty(nodes, np.uint32), np.zeros(nodes, np.int64))


@kernel
def _poll_peers(
    index: FactIndex,
    sources: Ints,
    queries: Ints,
    memberships: _Memberships,
    polls: np.ndarray,
    tally: Tally,
) -> None:
    """A group's row of ``polls`` has the round in which it was polled, its range of ``answers``
    and ``votes``, and its number of voters.

    A poll that is kept for other sources has this source's votes too. A hub would spend most of its
    time on those, so its polls lack them and are not kept.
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
        own = facts_of(index, source, query)
        own_count = int(np.int64(own[1] - own[0]))
        is_own[index.tails[own[0] : own[1]]] = 1
        for node in range(_list_groups(index, source, memberships)):
            times, memberships.times[node] = memberships.times[node], 0
            if times == 0:
                continue
            group, is_kept = memberships.groups[node], True
            if polls[group, 0] != round_:
                if used + count >= len(answers):
                    round_, used = round_ + 1, 0
                stop, voters, work = used, 0, 0
                steps = group_facts(index, group)
                for step in range(steps[0], steps[1]):
                    if index.tails[step] != source:
                        theirs = facts_of(index, index.tails[step], query)
                        voters += theirs[0] < theirs[1]
                        work += 1 + int(np.int64(theirs[1] - theirs[0]))
                        stop = _vote(index, theirs, hits, answers, stop)
                is_kept = own_count <= work
                if is_kept:
                    voters += own_count > 0
                    stop = _vote(index, own, hits, answers, stop)
                for place in range(used, stop):
                    votes[place], hits[answers[place]] = hits[answers[place]], 0
                polls[group] = round_ * is_kept, used, stop, voters
                used = stop if is_kept else used
            others = np.int64(polls[group, 3]) - (is_kept & (own_count > 0)) + SMOOTHING
            size = np.uint64(tally.size[0])
            for place in range(polls[group, 1], polls[group, 2]):
                agreeing = np.int64(votes[place]) - (is_kept & is_own[answers[place]])
                # Dividing floats is faster, and as exact at these sizes.
                confidence = np.int64(agreeing * ONE / others)
                size = fire_one(tally, size, answers[place], confidence, times)
            tally.size[0] = size
        is_own[index.tails[own[0] : own[1]]] = 0
        finish_query(tally, item)


@helper
def _list_groups(index: FactIndex, source: int, memberships: _Memberships) -> int:
    """Fill in the source's groups. Returns the number of nodes."""
    trie, count = memberships.trie, len(index.groups) - 1
    clear(trie)
    facts = entity_facts(index, source)
    for fact in range(facts[0], facts[1]):
        group = index.inverse_groups[fact]
        first, last = group_facts(index, group)
        node = np.int64(-1)
        if last - first > _MOST_COMPARED:
            node = np.int64(number_of(trie, -1 - np.int64(group)))
        else:
            for step in range(first, last):
                node = np.int64(number_of(trie, (node + 1) * count + index.tails[step]))
        memberships.groups[node] = group
        memberships.times[node] += 1
    return int(trie.size[0])


@helper
def _vote(index: FactIndex, facts: tuple[int, int], hits: Ids, answers: Ids, stop: int) -> int:
    """Count the tails of some facts, and list the new ones from ``stop`` on. Returns the end."""
    for fact in range(facts[0], facts[1]):
        answer = answers[stop] = index.tails[fact]
        stop += hits[answer] == 0
        hits[answer] += 1
    return stop
