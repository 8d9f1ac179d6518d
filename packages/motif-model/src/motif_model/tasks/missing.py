"""The facts that a graph most likely lacks."""

import math
import time
from typing import Literal, NamedTuple

import numpy as np

from motif_model.calibration.limits import DEFAULT_MISSING_SHARE, is_wanted
from motif_model.calibration.lookup import find_calibration
from motif_model.calibration.signals import Numbers, Scores, scores_as_heads
from motif_model.data.answers import AnswerCounts
from motif_model.data.candidates import Candidates, Names, relations_to_search
from motif_model.data.queries import likely_queries
from motif_model.data.sources import GraphLike, as_graph
from motif_model.models.storage import ModelLike, as_model
from motif_model.tasks.clock import parts_in_time
from motif_model.tasks.predict import best_answers, check_top
from motif_model.tasks.ranking import KnownAnswers
from motif_model.tasks.scoring import Progress, progress_of_part
from motif_theory import Graph, InputError
from motif_theory.rows import Ints, run_starts

_SECONDS = 45  # so that a command ends within a minute
_SHARE_FOR_TAILS = 0.75
_MOST_QUERIES = 100_000
_SHORTLIST, _LEAST_SHORTLIST = 20, 500

Status = Literal["gap", "further", "competes"]


class MissingFact(NamedTuple):
    """A link that is no fact.

    Attributes:
        head: Its head.
        relation: Its relation.
        tail: Its tail.
        score: The mean of its logits as a tail and as a head.
        probability: The estimated chance that it is true, or None on too small a graph.
        status: ``gap`` if the head has no such fact, and ``further`` if it has. ``competes`` if
            the head or the tail already has as many as the relation usually takes.
        competes_with: The known tails of that head, or heads of that tail.
    """

    head: str
    relation: str
    tail: str
    score: float
    probability: float | None
    status: Status
    competes_with: tuple[str, ...]


class MissingFacts(list[MissingFact]):
    """A list of links, from a search that ``asked`` so many of the ``possible`` queries."""

    def __init__(self, links: list[MissingFact], asked: int, possible: int) -> None:
        super().__init__(links)
        self.asked, self.possible = asked, possible


