"""The facts of a graph that are most likely wrong."""

import math
import time
from typing import NamedTuple

import numpy as np
from torch import Tensor

from motif_model.calibration.limits import DEFAULT_MISSING_SHARE
from motif_model.calibration.signals import Numbers, without_known
from motif_model.data.answers import AnswerCounts
from motif_model.data.candidates import Candidates, relations_to_search
from motif_model.data.hiding import AsIfMissing
from motif_model.data.sources import GraphLike, as_graph
from motif_model.models.model import MotifModel
from motif_model.models.storage import ModelLike, as_model
from motif_model.tasks.clock import parts_in_time
from motif_model.tasks.predict import check_top
from motif_model.tasks.ranking import KnownAnswers
from motif_model.tasks.scoring import Progress, Queries, score_queries
from motif_theory import Graph, InputError
from motif_theory.rows import Ints

_SECONDS = 45  # so that a command ends within a minute
_FOLDS, _FIRST_PART = 10, 64
_TYPICAL_WEIGHT, _IMAGINED_FACTS = 0.75, 5  # for a relation's mean suspicion
_UNUSUAL = 0.1  # the weight of an entity that never answers a relation


class Suspect(NamedTuple):
    """A fact that the rest of the graph speaks against.

    Attributes:
        head: Its head.
        relation: Its relation.
        tail: Its tail.
        score: The mean of its logits as a tail and as a head, with the fact hidden.
        suspicion: The logarithm of how much likelier the fact is as a slip than by the model,
            set against the other facts of its relation. At 0, the graph says nothing.
        likelier: The tail that the model prefers, or the head's other one if it takes only one.
    """

    head: str
    relation: str
    tail: str
    score: float
    suspicion: float
    likelier: str


class Suspects(list[Suspect]):
    """A list of facts, from an audit that ``checked`` so many of the ``possible`` ones."""

    def __init__(self, facts: list[Suspect], checked: int, possible: int) -> None:
        super().__init__(facts)
        self.checked, self.possible = checked, possible


def audit(
    graph: GraphLike,
    *,
    relation: str | None = None,
    model: ModelLike = None,
    top: int = 10,
    max_facts: int | None = None,
    progress: Progress | None = None,
) -> Suspects:
    """Hide each tenth of the facts in turn, and list those that the rest speaks against most.

    Args:
        graph: The facts that the model sees.
        relation: Only facts of this relation. By default, of all.
        model: A model or where to load one from. By default, the pretrained one.
        top: The most to give.
        max_facts: How many facts to check. By default, as many as 45 seconds allow.
        progress: Is called with the numbers of facts that are done, and in all.

    Returns:
        The facts, the most suspicious first. The list has ``checked`` and ``possible``.
    """
    check_top(top)
    if max_facts is not None and max_facts < 1:
        raise InputError(f"The number of facts must be at least 1, not {max_facts}.")
    deadline = time.monotonic() + (_SECONDS if max_facts is None else math.inf)
    graph, network, random = as_graph(graph), as_model(model), np.random.default_rng(0)
    facts = graph.facts[np.isin(graph.facts[:, 1], relations_to_search(graph, relation))]
    possible, size = len(facts), math.ceil(len(facts) / _FOLDS)
    facts = random.permutation(facts)[:max_facts]
    hiding, done = AsIfMissing(graph, DEFAULT_MISSING_SHARE), 0
    scores, suspicions, likelier = np.zeros((3, len(facts)))
    for part in parts_in_time(len(facts), _FIRST_PART, deadline):
        count = math.ceil((part.stop - part.start) / size)
        for own in np.array_split(np.arange(part.start, part.stop), count):
            visible = hiding.without(facts[own], random)
            judged = _judged(network, graph, visible, facts[own])
            scores[own], suspicions[own], likelier[own] = judged
            done += len(own)
            if progress:
                progress(done, len(facts))
    accused, relations = (suspicions > 0) & (likelier >= 0), facts[:, 1]
    sizes = np.bincount(relations[:done], minlength=len(graph.relations)) + _IMAGINED_FACTS
    typical = np.bincount(relations, suspicions, len(sizes)) / sizes
    suspicions -= _TYPICAL_WEIGHT * typical[relations]
    best = np.argsort(-suspicions, kind="stable")
    best = best[accused[best] & (suspicions[best] > 0)][:top]
    found = [
        Suspect(*triple, float(scores[i]), float(suspicions[i]), graph.entities[int(likelier[i])])
        for triple, i in zip(graph.triples(facts[best]), best, strict=True)
    ]
    return Suspects(found, done, possible)


def _judged(
    model: MotifModel, graph: Graph, visible: Graph, facts: Ints
) -> tuple[Numbers, Numbers, Numbers]:
    """The score, the suspicion and the likelier tail of facts that ``visible`` lacks.

    That tail is -1 where none is likelier, or an entity has no other fact.
    """
    links = graph.both_ways(facts) if model.config.inverses else facts
    queries, allowed = Queries(links), Candidates(graph)
    known, seen = (KnownAnswers.of_sources(own, links[:, 0]) for own in (graph, visible))
    logits, gains, best, leads = np.zeros((4, len(links)))

    def judge(places: Ints, rows: Tensor) -> None:
        (owners, asked), own = queries.links_of(places), queries.rows[places]
        rows, answers = without_known(seen, own, rows)[0], links[asked, 2]
        table, usual = rows.numpy(), _usual_answers(visible, own[:, 1])
        logits[asked] = table[owners, answers]
        by_model = logits[asked] - rows.logsumexp(1).numpy()[owners]
        by_slip = usual[owners, answers] / (usual * np.isfinite(table)).sum(axis=1)[owners]
        gains[asked] = by_model - np.log(by_slip)
        table[known(own)] = -np.inf
        if (excluded := allowed.excluded(own[:, 1])) is not None:
            table[excluded] = -np.inf
        best[asked], leads[asked] = table.argmax(1)[owners], table.max(1)[owners] - logits[asked]

    score_queries(model, visible, queries.rows, judge)
    logits, gains = (x.reshape(-1, len(facts)) for x in (logits, gains))
    suspicions, likelier = np.logaddexp.reduce(-gains) - np.log(len(gains)), best[: len(facts)]
    counts = AnswerCounts.of(visible)
    full = np.flatnonzero(counts.are_full(facts))
    rows, answers = seen(facts[full])
    likelier[full[rows]], leads[full] = answers, 1
    can_judge = (leads[: len(facts)] > 0) & counts.degrees[facts[:, ::2]].all(axis=1)
    return logits.mean(axis=0), suspicions, np.where(can_judge, likelier, -1)


def _usual_answers(graph: Graph, relations: Ints) -> np.ndarray:
    """For each of the relations, how often each entity answers it, and a little more."""
    counts, (distinct, places) = AnswerCounts.of(graph), np.unique(relations, return_inverse=True)
    size, half = len(graph.entities), len(graph.relations)
    table = np.full((len(distinct), size), _UNUSUAL, np.float32)
    for row, inverse in zip(table, (distinct + half) % (2 * half), strict=True):
        own = slice(*np.searchsorted(counts.queries[:-1], [inverse * size, (inverse + 1) * size]))
        row[counts.queries[own] % size] += counts.answers[own]
    return table[places]
