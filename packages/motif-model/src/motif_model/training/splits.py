"""What a run learns from: graphs and their validation facts."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from motif_model.data.hiding import Targets
from motif_model.data.sources import known_ids
from motif_model.tasks.ranking import KnownAnswers
from motif_model.training.settings import TrainingSettings
from motif_theory import Graph, InputError
from motif_theory.graphs.graph import Triple
from motif_theory.graphs.splitting import DEFAULT_SHARE, hold_out
from motif_theory.rows import Ints

_SPLIT_STREAM = 0


class SplitSizes(NamedTuple):
    """How many facts of a graph train and validate, and how many of those it holds in reverse."""

    name: str
    training: int
    validation: int
    validation_in_reverse: int


@dataclass(frozen=True)
class Split:
    """A graph to train on, and validation facts to predict on it or on another graph.

    Steps ask for the ``askable`` facts: all, or those of the ``wanted`` relations.
    """

    name: str
    graph: Graph
    known_in_training: KnownAnswers
    validation_graph: Graph
    validation: Ints
    filters: Ints
    known_in_validation: KnownAnswers
    wanted: NDArray[np.bool_] | None
    askable: Ints

    @classmethod
    def of(
        cls,
        name: str,
        graph: Graph,
        settings: TrainingSettings,
        validation: list[Triple] | None = None,
        validation_graph: Graph | None = None,
        filters: list[Triple] | None = None,
    ) -> Split:
        """Hold out a share of the facts, unless validation facts are given.

        Either way, neither graph keeps a validation fact.
        """
        random = np.random.default_rng([settings.seed, _SPLIT_STREAM])
        context = graph if validation_graph is None else validation_graph
        if validation is None:
            validation = context.triples(_held_out(context, settings, random))
        context = context.with_names_of(validation)
        held_out = random.permutation(context.ids(validation))
        hidden = held_out
        if settings.hold_out == "mirrors":
            hidden = np.concatenate([held_out, Targets(context, held_out).hidden_facts()])
        context = context.without(hidden)
        graph = graph.without(known_ids(graph, context.triples(hidden)))
        askable = _of_relations(graph, graph.facts, settings)
        held_out = _of_relations(context, held_out, settings)
        if not (len(askable) and len(held_out)):
            of = f" of {', '.join(settings.relations)}" if settings.relations else ""
            raise InputError(
                f"{name}: training needs at least one fact{of}, and another one to validate on."
            )
        others = known_ids(context, filters or [])
        return cls(
            name,
            graph,
            KnownAnswers(graph, graph.facts),
            context,
            held_out[: settings.validation_facts],
            others,
            KnownAnswers(context, np.concatenate([context.facts, hidden, others])),
            np.isin(graph.relations, settings.relations) if settings.relations else None,
            askable,
        )

    def validation_links(self, count: int | None, both_ways: bool) -> Ints:
        """The first ``count`` validation facts, or all, with their inverses if wanted."""
        facts = self.validation[:count]
        return self.validation_graph.both_ways(facts) if both_ways else facts

    def sizes(self) -> SplitSizes:
        in_reverse = Targets(self.validation_graph, self.validation).in_reverse
        return SplitSizes(self.name, len(self.askable), len(self.validation), int(in_reverse.sum()))


def _of_relations(graph: Graph, facts: Ints, settings: TrainingSettings) -> Ints:
    if not settings.relations:
        return facts
    return facts[np.isin(graph.relations, settings.relations)[facts[:, 1]]]


def _held_out(graph: Graph, settings: TrainingSettings, random: np.random.Generator) -> Ints:
    choices = _of_relations(graph, graph.facts, settings)
    if not len(choices):
        return choices
    count = min(max(1, round(DEFAULT_SHARE * len(choices))), settings.validation_facts)
    if settings.hold_out == "facts":
        return _single_facts(choices, count, random)
    wanted = np.unique(choices[:, 1]) if settings.relations else None
    return hold_out(graph, [count], random, wanted)[0]


def _single_facts(facts: Ints, count: int, random: np.random.Generator) -> Ints:
    """Random facts, but last of all those that are the first to mention one of their names."""
    facts = random.permutation(facts)
    introduces = np.zeros(len(facts), np.bool_)
    introduces[np.unique(facts[:, ::2], return_index=True)[1] // 2] = True
    introduces[np.unique(facts[:, 1], return_index=True)[1]] = True
    return facts[np.argsort(introduces, kind="stable")[:count]]
