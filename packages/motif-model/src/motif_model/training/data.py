"""What a run learns from: graphs, their validation facts, and the batch of each step."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from motif_model.evaluation import known_ids, with_names_of
from motif_model.ranking import KnownAnswers
from motif_model.training.settings import TrainingSettings
from motif_theory import Graph, InputError
from motif_theory.graph import Triple
from motif_theory.rows import Ints, rows_among

_VALIDATION_SHARE = 0.1
_SPLIT_STREAM, _BATCH_STREAM = range(2)


@dataclass(frozen=True)
class Split:
    """A graph to train on, and validation facts to predict on it or on another graph."""

    name: str
    graph: Graph
    known_in_training: KnownAnswers
    validation_graph: Graph
    validation: Ints
    known_in_validation: KnownAnswers

    @classmethod
    def of(
        cls,
        name: str,
        graph: Graph,
        settings: TrainingSettings,
        validation: list[Triple] | None = None,
        validation_graph: Graph | None = None,
    ) -> Split:
        """Hold out a share of the facts, unless validation facts are given.

        Either way, neither graph keeps a validation fact.
        """
        random = np.random.default_rng([settings.seed, _SPLIT_STREAM])
        context = graph if validation_graph is None else validation_graph
        if validation is None:
            validation = Graph(
                context.entities, context.relations, _held_out(context, random, settings)
            ).triples()
        context = with_names_of(context, validation)
        held_out = random.permutation(context.ids(validation))
        context, graph = context.without(held_out), graph.without(known_ids(graph, validation))
        if not (len(graph) and len(held_out)):
            raise InputError(
                f"{name}: training needs at least one fact, and another one to validate on."
            )
        return cls(
            name,
            graph,
            KnownAnswers(graph, graph.facts),
            context,
            held_out[: settings.validation_facts],
            KnownAnswers(context, np.concatenate([context.facts, held_out])),
        )


def _held_out(graph: Graph, random: np.random.Generator, settings: TrainingSettings) -> Ints:
    """Random facts, but last of all those that are the first to mention one of their names."""
    facts = random.permutation(graph.facts)
    introduces = np.zeros(len(facts), np.bool_)
    introduces[np.unique(facts[:, ::2], return_index=True)[1] // 2] = True
    introduces[np.unique(facts[:, 1], return_index=True)[1]] = True
    count = min(max(1, round(_VALIDATION_SHARE * len(facts))), settings.validation_facts)
    return facts[np.argsort(introduces, kind="stable")[:count]]


class Batch(NamedTuple):
    """One step's queries, and the graph without their answers.

    Column 0 of ``candidates`` is the answer, and the rest are negatives. ``has_negatives`` is false
    for a query that every entity answers.
    """

    graph: Graph
    sources: Ints
    queries: Ints
    candidates: Ints
    has_negatives: np.ndarray


def draw_batch(
    splits: Sequence[Split], settings: TrainingSettings, step: int, heads: bool
) -> Batch:
    """A function of the seed and the step alone, so every process and every resumed run agree.

    With ``heads``, half of the queries ask for a head, as the tail of the inverse relation.
    """
    random = np.random.default_rng([settings.seed, _BATCH_STREAM, step])
    sizes = np.array([len(split.graph) for split in splits])
    split = splits[random.choice(len(splits), p=sizes / sizes.sum())]
    graph, size = split.graph, settings.batch_size
    # A small graph repeats facts, since a batch that hid most of it would have nothing to go on.
    chosen = random.choice(len(graph), min(size, max(1, len(graph) // 4)), replace=False)
    facts = graph.facts[np.resize(chosen, size)]
    asks_head = heads & (2 * np.arange(size) + step % 2 >= size)
    links = np.where(asks_head[:, None], graph.inverted(facts), facts)
    links = links[np.argsort(links[:, 1], kind="stable")]  # neighbours then share their work

    rows, answers = split.known_in_training(links)
    candidates = np.tile(links[:, 2:], 1 + settings.negatives)
    has_negatives = np.bincount(rows) < len(graph.entities)
    for row in np.flatnonzero(has_negatives):
        known = np.sort(answers[rows == row])
        draws = random.integers(len(graph.entities) - len(known), size=settings.negatives)
        candidates[row, 1:] = draws + np.searchsorted(known - np.arange(len(known)), draws, "right")
    visible = graph.without(_hidden(graph, facts, settings))
    return Batch(visible, links[:, 0], links[:, 1], candidates, has_negatives)


def _hidden(graph: Graph, facts: Ints, settings: TrainingSettings) -> Ints:
    if settings.hide == "facts":
        return facts
    pairs = np.concatenate([facts[:, ::2], facts[:, ::-2]])
    return graph.facts[rows_among(graph.facts[:, ::2], pairs)]