def missing_facts(
    graph: GraphLike,
    *,
    relation: str | None = None,
    model: ModelLike = None,
    top: int = 10,
    per_relation: int | None = None,
    min_probability: float | None = None,
    missing_share: float = DEFAULT_MISSING_SHARE,
    types: Names = None,
    candidates: Names = None,
    max_queries: int | None = None,
    progress: Progress | None = None,
) -> MissingFacts:
    """The most likely links that are no facts, of all relations or of one.

    Heads are asked for their tails, first those that suit the relation best. The best links are
    then scored as heads too, for their probability.

    Args:
        graph: The facts that the model sees.
        relation: Only facts of this relation. By default, of all.
        model: A model or where to load one from. By default, the pretrained one.
        top: How many to give.
        per_relation: The most to give of one relation.
        min_probability: Leave out links that are less likely.
        missing_share: The share of all true facts that the graph is taken to lack.
        types: Only tails of these types.
        candidates: Only these tails.
        max_queries: How many queries to ask. By default, as many as 45 seconds allow.
        progress: Is called with the numbers of queries that are done, and in all.

    Returns:
        The links, the most probable first, or by their scores on too small a graph. The list has
        ``asked`` and ``possible``.
    """
    check_top(top)
    check_top(per_relation)
    if max_queries is not None and max_queries < 1:
        raise InputError(f"The number of queries must be at least 1, not {max_queries}.")
    started, seconds = time.monotonic(), _SECONDS if max_queries is None else math.inf
    graph, network = as_graph(graph), as_model(model)
    relations, allowed = relations_to_search(graph, relation), Candidates(graph, types, candidates)
    is_wanted(graph, None, min_probability)
    network.prepare(graph)
    calibration = find_calibration(network, graph, missing_share)

    def merit(links: Ints, as_tails: Scores, as_heads: Scores) -> Numbers:
        if calibration is None:
            return (as_tails.logits + as_heads.logits) / 2
        return calibration.log_odds(graph, links, as_tails, as_heads)

    queries = likely_queries(graph, relations, max_queries or _MOST_QUERIES)
    queries = queries[~graph.is_literal[queries[:, 0]]] if graph.nodes.literals else queries
    each, shortlist = min(top, per_relation or top), max(_SHORTLIST * top, _LEAST_SHORTLIST)
    links, as_tails, asked = np.empty((0, 3), np.int64), Scores.joined([]), 0
    for part in parts_in_time(len(queries), 1, started + _SHARE_FOR_TAILS * seconds):
        report = progress_of_part(progress, part.start, part.stop - part.start, len(queries))
        answers = best_answers(network, graph, queries[part], each, allowed, progress=report)
        owners = np.repeat(queries[part], [len(tails) for tails, _ in answers], axis=0)
        new = np.column_stack([owners, np.concatenate([tails for tails, _ in answers])])
        links, asked = np.vstack([links, new]), part.stop
        as_tails = Scores.joined([as_tails, *(scores for _, scores in answers)])
        guess = merit(links, as_tails, as_tails)
        best = _best(links, guess, shortlist, per_relation and _SHORTLIST * per_relation)
        links, as_tails = links[best], as_tails.take(best)
    as_heads = Scores.joined(
        scores_as_heads(network, graph, links[part], as_tails.take(part))
        for part in parts_in_time(len(links), top, started + seconds)
    )
    links, as_tails = links[: len(as_heads.logits)], as_tails.take(slice(len(as_heads.logits)))
    best = _best(links, merit(links, as_tails, as_heads), top, per_relation)
    links, as_tails, as_heads = links[best], as_tails.take(best), as_heads.take(best)
    chances = [None] * len(links)
    if calibration:
        chances = calibration.probabilities(graph, links, as_tails, as_heads).tolist()
    means = ((as_tails.logits + as_heads.logits) / 2).tolist()
    rows = zip(graph.triples(links), means, chances, statuses(graph, links), strict=True)
    found = [MissingFact(*triple, mean, chance, *status) for triple, mean, chance, status in rows]
    found = [link for link in found if (link.probability or 0) >= (min_probability or 0)]
    heads = len(graph.entities) - (int(graph.is_literal.sum()) if graph.nodes.literals else 0)
    return MissingFacts(found, asked, heads * len(relations))


def statuses(graph: Graph, links: Ints) -> list[tuple[Status, tuple[str, ...]]]:
    """How each link stands to the answers that the graph has, and those that it competes with."""
    counts, both = AnswerCounts.of(graph), graph.both_ways(links)
    had, is_full = counts.look_up(both)[0], counts.are_full(both).reshape(2, -1)
    side = np.where(is_full[0], 0, 1) * len(links) + np.arange(len(links))
    competing = np.flatnonzero(is_full.any(axis=0))
    found: list[tuple[Status, tuple[str, ...]]] = [
        ("further" if count else "gap", ()) for count in had[: len(links)].tolist()
    ]
    rows, answers = KnownAnswers.of_sources(graph, both[:, 0])(both[side[competing]])
    for row, answer in zip(competing[rows].tolist(), answers.tolist(), strict=True):
        found[row] = "competes", (*found[row][1], graph.entities[answer])
    return found


def _best(links: Ints, merits: Numbers, count: int, per_relation: int | None) -> Ints:
    """The places of the best links, in order."""
    order = np.argsort(-merits, kind="stable")
    if per_relation:
        by_relation = np.argsort(links[order, 1], kind="stable")
        starts = run_starts(links[order[by_relation], 1])
        rank = np.arange(len(order)) - np.repeat(starts[:-1], np.diff(starts))
        order = order[np.sort(by_relation[rank < per_relation])]
    return order[:count]
