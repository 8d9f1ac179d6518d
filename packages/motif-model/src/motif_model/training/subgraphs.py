"""Small graphs cut from a large one, of many sizes and densities. A step on one is far cheaper."""

import numpy as np

from motif_theory import Graph, PreparedGraph
from motif_theory.rows import Ints

_SIZE_RANGE = 20  # of the numbers of entities, from the least to the most


def sample_subgraph(graph: Graph, most_entities: int, random: np.random.Generator) -> Graph:
    """Grow a snowball of entities along some or all relations, and thin out the facts among them.

    The result has at least one fact, and only the names that its facts use.
    """

    def log_uniform(low: float, high: float) -> int:
        return max(1, round(np.exp(random.uniform(np.log(low), np.log(high)))))

    share = 1.0 if random.random() < 0.5 else random.uniform(0.2, 1)
    allowed = random.random(len(graph.relations)) < share
    allowed[graph.facts[random.integers(len(graph)), 1]] = True
    size, fan_out = log_uniform(most_entities / _SIZE_RANGE, most_entities), log_uniform(4, 50)
    usable = np.flatnonzero(allowed[graph.facts[:, 1]])
    inside = _snowball(graph, np.tile(allowed, 2), usable, size, fan_out, random)
    facts = graph.facts[usable[inside[graph.facts[usable, 0]] & inside[graph.facts[usable, 2]]]]
    wanted = min(
        log_uniform(most_entities / 3, 4 * most_entities), len(facts) * random.uniform(0.6, 1)
    )
    facts = facts[random.choice(len(facts), int(np.ceil(wanted)), replace=False)]
    entities, ends = np.unique(facts[:, ::2], return_inverse=True)
    relations, middles = np.unique(facts[:, 1], return_inverse=True)
    return Graph(
        [graph.entities[i] for i in entities.tolist()],
        [graph.relations[i] for i in relations.tolist()],
        np.column_stack([ends[:, 0], middles, ends[:, 1]]),
    ).with_features(
        None if graph.entity_features is None else graph.entity_features[entities],
        None if graph.relation_features is None else graph.relation_features[relations],
    )


def _snowball(
    graph: Graph,
    allowed: np.ndarray,
    usable: Ints,
    size: int,
    fan_out: int,
    random: np.random.Generator,
) -> np.ndarray:
    """Each new entity tries ``fan_out`` of its facts. Random facts seed it, and reseed it."""
    pointers, facts = PreparedGraph(graph, inverses=False).derived(_by_head)
    inside, frontier = np.zeros(len(graph.entities), np.bool_), np.empty(0, np.int64)
    for _ in range(size):
        if not len(frontier):
            frontier = graph.facts[random.choice(usable, random.integers(1, 4)), ::2].ravel()
        inside[frontier] = True
        if (room := size - int(inside.sum())) <= 0:
            break
        starts, stops = pointers[frontier, None], pointers[frontier + 1, None]
        tried = facts[random.integers(starts, stops, (len(frontier), fan_out)).ravel()]
        reached = np.unique(tried[allowed[tried[:, 1]] & ~inside[tried[:, 2]], 2])
        frontier = random.permutation(reached)[:room]
    return inside


def _by_head(prepared: PreparedGraph) -> tuple[Ints, Ints]:
    graph = prepared.graph
    facts = graph.both_ways(graph.facts)
    pointers = np.cumsum(np.bincount(facts[:, 0] + 1, minlength=len(graph.entities) + 1))
    return pointers, facts[np.argsort(facts[:, 0], kind="stable")]
