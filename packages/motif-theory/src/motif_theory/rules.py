"""What the rules that a graph obeys say about a link ``q(u,v)``.

The rules are counted on the graph itself, with its inverses. There are four kinds:

- ``q(x,y) ← a(x,y)`` and ``q(x,z) ← a(x,y), b(y,z)``, the weighted ``para`` and ``triangle``;
- ``q(x,v) ← a(x,c)`` for a fact ``a(u,c)``: what entities that are like u have;
- ``q(u,y) ← b(y,c)`` for a fact ``b(v,c)``: what u's answers have in common.

Confidences are added as integers, so that no order of the facts changes a sum.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from motif_theory.compiling import helper, kernel
from motif_theory.errors import InputError
from motif_theory.graphs.graph import Graph
from motif_theory.lifting import Lift
from motif_theory.lifting.weights import SMOOTHING
from motif_theory.motifs.sets import motif_set
from motif_theory.rows import Ints, row_keys

KINDS = 4
RULE_MOTIFS = motif_set("para+triangle")
_ONE = 2**20
_LEAST = _ONE // 1024  # a less confident rule is ignored


class Evidence(NamedTuple):
    """A row for each query and entity for which a rule fires.

    ``confidences[row, kind]`` is the highest, and the sum over all the ways in which rules fire.
    """

    items: Ints
    entities: Ints
    confidences: NDArray[np.float32]

    def highest(self, query_count: int) -> NDArray[np.float32]:
        """For each query, the largest of each of those numbers over all entities."""
        highest = np.zeros((query_count, KINDS, 2), np.float32)
        firsts = np.flatnonzero(np.diff(self.items, prepend=-1))
        highest[self.items[firsts]] = np.maximum.reduceat(self.confidences, firsts)
        return highest


class Rules(NamedTuple):
    """The facts by head and relation, and the first two kinds of rule by q and a.

    A rule of the first kind has the ``second`` relation R, one past the last.
    """

    relation_count: int
    pointers: Ints
    relations: NDArray[np.int32]
    tails: NDArray[np.int32]
    keys: Ints
    seconds: Ints
    confidences: Ints

    @classmethod
    def of(cls, graph: Graph, weighted: Lift) -> Rules:
        """From a graph with inverses, and a weighted lift of it that has ``RULE_MOTIFS``."""
        count, found = len(graph.relations), {edges.motif: edges for edges in weighted.hyperedges}
        parts = []
        for motif in RULE_MOTIFS:
            edges = found.get(motif)
            if not (graph.has_inverses and edges is not None and edges.weights):
                raise InputError("Rules need inverses, and the weighted lift of para and triangle.")
            tuples, sure = (
                edges.tuples(),
                (edges.weights.confidences[:, -1] * _ONE).astype(np.int64),
            )
            seconds = tuples[:, 1] if motif.arity == 3 else np.full(len(tuples), count)
            rules = np.stack([tuples[:, -1] * count + tuples[:, 0], seconds, sure])
            parts.append(rules[:, sure >= _LEAST])
        rules = np.concatenate(parts, axis=1)
        rules = np.ascontiguousarray(rules[:, np.argsort(rules[0])])
        heads, relations, tails = graph.facts.T
        order = np.argsort(row_keys([heads, relations]))
        pointers = np.cumsum(np.bincount(heads + 1, minlength=len(graph.entities) + 1))
        return cls(
            count, pointers, *(x[order].astype(np.int32) for x in (relations, tails)), *rules
        )

    def evidence(self, sources: Ints, queries: Ints) -> Evidence:
        """For the queries ``queries[i](sources[i], ?)``, whose ids must be valid."""
        return Evidence(*_collect(self, np.array(sources, np.int64), np.array(queries, np.int64)))


@helper
def _span(keys: Any, start: int, stop: int, key: int) -> tuple[int, int]:
    """Where a sorted range has the key."""
    low, high = start, stop
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
    first, high = low, stop if low < stop and keys[low] == key else low
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if keys[middle] <= key else (low, middle)
    return first, low


@helper
def _facts(rules: Rules, head: int, relation: int) -> tuple[int, int]:
    start, stop = rules.pointers[head], rules.pointers[head + 1]
    span: tuple[int, int] = _span(rules.relations, start, stop, relation)
    return span


@helper
def _facts_back(rules: Rules, fact: int) -> tuple[int, int]:
    """The inverses of all facts with the relation and the tail of this one."""
    inverse = (rules.relations[fact] + rules.relation_count // 2) % rules.relation_count
    span: tuple[int, int] = _facts(rules, rules.tails[fact], inverse)
    return span


@helper
def _fire(found: Any, entity: int, kind: int, confidence: int) -> None:
    """``rows`` has each entity's place in ``members`` and ``sums``, from 1. Place 0 counts them."""
    rows, members, sums = found
    if confidence < _LEAST:
        return
    if rows[entity] == 0:
        members[0] += 1
        rows[entity], members[members[0]] = members[0], entity
    row = rows[entity]
    sums[row, kind, 0] = max(sums[row, kind, 0], confidence)
    sums[row, kind, 1] += confidence


