"""Answers to queries, and scores of links, by name."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from motif_model.calibration.limits import DEFAULT_MISSING_SHARE, is_wanted
from motif_model.calibration.lookup import find_calibration, link_probabilities
from motif_model.calibration.signals import Numbers, Scores, without_known
from motif_model.data.candidates import Candidates, Names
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
    score_queries,
    with_progress,
)
from motif_theory import Graph, InputError
from motif_theory.rows import Ints, rows_among

UNKNOWN = "?"


class Prediction(NamedTuple):
    """A link, its logit, and the estimated chance that it is true, if that was computed."""

    head: str
    relation: str
    tail: str
    score: float
    probability: float | None = None


class Answers(list[Prediction]):
    """The answers to one of many queries. Where it could not be asked, ``error`` says why."""

    error: str | None = None


def predict(
    graph: GraphLike,
    *,
    head: str | None = None,
    relation: str | None = None,
    tail: str | None = None,
    model: ModelLike = None,
    top: int | None = 10,
    keep_known: bool = False,
    types: Names = None,
    candidates: Names = None,
    probabilities: bool | None = None,
    min_probability: float | None = None,
    missing_share: float = DEFAULT_MISSING_SHARE,
) -> list[Prediction]:
    """Give two of head, relation and tail, for the best values of the third.

    Args:
        graph: The facts that the model sees.
        head: The head of the query, by name or by label.
        relation: Its relation.
        tail: Its tail.
        model: A model or where to load one from. By default, the pretrained one.
        top: How many answers to give, or None for all.
        keep_known: Whether facts of the graph are answers too.
        types: Only entities of these types are answers.
        candidates: Only these entities are answers.
        probabilities: Whether to give them. By default, where that takes a few seconds at most.
        min_probability: Leave out links that are less likely.
        missing_share: The share of all true facts that the graph is taken to lack.

    Returns:
        The links, the highest logit first.
    """
    graph, network = as_graph(graph), as_model(model)
    asked, allowed = query_ids(graph, (head, relation, tail)), Candidates(graph, types, candidates)
    wanted = is_wanted(graph, probabilities, min_probability)
    found = _answers(network, graph, np.array([asked]), top, keep_known, allowed)
    return _named(network, graph, found, wanted, min_probability, missing_share)[0]


def predict_many(
    graph: GraphLike,
    queries: GraphLike,
    *,
    model: ModelLike = None,
    top: int | None = 10,
    keep_known: bool = False,
    types: Names = None,
    candidates: Names = None,
    probabilities: bool | None = None,
    min_probability: float | None = None,
    missing_share: float = DEFAULT_MISSING_SHARE,
    progress: Progress | None = None,
) -> list[Answers]:
    """Answer many queries, with the work that they share done once.

    Args:
        graph: The facts that the model sees.
        queries: Rows of a head, a relation and a tail, with ``?`` in place of one of them.
        model: A model or where to load one from. By default, the pretrained one.
        top: How many answers to give, or None for all.
        keep_known: Whether facts of the graph are answers too.
        types: Only entities of these types are answers.
        candidates: Only these entities are answers.
        probabilities: Whether to give them. By default, where that takes a few seconds at most.
        min_probability: Leave out links that are less likely.
        missing_share: The share of all true facts that the graph is taken to lack.
        progress: Is called with the numbers of queries that are done, and in all.

    Returns:
        For each query, what ``predict`` gives. One with an unknown or ambiguous name gets an empty
        list, whose ``error`` says so.
    """
    graph, network = as_graph(graph), as_model(model)
    allowed, wanted = (
        Candidates(graph, types, candidates),
        is_wanted(graph, probabilities, min_probability),
    )
    rows = [[None if name == UNKNOWN else name for name in row] for row in as_links(queries, graph)]
    results, asked = [Answers() for _ in rows], []
    for row, result in zip(rows, results, strict=True):
        _check_form(row)
        try:
            asked.append(query_ids(graph, row))
        except InputError as error:
            result.error = str(error)
    ids = np.array(asked, np.int64).reshape(-1, 3)
    found = _answers(network, graph, ids, top, keep_known, allowed, progress)
    answers = iter(_named(network, graph, found, wanted, min_probability, missing_share))
    for result in results:
        result += [] if result.error else next(answers)
    return results


def score(
    graph: GraphLike,
    links: GraphLike,
    *,
    model: ModelLike = None,
    probabilities: bool | None = None,
    min_probability: float | None = None,
    missing_share: float = DEFAULT_MISSING_SHARE,
    progress: Progress | None = None,
) -> list[Prediction]:
    """Score given links. One that is a fact of the graph is hidden from the model first.

    Args:
        graph: The facts that the model sees.
        links: Rows of a head, a relation and a tail that the graph has names for.
        model: A model or where to load one from. By default, the pretrained one.
        probabilities: Whether to give them. By default, where that takes a few seconds at most.
        min_probability: Leave out links that are less likely.
        missing_share: The share of all true facts that the graph is taken to lack.
        progress: Is called with the numbers of links that are done, and in all.

    Returns:
        Each link with its logit, as an answer to its head and relation.
    """
    graph = as_graph(graph)
    ids, network = graph.ids(as_links(links, graph)), as_model(model)
    wanted = is_wanted(graph, probabilities, min_probability)
    if calibration := find_calibration(network, graph, missing_share, wanted, len(ids)):
        chances, scores = link_probabilities(network, graph, ids, calibration, progress)
        return _predictions(graph, ids, scores, chances, min_probability)
    scores = np.empty(len(ids))
    for visible, places, report in with_progress(each_without_itself(graph, ids), ids, progress):
        scores[places] = link_scores(network, visible, ids[places], report)
    return _predictions(graph, ids, scores)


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


def query_ids(graph: Graph, query: Sequence[str | None]) -> list[int]:
    """The ids of a head, a relation and a tail, with -1 for the one that is asked."""
    _check_form(query)
    head, relation, tail = query
    source = -1 if head is None else graph.entity_id(head)
    middle = None if relation is None else graph.relation_id(relation)
    target = -1 if tail is None else graph.entity_id(tail, middle)
    return [source, -1 if middle is None else middle, target]


def _check_form(query: Sequence[str | None]) -> None:
    if list(query).count(None) != 1:
        shown = ", ".join(name or UNKNOWN for name in query)
        raise InputError(f"A query gives two of head, relation and tail, and ({shown}) does not.")


def _named(
    model: MotifModel,
    graph: Graph,
    found: list[tuple[Ints, Numbers]],
    wanted: bool | None,
    least: float | None,
    missing_share: float,
) -> list[list[Prediction]]:
    """Each query's links and logits by name, with any probabilities."""
    links = np.concatenate([np.empty((0, 3), np.int64), *(own for own, _ in found)])
    calibration = find_calibration(model, graph, missing_share, wanted, len(links))
    if not (calibration and found):
        return [_predictions(graph, *own) for own in found]
    chances, _ = link_probabilities(model, graph, links, calibration)
    parts = np.split(chances, np.cumsum([len(own) for own, _ in found])[:-1])
    return [_predictions(graph, *own, part, least) for own, part in zip(found, parts, strict=True)]


