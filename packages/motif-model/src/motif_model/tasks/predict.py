"""Answers to queries, and scores of links, by name."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from motif_model.data.hiding import each_without_itself
from motif_model.data.sources import GraphLike, as_graph, as_links
from motif_model.models.model import MotifModel
from motif_model.models.storage import ModelLike, as_model
from motif_model.tasks.ranking import KnownAnswers
from motif_model.tasks.scoring import (
    Progress,
    Queries,
    evaluating,
    link_scores,
    progress_of_part,
    score_queries,
)
from motif_theory import Graph, InputError
from motif_theory.rows import Ints, rows_among

UNKNOWN = "?"


class Prediction(NamedTuple):
    """A link and its logit."""

    head: str
    relation: str
    tail: str
    score: float


def predict(
    graph: GraphLike,
    *,
    head: str | None = None,
    relation: str | None = None,
    tail: str | None = None,
    model: ModelLike = None,
    top: int | None = 10,
    keep_known: bool = False,
) -> list[Prediction]:
    """Give two of head, relation and tail, for the best values of the third.

    Args:
        graph: The facts that the model sees.
        head: The head of the query.
        relation: Its relation.
        tail: Its tail.
        model: A model or where to load one from. By default, the pretrained one.
        top: How many answers to give, or None for all.
        keep_known: Whether facts of the graph are answers too.

    Returns:
        The links with their logits, the best first.
    """
    graph = as_graph(graph)
    return _answers(
        as_model(model), graph, query_ids(graph, [(head, relation, tail)]), top, keep_known
    )[0]


def predict_many(
    graph: GraphLike,
    queries: GraphLike,
    *,
    model: ModelLike = None,
    top: int | None = 10,
    keep_known: bool = False,
    progress: Progress | None = None,
) -> list[list[Prediction]]:
    """Answer many queries, with the work that they share done once.

    Args:
        graph: The facts that the model sees.
        queries: Rows of a head, a relation and a tail, with ``?`` in place of one of them.
        model: A model or where to load one from. By default, the pretrained one.
        top: How many answers to give, or None for all.
        keep_known: Whether facts of the graph are answers too.
        progress: Is called with the numbers of queries that are done, and in all.

    Returns:
        For each query, what ``predict`` gives.
    """
    graph = as_graph(graph)
    asked = query_ids(
        graph, ([None if n == UNKNOWN else n for n in q] for q in as_links(queries, graph))
    )
    return _answers(as_model(model), graph, asked, top, keep_known, progress)


def score(
    graph: GraphLike, links: GraphLike, *, model: ModelLike = None, progress: Progress | None = None
) -> list[Prediction]:
    """Score given links. One that is a fact of the graph is hidden from the model first.

    Args:
        graph: The facts that the model sees.
        links: Rows of a head, a relation and a tail that the graph has names for.
        model: A model or where to load one from. By default, the pretrained one.
        progress: Is called with the numbers of links that are done, and in all.

    Returns:
        Each link with its logit, as an answer to its head and relation.
    """
    graph = as_graph(graph)
    ids, network = graph.ids(as_links(links, graph)), as_model(model)
    scores, done = np.empty(len(ids)), 0
    for visible, places in each_without_itself(graph, ids):
        report = progress_of_part(progress, done, len(places), len(ids))
        scores[places], done = (
            link_scores(network, visible, ids[places], report),
            done + len(places),
        )
    return named(graph, ids, scores)


def embed_relations(
    graph: GraphLike, relation: str, *, model: ModelLike = None
) -> dict[str, NDArray[np.floating]]:
    """Get the model's vectors for the relations of a graph.

    Args:
        graph: The facts that the model sees.
        relation: The query relation.
        model: A model or where to load one from. By default, the pretrained one.

    Returns:
        The state of every relation by name, any inverse ones too.
    """
    graph, network = as_graph(graph), as_model(model)
    seen = network.seen(graph)
    with evaluating(network), torch.no_grad():
        states = network.relation_states(graph, torch.tensor([seen.relation_id(relation)]))
    return dict(zip(seen.relations, states[0].cpu().numpy(), strict=True))


def query_ids(graph: Graph, queries: Iterable[Sequence[str | None]]) -> Ints:
    """Rows of ids, with -1 for what is asked."""
    rows = []
    for query in queries:
        if list(query).count(None) != 1:
            shown = ", ".join(name or UNKNOWN for name in query)
            raise InputError(
                f"A query gives two of head, relation and tail, and ({shown}) does not."
            )
        lookups = zip((graph.entity_id, graph.relation_id, graph.entity_id), query, strict=True)
        rows.append([-1 if name is None else look_up(name) for look_up, name in lookups])
    return np.array(rows, np.int64).reshape(-1, 3)


def named(graph: Graph, links: Ints, scores: NDArray[np.floating]) -> list[Prediction]:
    pairs = zip(graph.triples(links), scores.tolist(), strict=True)
    return [Prediction(*triple, logit) for triple, logit in pairs]


def two_way_scores(model: MotifModel, graph: Graph, links: Ints) -> NDArray[np.floating]:
    """The mean of a link's logits as a tail and as a head. Each alone takes it for granted that
    its query has an answer, and so cannot be set beside those of other queries.
    """
    if not model.config.inverses:
        return link_scores(model, graph, links)
    return np.asarray(link_scores(model, graph, graph.both_ways(links)).reshape(2, -1).mean(axis=0))


def best_answers(
    model: MotifModel,
    graph: Graph,
    links: Ints,
    top: int | None,
    keep_known: bool = False,
    progress: Progress | None = None,
) -> list[tuple[Ints, NDArray[np.floating]]]:
    """For the query (source, relation) of each link, the best entities and their logits."""
    queries, found = Queries(links), {}
    relevant = np.isin(graph.facts[:, ::2], links[:, 0]).any(axis=1) & (not keep_known)
    known = KnownAnswers(graph, graph.facts[relevant])

    def keep_best(places: Ints, logits: Tensor) -> None:
        rows = logits.cpu().double().numpy()
        rows[known(queries.rows[places])] = -np.inf
        for query, row in zip(places.tolist(), rows, strict=True):
            best = _best(row, top)
            found[query] = best, row[best]

    score_queries(model, graph, queries.rows, keep_best, progress)
    return [found[query] for query in queries.of_link.tolist()]


def _best(scores: NDArray[np.floating], top: int | None) -> Ints:
    """The places of the highest finite scores, and of equals the first."""
    least = -np.inf if top is None or top >= len(scores) else np.partition(scores, -top)[-top]
    places = np.flatnonzero((scores >= least) & (scores > -np.inf))
    return places[np.argsort(-scores[places], kind="stable")[:top]]


def check_top(top: int | None) -> None:
    if top is not None and top < 1:
        raise InputError(f"The number of answers must be at least 1, not {top}.")


def _answers(
    model: MotifModel,
    graph: Graph,
    asked: Ints,
    top: int | None,
    keep_known: bool,
    progress: Progress | None = None,
) -> list[list[Prediction]]:
    check_top(top)
    count, of_relations = len(graph.relations), asked[:, 1] < 0
    links = np.where(asked[:, :1] < 0, graph.inverted(asked), asked)[~of_relations]
    entities = iter(best_answers(model, graph, links, top, keep_known, progress))

    links = np.repeat(asked[of_relations], count, axis=0)
    links[:, 1] = np.arange(len(links)) % max(count, 1)
    logits = two_way_scores(model, graph, links)
    if len(links) and not keep_known:
        logits[rows_among(links, graph.facts)] = -np.inf
    relations = (
        (best, row[best]) for row in logits.reshape(-1, count) for best in [_best(row, top)]
    )

    results = []
    for query in asked:
        ids, scores = next(relations if query[1] < 0 else entities)
        results.append(named(graph, np.where(query < 0, ids[:, None], query), scores))
    return results
