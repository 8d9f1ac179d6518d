"""What a run learns from: graphs and their validation facts."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from motif_model.evaluation import known_ids
from motif_model.ranking import KnownAnswers
from motif_model.training.settings import TrainingSettings
from motif_theory import Graph, InputError
from motif_theory.graph import Triple
from motif_theory.rows import Ints

_VALIDATION_SHARE = 0.1
_SPLIT_STREAM = 0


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
        context = context.with_names_of(validation)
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