@helper
def _follow_paths(rules: Rules, source: int, query: int, by_second: Ints, found: Any) -> None:
    fact = rules.pointers[source]
    while fact < rules.pointers[source + 1]:
        start, fact = _facts(rules, source, rules.relations[fact])
        key = query * rules.relation_count + rules.relations[start]
        first, last = _span(rules.keys, 0, len(rules.keys), key)
        for rule in range(first, last):
            by_second[rules.seconds[rule]] = rules.confidences[rule]
        for middle in rules.tails[start : fact if first < last else start]:
            _fire(found, middle, 0, by_second[-1])
            for onward in range(rules.pointers[middle], rules.pointers[middle + 1]):
                _fire(found, rules.tails[onward], 1, by_second[rules.relations[onward]])
        for rule in range(first, last):
            by_second[rules.seconds[rule]] = 0


@helper
def _count(tally: Any, size: int, key: int) -> int:
    """Count a key, list it if it is new, and return the length of the list."""
    hits, keys = tally
    keys[size] = key
    hits[key] += 1
    return size + int(hits[key] == 1)


@helper
def _ask_the_like(rules: Rules, source: int, query: int, tally: Any, found: Any) -> None:
    hits, answers = tally
    for fact in range(rules.pointers[source], rules.pointers[source + 1]):
        size, voters = 0, 0
        start, stop = _facts_back(rules, fact)
        for peer in rules.tails[start:stop]:
            if peer != source:
                first, last = _facts(rules, peer, query)
                voters += first < last
                for answer in rules.tails[first:last]:
                    size = _count(tally, size, answer)
        for answer in answers[:size]:
            _fire(found, answer, 2, hits[answer] * _ONE // (voters + SMOOTHING))
            hits[answer] = 0


@helper
def _extend_answers(rules: Rules, source: int, query: int, tally: Any, found: Any) -> None:
    hits, groups = tally
    size, (first, last) = 0, _facts(rules, source, query)
    for answer in rules.tails[first:last]:
        for fact in range(rules.pointers[answer], rules.pointers[answer + 1]):
            size = _count(tally, size, _facts_back(rules, fact)[0])
    for start in groups[:size]:
        head = _span(rules.pointers, 0, len(rules.pointers), start)[1] - 1
        _, stop = _facts(rules, head, rules.relations[start])
        confidence = hits[start] * _ONE // (stop - start + SMOOTHING)
        if confidence >= _LEAST and hits[start] < stop - start:
            for entity in rules.tails[start:stop]:
                _fire(found, entity, 3, confidence)
        hits[start] = 0


@kernel
def _collect(rules: Rules, sources: Ints, queries: Ints) -> tuple[Ints, Ints, NDArray[np.float32]]:
    count = len(rules.pointers) - 1
    rows, members = np.zeros(count, np.int32), np.zeros(count + 1, np.int32)
    sums, by_second = (
        np.zeros((count + 1, KINDS, 2), np.int64),
        np.zeros(rules.relation_count + 1, np.int64),
    )
    most = max(count, len(rules.tails)) + 1
    tally, found = (np.zeros(most, np.int32), np.empty(most, np.int64)), (rows, members, sums)
    room, size = len(sources) * count, 0  # pages that stay untouched cost no memory
    items, entities = np.empty(room, np.int64), np.empty(room, np.int64)
    confidences = np.empty((room, KINDS, 2), np.float32)
    for item in range(len(sources)):
        _follow_paths(rules, sources[item], queries[item], by_second, found)
        _ask_the_like(rules, sources[item], queries[item], tally, found)
        _extend_answers(rules, sources[item], queries[item], tally, found)
        for row in range(1, members[0] + 1):
            items[size], entities[size], rows[members[row]] = item, members[row], 0
            for kind in range(KINDS):
                for how in range(2):
                    confidences[size, kind, how] = sums[row, kind, how] / _ONE
                    sums[row, kind, how] = 0
            size += 1
        members[0] = 0
    return items[:size], entities[:size], confidences[:size]
