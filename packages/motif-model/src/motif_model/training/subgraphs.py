"""Small graphs cut from a large one, of many sizes and densities. A step on one is far cheaper."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from motif_theory import Graph, PreparedGraph
from motif_theory.rows import Ints

_SIZE_RANGE = 20  # of the numbers of entities, from the least to the most
_ASKED_SHARE = 0.15


class Subgraph(NamedTuple):
    """A graph, those of its facts that are fair to ask for, and all true facts among its names."""

    graph: Graph
    askable: Ints
    known: Ints


def sample_subgraph(
    graph: Graph,
    most_entities: int,
    random: np.random.Generator,
    wanted: NDArray[np.bool_] | None = None,
) -> Subgraph:
    """Grow a snowball of entities along some or all relations, and thin out the facts among them.

    The facts to ask for are set aside first. A fact that the snowball grew along is often the only
    way to its tail, and a model would learn from such facts that answers are never near.

    Args:
        graph: The whole graph.
        most_entities: The largest size to draw.
        random: Decides everything.
        wanted: For each relation, whether to ask for its facts. By default, for all.

    Returns:
        A subgraph with at least one fact to ask for.
    """

    def log_uniform(low: float, high: float) -> int:
        return max(1, round(np.exp(random.uniform(np.log(low), np.log(high)))))

    heads, relations, tails = graph.facts.T
    share = 1.0 if random.random() < 0.5 else random.uniform(0.2, 1)
    allowed = random.random(len(graph.relations)) < share
    allowed[relations[random.integers(len(graph))]] = True
    if wanted is not None:
        allowed |= wanted
    usable = allowed[relations]
    of_interest = usable if wanted is None else wanted[relations]
    seeds = np.flatnonzero(of_interest)
    aside = of_interest & (random.random(len(graph)) < _ASKED_SHARE)
    size, fan_out = log_uniform(most_entities / _SIZE_RANGE, most_entities), log_uniform(4, 50)
    count = log_uniform(most_entities / 3, 4 * most_entities)
    inside = _snowball(graph, usable & ~aside, seeds, size, count, fan_out, random)
    rows = np.flatnonzero(usable & inside[heads] & inside[tails])
    count = min(count, math.ceil(len(rows) * random.uniform(0.6, 1)))
    kept = random.choice(rows, count, replace=False)
    placed = np.zeros(len(graph.entities), np.bool_)
    placed[graph.facts[kept[~aside[kept]], ::2]] = True
    askable = kept[aside[kept] & placed[heads[kept]] & placed[tails[kept]]]
    if not len(askable):  # a tree, or a tiny graph
        askable = rows[of_interest[rows]]
    return _renumbered(graph, np.union1d(kept[~aside[kept]], askable), askable, rows)


def _renumbered(graph: Graph, kept: Ints, askable: Ints, known: Ints) -> Subgraph:
    """From rows of the graph's facts. The subgraph has only the names that its facts use."""
    entities, relations = np.unique(graph.facts[kept, ::2]), np.unique(graph.facts[kept, 1])
    of_entity, of_relation = np.full(len(graph.entities), -1), np.full(len(graph.relations), -1)
    of_entity[entities], of_relation[relations] = range(len(entities)), range(len(relations))

    def ids(rows: Ints) -> Ints:
        heads, middles, tails = graph.facts[rows].T
        facts = np.column_stack([of_entity[heads], of_relation[middles], of_entity[tails]])
        return facts[(facts >= 0).all(axis=1)]

    subgraph = Graph(
        [graph.entities[i] for i in entities.tolist()],
        [graph.relations[i] for i in relations.tolist()],
        ids(kept),
    ).with_features(
        None if graph.entity_features is None else graph.entity_features[entities],
        None if graph.relation_features is None else graph.relation_features[relations],
    )
    return Subgraph(subgraph, ids(askable), ids(known))


def _snowball(
    graph: Graph,
    walkable: NDArray[np.bool_],
    seeds: Ints,
    size: int,
    enough_facts: int,
    fan_out: int,
    random: np.random.Generator,
) -> NDArray[np.bool_]:
    """Each new entity tries ``fan_out`` of its facts. One of the ``seeds`` starts it, and another
    one whenever it stops with too few facts.
    """
    pointers, rows, others = PreparedGraph(graph, inverses=False).derived(_by_entity)
    inside, frontier = np.zeros(len(graph.entities), np.bool_), np.empty(0, np.int64)
    for _ in range(size):
        if not len(frontier):
            if np.diff(pointers)[inside].sum() >= 2 * enough_facts:
                break
            frontier = graph.facts[random.choice(seeds), ::2]
        inside[frontier] = True
        if (room := min(size, len(inside)) - int(inside.sum())) <= 0:
            break
        starts, stops = pointers[frontier, None], pointers[frontier + 1, None]
        tried = random.integers(starts, stops, (len(frontier), fan_out)).ravel()
        reached = np.unique(others[tried[walkable[rows[tried]] & ~inside[others[tried]]]])
        frontier = random.permutation(reached)[:room]
    return inside


def _by_entity(prepared: PreparedGraph) -> tuple[Ints, Ints, Ints]:
    """Where each entity's list starts, and in the lists the row of a fact and its other entity."""
    graph = prepared.graph
    facts = graph.both_ways(graph.facts)
    pointers = np.cumsum(np.bincount(facts[:, 0] + 1, minlength=len(graph.entities) + 1))
    order = np.argsort(facts[:, 0], kind="stable")
    return pointers, order % len(graph), facts[order, 2]
