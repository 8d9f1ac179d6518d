"""A graph with more facts or fewer, as if it had been read that way."""

from collections.abc import Sequence

import numpy as np

from motif_theory import Graph, InputError
from motif_theory.graphs.graph import Triple
from motif_theory.rows import Ints, by_first_appearance, rows_among


def with_facts(graph: Graph, triples: Sequence[Triple]) -> Graph:
    """New names join the graph. Facts that it has already change nothing."""
    named = graph.with_names_of(triples)
    facts = named.ids(triples)
    facts = facts[~rows_among(facts, graph.facts)]
    if not len(facts):
        return graph
    larger = Graph(named.entities, named.relations, np.vstack([graph.facts, facts]), graph.nodes)
    return larger.with_features(graph.entity_features, graph.relation_features)


def without_facts(graph: Graph, triples: Sequence[Triple]) -> Graph:
    """A name goes with its last fact."""
    facts = graph.ids(triples)
    if not (known := rows_among(facts, graph.facts)).all():
        raise InputError(f"The graph has no fact [{' | '.join(triples[int(known.argmin())])}].")
    rest = graph.without(facts).facts.copy()
    entities = _renumber(rest[:, ::2], facts[:, ::2], len(graph.entities))
    relations = _renumber(rest[:, 1:2], facts[:, 1], len(graph.relations))
    features = (
        None if table is None else table[kept]
        for table, kept in ((graph.entity_features, entities), (graph.relation_features, relations))
    )
    return Graph(
        map(graph.entities.__getitem__, entities.tolist()),
        map(graph.relations.__getitem__, relations.tolist()),
        rest,
        graph.nodes,
    ).with_features(*features)


def _renumber(ids: Ints, removed: Ints, count: int) -> Ints:
    """Number the ids in place by first appearance, and return the old id of each new one."""
    seen, numbers = by_first_appearance(ids.ravel(), count)
    ids[:] = numbers.reshape(ids.shape)
    is_isolated = np.ones(count, np.bool_)
    is_isolated[seen] = is_isolated[removed] = False
    return np.concatenate([seen, np.flatnonzero(is_isolated)])
