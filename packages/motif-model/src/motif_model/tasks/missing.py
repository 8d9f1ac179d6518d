"""The facts that a graph most likely lacks."""

import numpy as np

from motif_model.data.sources import GraphLike, as_graph
from motif_model.models.storage import ModelLike, as_model
from motif_model.tasks.predict import Prediction, best_answers, check_top, named, two_way_scores
from motif_model.tasks.scoring import Progress
from motif_theory import Graph, InputError, lift
from motif_theory.rows import Ints, first_occurrences

_WORK = 4_000_000_000  # messages and states of all queries: about a minute on two cores
_SHORTLIST, _LEAST_SHORTLIST = 20, 500


def missing_facts(
    graph: GraphLike,
    *,
    relation: str | None = None,
    model: ModelLike = None,
    top: int = 10,
    max_queries: int | None = None,
    progress: Progress | None = None,
) -> list[Prediction]:
    """The most likely links that are no facts, of all relations or of one.

    Every head is asked for its tails, or on a large graph the ``max_queries`` that suit their
    relation best. The best links are then scored as heads too, and ranked by the mean.

    Args:
        graph: The facts that the model sees.
        relation: Only facts of this relation. By default, of all.
        model: A model or where to load one from. By default, the pretrained one.
        top: How many to give.
        max_queries: The most queries to ask. By default, about a minute's worth.
        progress: Is called with the numbers of queries that are done, and in all.

    Returns:
        The links with their scores, the best first.
    """
    check_top(top)
    if max_queries is not None and max_queries < 1:
        raise InputError(f"The number of queries must be at least 1, not {max_queries}.")
    graph, network = as_graph(graph), as_model(model)
    relations = range(len(graph.relations)) if relation is None else [graph.relation_id(relation)]
    queries = _likely_queries(graph, list(relations), max_queries or default_queries(graph))
    answers = best_answers(network, graph, queries, top, progress=progress)
    if not answers:
        return []
    tails, logits = (np.concatenate(column) for column in zip(*answers, strict=True))
    owners = np.repeat(np.arange(len(queries)), [len(ids) for ids, _ in answers])
    best = np.argsort(-logits, kind="stable")[: max(_SHORTLIST * top, _LEAST_SHORTLIST)]
    links = np.column_stack([queries[owners[best]], tails[best]])
    scores = two_way_scores(network, graph, links)
    best = np.argsort(-scores, kind="stable")[:top]
    return named(graph, links[best], scores[best])


def default_queries(graph: Graph) -> int:
    return min(max(_WORK // (2 * len(graph) + 16 * len(graph.entities) + 1), 20), 100_000)


def _likely_queries(graph: Graph, relations: list[int], most: int) -> Ints:
    """Pairs (head, relation), by how often the head's other relations go with that one.

    A head that has an answer counts as far as the relation's heads have further ones.
    """
    count = len(graph.entities)
    if count * len(relations) <= most:
        return np.column_stack(
            [np.tile(np.arange(count), len(relations)), np.repeat(relations, count)]
        ).astype(np.int64)
    both = graph.with_inverses()
    (edges,) = lift(both, "h2h", weighted=True, distinct=True).hyperedges
    assert edges.weights
    (given, implied), sure = edges.tuples().T, edges.weights.confidences[:, 1]
    heads, had = both.facts[first_occurrences(both.facts[:, :2]), :2].T
    sizes = np.bincount(graph.facts[:, 1], minlength=len(graph.relations))
    queries, fits = np.empty((0, 2), np.int64), np.empty(0)
    for relation in relations:
        by_relation, fit = np.zeros(len(both.relations)), np.zeros(count)
        by_relation[given[implied == relation]] = sure[implied == relation]
        np.maximum.at(fit, heads, by_relation[had])
        answered = heads[had == relation]
        fit[answered] *= 1 - len(answered) / max(sizes[relation], 1)
        queries = np.concatenate(
            [queries, np.column_stack([np.arange(count), np.full(count, relation)])]
        )
        fits = np.concatenate([fits, fit])
        kept = np.argpartition(-fits, min(most, len(fits)) - 1)[:most]
        queries, fits = queries[kept], fits[kept]
    return queries
