"""Answers to one query, by name."""

from typing import NamedTuple

import numpy as np

from motif_model.graphs import GraphLike, as_graph
from motif_model.inference import score_queries
from motif_model.storage import ModelLike, as_model
from motif_theory import InputError


class Prediction(NamedTuple):
    """A link and its logit."""

    head: str
    relation: str
    tail: str
    score: float


def predict(
    model: ModelLike,
    graph: GraphLike,
    *,
    relation: str,
    head: str | None = None,
    tail: str | None = None,
    top: int | None = 10,
    keep_known: bool = False,
) -> list[Prediction]:
    """The best tails for a head, or the best heads for a tail. ``top=None`` gives all of them.

    Facts of the graph are left out unless ``keep_known``.
    """
    given = tail if head is None else head
    if given is None or None not in (head, tail):
        raise InputError(
            "Give a head to ask for tails, or a tail to ask for heads: one of the two."
        )
    if top is not None and top < 1:
        raise InputError(f"The number of answers must be at least 1, not {top}.")
    graph = as_graph(graph)
    source, relation_id = graph.entity_id(given), graph.relation_id(relation)
    query = relation_id + (len(graph.relations) if head is None else 0)
    scores = np.empty(len(graph.entities))
    score_queries(
        as_model(model),
        graph,
        np.array([[source, query]]),
        lambda _, logits: np.copyto(scores, logits[0].double().cpu().numpy()),
    )

    answers = np.argsort(-scores, kind="stable")
    if not keep_known:
        facts = graph.facts[:, ::-1] if head is None else graph.facts
        known = facts[(facts[:, 0] == source) & (facts[:, 1] == relation_id), 2]
        answers = answers[~np.isin(answers, known)]
    found = [(graph.entities[answer], float(scores[answer])) for answer in answers[:top]]
    if head is None:
        return [Prediction(name, relation, given, score) for name, score in found]
    return [Prediction(given, relation, name, score) for name, score in found]