def _predictions(
    graph: Graph,
    links: Ints,
    scores: Numbers,
    chances: Numbers | None = None,
    least: float | None = None,
) -> list[Prediction]:
    listed = [None] * len(links) if chances is None else chances.tolist()
    rows = zip(graph.triples(links), scores.tolist(), listed, strict=True)
    return [Prediction(*triple, logit, p) for triple, logit, p in rows if (p or 0) >= (least or 0)]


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
    allowed: Candidates,
    keep_known: bool = False,
    progress: Progress | None = None,
) -> list[tuple[Ints, Scores]]:
    """For the query (source, relation) of each link, the best entities and their scores."""
    queries, found = Queries(links), {}
    known = KnownAnswers.of_sources(graph, links[: 0 if keep_known else None, 0])

    def keep_best(places: Ints, logits: Tensor) -> None:
        logits, rivals = without_known(known, queries.rows[places], logits)
        rows = logits.double().numpy()
        if (excluded := allowed.excluded(queries.rows[places, 1])) is not None:
            rows[excluded] = -np.inf
        for query, row, total in zip(places.tolist(), rows, rivals, strict=True):
            best = _best(row, top)
            found[query] = best, Scores(row[best], np.full(len(best), total))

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
    allowed: Candidates,
    progress: Progress | None = None,
) -> list[tuple[Ints, Numbers]]:
    """Each query's best links, and their logits."""
    check_top(top)
    count, of_relations = len(graph.relations), asked[:, 1] < 0
    links = np.where(asked[:, :1] < 0, graph.inverted(asked), asked)[~of_relations]
    best = best_answers(model, graph, links, top, allowed, keep_known, progress)
    entities = ((ids, scores.logits) for ids, scores in best)

    links = np.repeat(asked[of_relations], count, axis=0)
    links[:, 1] = np.arange(len(links)) % max(count, 1)
    logits = two_way_scores(model, graph, links)
    if len(links) and not keep_known:
        logits[rows_among(links, graph.facts)] = -np.inf
    relations = ((ids, row[ids]) for row in logits.reshape(-1, count) for ids in [_best(row, top)])

    results = []
    for query in asked:
        ids, scores = next(relations if query[1] < 0 else entities)
        results.append((np.where(query < 0, ids[:, None], query), scores))
    return results
