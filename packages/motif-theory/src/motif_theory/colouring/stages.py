"""The colours of relations given a query, and from them those of links.

Colours are exact numbers. They can be compared within one call only.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np

from motif_theory.architectures import ArchitectureLike, as_architecture
from motif_theory.colouring.refining import Edges, check_size, refine
from motif_theory.errors import InputError
from motif_theory.graphs.graph import Graph
from motif_theory.lifting import Hyperedges, Lift, PreparedGraph, lift
from motif_theory.output.progress import stage
from motif_theory.rows import Ints, ranks, row_keys


def colour_relations(
    hypergraph: Lift, queries: Ints, rounds: int | None = None, *, directed: bool = False
) -> Ints:
    """Colour the relations given a query: stage one of the colouring.

    Args:
        hypergraph: A lift.
        queries: Ids of query relations. -1 marks no relation.
        rounds: How many to take. By default, up to the fixed point.
        directed: Whether only the first relation of a hyperedge receives a message, as in ULTRA.

    Returns:
        A table whose entry ``[i, r]`` is the colour of the relation r given ``queries[i]``.
    """
    check_message_count(hypergraph, 1)
    start = np.asarray(queries)[:, None] == np.arange(len(hypergraph.relations))
    return refine(start.astype(np.int64), message_edges(hypergraph, directed), rounds)


@stage("Colouring")
def count_classes(hypergraph: Lift, queries: Ints, directed: bool = False) -> Ints:
    """How many colours the relations have with none marked, and then given each query."""
    check_message_count(hypergraph, 1)
    kinds, ids = message_edges(hypergraph, directed), np.arange(len(hypergraph.relations))
    unmarked = refine(np.zeros((1, len(ids)), np.int64), kinds, None)
    marked = [refine(2 * unmarked + (ids == query), kinds, None) for query in queries]
    return np.array([colours.max(initial=-1) + 1 for colours in (unmarked, *marked)])


@stage("Colouring")
def colour_links(
    graph: Graph,
    motifs: ArchitectureLike,
    links: Iterable[Sequence[str]],
    *,
    inverses: bool = False,
    distinct: bool = False,
    weighted: bool = False,
    rules: bool | Sequence[str] = False,
    relation_rounds: int | None = None,
    entity_rounds: int | None = None,
) -> list[int]:
    """Colour links. No model that the colouring bounds can tell two of one colour apart.

    Args:
        graph: The graph.
        motifs: A motif set with any prefixes, or a model, as ``as_architecture`` reads them.
        links: Rows of a head, a relation and a tail. They need not be facts.
        inverses: Whether to add the inverse of every fact.
        distinct: Whether the lift drops the tuples that repeat a relation.
        weighted: Whether its hyperedges have their support and confidences.
        rules: Whether links of one colour must also have the same evidence from the rules, and
            where there is any, their queries the same highest. It may name kinds of rule.
        relation_rounds: Those of stage one. By default, up to the fixed point.
        entity_rounds: Those of stage two, likewise.

    Returns:
        A number for each link. They can be compared within one call only.

    >>> graph = Graph.from_triples([("x", "r", "y"), ("x", "r", "z"), ("z", "s", "w")])
    >>> colour_links(graph, "ultra", [("x", "s", "y"), ("x", "s", "z"), ("x", "s", "w")])
    [0, 0, 1]
    """
    if min(relation_rounds or 0, entity_rounds or 0) < 0:
        raise InputError("A number of rounds cannot be negative.")
    model = as_architecture(
        motifs, inverses=inverses, distinct=distinct, weighted=weighted, rules=rules
    )
    original_count = len(graph.relations)
    graph = graph.with_inverses() if model.inverses else graph
    sources, relations, targets = graph.ids(links).T
    # Stage two colours one copy of the entities for each pair of a query relation and a source.
    _, leaders, copy_of_link = np.unique(
        row_keys([relations, sources]), return_index=True, return_inverse=True
    )
    entity_count = len(graph.entities)
    check_size(len(leaders) * (entity_count + len(graph.relations)))
    marked = relations % max(original_count, 1) if model.head_queries == "original" else relations
    queries, query_of_link = np.unique(marked, return_inverse=True)
    hypergraph = lift(graph, model, capped=True)
    given_query = colour_relations(hypergraph, queries, relation_rounds, directed=model.directed)

    own_colours = given_query[query_of_link, relations]
    start = np.zeros((len(leaders), entity_count), np.int64)
    start[np.arange(len(leaders)), sources[leaders]] = 1 + own_colours[leaders]
    messages = graph.facts if model.flow == "head-to-tail" else graph.facts[:, ::-1]
    if model.degrees:
        start = _with_degrees(start, messages, relations[leaders])
    # The relations follow the entities, as nodes that receive nothing.
    start = np.hstack([2 * start, 2 * given_query[query_of_link[leaders]] + 1])
    facts = Edges(
        messages + np.array([0, entity_count, 0]), np.zeros(len(graph), np.int64), first=2
    )
    entity_colours = refine(start, [facts], entity_rounds)[copy_of_link, targets]

    parts = [entity_colours.tolist(), own_colours.tolist()]
    if model.rules:
        from motif_theory.rules import find_evidence, rule_kinds

        prepared = PreparedGraph(graph, inverses=False, distinct=model.distinct)
        copies, entities, confidences, highest = find_evidence(
            prepared, rule_kinds(model.rules), sources[leaders], relations[leaders]
        )
        evidence = {
            (copy, entity): bytes(own) + bytes(highest[copy])
            for copy, entity, own in zip(copies, entities, confidences, strict=True)
        }
        parts.append(list(map(evidence.get, zip(copy_of_link, targets, strict=True))))
    numbers: dict[tuple[object, ...], int] = {}
    return [numbers.setdefault(colour, len(numbers)) for colour in zip(*parts, strict=True)]


def check_message_count(hypergraph: Lift, copies: int) -> None:
    """Refuse a hypergraph whose messages are too many to list that many times over."""
    check_size(copies * sum(len(edges) * edges.motif.arity for edges in hypergraph.hyperedges))


def message_edges(hypergraph: Lift, directed: bool) -> list[Edges]:
    """The hyperedges of each motif, as ``refine`` takes them."""
    kinds = map(_edges, hypergraph.hyperedges)
    if directed:
        return [Edges(e.members[:, ::-1], e.labels, e.members.shape[1] - 1) for e in kinds]
    return list(kinds)


def _with_degrees(start: Ints, messages: Ints, queries: Ints) -> Ints:
    """Split each copy's entities by their numbers of messages: all, and along its query."""
    _, relations, receivers = messages.T
    size = start.shape[1]
    along = [np.bincount(receivers[relations == query], minlength=size) for query in queries]
    total = np.broadcast_to(np.bincount(receivers, minlength=size), start.shape)
    return ranks(row_keys([start, total, np.array(along, np.int64).reshape(start.shape)]))


def _edges(hyperedges: Hyperedges) -> Edges:
    """A weighted hyperedge is labelled with its weights, and with which relations it repeats."""
    tuples = hyperedges.tuples()
    if not hyperedges.weights:
        return Edges(tuples, np.zeros(len(tuples), np.int64))
    support, confidences = hyperedges.weights
    repeats = [one == other for one, other in combinations(tuples.T, 2)]
    return Edges(tuples, ranks(row_keys(map(ranks, [support, *confidences.T, *repeats]))))
