"""The facts that a graph most likely lacks."""

import math
import time
from collections.abc import Iterator

import numpy as np

from motif_model.data.sources import GraphLike, as_graph
from motif_model.models.storage import ModelLike, as_model
from motif_model.tasks.predict import Prediction, best_answers, check_top, named
from motif_model.tasks.scoring import Progress, link_scores, progress_of_part
from motif_theory import Graph, InputError, PreparedGraph
from motif_theory.rows import Ints, first_occurrences, rows_among, run_starts, sorted_rows, spans

_SECONDS = 45  # so that a command ends within a minute
_SHARE_FOR_TAILS, _LAST_SECONDS = 0.75, 1.5
_MOST_QUERIES, _MOST_FIRINGS = 100_000, 10_000_000
_SHORTLIST, _LEAST_SHORTLIST = 20, 500
_OWN_CONFIDENCE = 0.5  # that a head with a relation suits that relation


class MissingFacts(list[Prediction]):
    """A list of links, from a search that ``asked`` so many of the ``possible`` queries."""

    def __init__(self, links: list[Prediction], asked: int, possible: int) -> None:
        super().__init__(links)
        self.asked, self.possible = asked, possible


def missing_facts(
    graph: GraphLike,
    *,
    relation: str | None = None,
    model: ModelLike = None,
    top: int = 10,
    max_queries: int | None = None,
    progress: Progress | None = None,
) -> MissingFacts:
    """The most likely links that are no facts, of all relations or of one.

    Heads are asked for their tails, first those that suit the relation best. The best links are
    then scored as heads too, and ranked by the mean.

    Args:
        graph: The facts that the model sees.
        relation: Only facts of this relation. By default, of all.
        model: A model or where to load one from. By default, the pretrained one.
        top: How many to give.
        max_queries: How many queries to ask. By default, as many as 45 seconds allow.
        progress: Is called with the numbers of queries that are done, and in all.

    Returns:
        The links with their scores, the best first. The list has ``asked`` and ``possible``.
    """
    check_top(top)
    if max_queries is not None and max_queries < 1:
        raise InputError(f"The number of queries must be at least 1, not {max_queries}.")
    started, seconds = time.monotonic(), _SECONDS if max_queries is None else math.inf
    graph, network = as_graph(graph), as_model(model)
    relations = np.arange(len(graph.relations))
    relations = relations if relation is None else relations[[graph.relation_id(relation)]]
    network.prepare(graph)
    queries = likely_queries(graph, relations, max_queries or _MOST_QUERIES)
    links, logits, asked = np.empty((0, 3), np.int64), np.empty(0), 0
    for part in _in_time(len(queries), 1, started + _SHARE_FOR_TAILS * seconds):
        report = progress_of_part(progress, part.start, part.stop - part.start, len(queries))
        answers = best_answers(network, graph, queries[part], top, progress=report)
        owners = np.repeat(queries[part], [len(tails) for tails, _ in answers], axis=0)
        tails, found = map(np.concatenate, zip(*answers, strict=True))
        links, logits = (
            np.vstack([links, np.column_stack([owners, tails])]),
            np.append(logits, found),
        )
        best = np.argsort(-logits, kind="stable")[: max(_SHORTLIST * top, _LEAST_SHORTLIST)]
        links, logits, asked = links[best], logits[best], part.stop
    if network.config.inverses:
        parts = _in_time(len(links), top, started + seconds)
        as_heads = [link_scores(network, graph, graph.inverted(links[part])) for part in parts]
        backwards = np.concatenate([logits[:0], *as_heads])
        logits = (logits[: len(backwards)] + backwards) / 2
    best = np.argsort(-logits, kind="stable")[:top]
    possible = len(graph.entities) * len(relations)
    return MissingFacts(named(graph, links[best], logits[best]), asked, possible)


def _in_time(count: int, least: int, deadline: float) -> Iterator[slice]:
    """Ever larger parts of a range, for as long as the next should end before the deadline."""
    done, size = 0, count if deadline == math.inf else max(least, 2)
    while size > 0 and done < count:
        started, part = time.monotonic(), slice(done, min(done + size, count))
        yield part
        now, done = time.monotonic(), part.stop
        # Half of the time that is left, since later queries may be slower.
        in_time = (part.stop - part.start) * (deadline - now) / max(now - started, 1e-6) / 2
        size = int(min(4 * size, in_time)) if deadline - now > _LAST_SECONDS else 0


def likely_queries(graph: Graph, relations: Ints, most: int) -> Ints:
    """Pairs (head, relation), first those whose relation often goes with one that the head has.

    A head that has an answer counts as far as the relation's heads have further ones.
    """
    prepared, count = PreparedGraph(graph), len(graph.entities)
    (edges,) = prepared.lift("h2h", weighted=True).hyperedges
    assert edges.weights
    given, implied = edges.tuples().T
    sure = np.where(given == implied, _OWN_CONFIDENCE, edges.weights.confidences[:, 1])
    rules = np.flatnonzero(np.isin(implied, relations))
    rules = rules[np.lexsort((-sure[rules], given[rules]))]
    heads, had = sorted_rows(*prepared.graph.facts[:, :2].T)
    firsts = run_starts(heads, had)[:-1]
    heads, had = heads[firsts], had[firsts]
    bounds = np.searchsorted(given[rules], np.arange(len(prepared.graph.relations) + 1))
    each = max(1, _MOST_FIRINGS // max(len(heads), 1))  # the surest rules of each relation
    owners, places = spans(bounds[had], np.minimum(bounds[had + 1], bounds[had] + each))
    keys, inverse = np.unique(implied[rules[places]] * count + heads[owners], return_inverse=True)
    fits = np.zeros(len(keys))
    np.maximum.at(fits, inverse, sure[rules[places]])
    answered = rows_among(keys[:, None], (had * count + heads)[:, None])
    further = 1 - np.bincount(had) / np.bincount(prepared.graph.facts[:, 1]).clip(min=1)
    fits[answered] *= further[keys[answered] // count]
    keys = keys[np.argsort(-fits, kind="stable")[:most]]
    others, entities = np.divmod(np.arange(min(most, count * len(relations))), max(count, 1))
    keys = np.concatenate([keys, relations[others] * count + entities])
    keys = keys[first_occurrences(keys[:, None])[:most]]
    return np.column_stack(np.divmod(keys, max(count, 1))[::-1])
