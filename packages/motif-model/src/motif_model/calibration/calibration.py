"""A model's calibration on one graph."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from motif_model.calibration.fit import fit, sigmoid
from motif_model.calibration.plan import plan_for
from motif_model.calibration.samples import sampled_non_facts, sampled_queries
from motif_model.calibration.signals import (
    SIGNAL_COUNT,
    Numbers,
    Scores,
    scores_as_heads,
    scores_of,
    signals,
)
from motif_model.data.hiding import AsIfMissing
from motif_model.models.model import MotifModel
from motif_theory import Graph, InputError
from motif_theory.output.progress import stage
from motif_theory.rows import Ints, rows_among

_SUREST = 0.999  # no sample of this size shows more


@dataclass(frozen=True)
class Calibration:
    """The log-odds of a link are its ``signals`` times ``weights``.

    ``by_relation`` has what some relations add to the first two weights. ``edits`` counts the facts
    that have changed since it was made.
    """

    weights: list[float]
    by_relation: dict[str, list[float]]
    edits: int = 0

    @classmethod
    def of(cls, model: MotifModel, graph: Graph, missing_share: float) -> Calibration:
        """Hide a few facts at a time, and learn to tell them from the links that are no facts."""
        plan, random = plan_for(model, graph), np.random.default_rng(0)
        hiding, parts = AsIfMissing(graph, missing_share), []
        hidden = graph.facts[random.choice(len(graph), (plan.folds, plan.size), replace=False)]
        queries, of_query = sampled_queries(graph, plan.queries, random)
        with stage("Calibrating") as progress:
            for fold, own in enumerate(np.array_split(np.arange(len(queries)), plan.folds)):
                progress(fold, plan.folds)
                visible, facts = hiding.without(hidden[fold], random), hidden[fold]
                links, as_tails, weights = sampled_non_facts(
                    model, visible, queries[own], of_query[own], plan.links // plan.folds, random
                )
                kept = np.flatnonzero(~rows_among(links, graph.facts))
                links = np.concatenate([facts, links[kept]])
                as_tails = Scores.joined([scores_of(model, visible, facts), as_tails.take(kept)])
                as_heads = scores_as_heads(model, visible, links, as_tails)
                table = signals(visible, links, as_tails, as_heads)
                is_hidden = np.arange(len(links)) < len(facts)
                weights = np.concatenate([np.ones(len(facts)), weights[kept]])
                parts.append((table, links[:, 1], is_hidden, weights))
        missing = len(graph) * missing_share / (1 - missing_share)
        table, relations, is_hidden, weights = map(np.concatenate, zip(*parts, strict=True))
        shared, extra = fit(table, relations, is_hidden, weights, is_hidden.sum() / missing)
        return cls(shared.tolist(), {graph.relations[r]: x.tolist() for r, x in extra.items()})

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Calibration:
        try:
            weights = np.array(saved["weights"], float).reshape(SIGNAL_COUNT)
            extra = {str(r): np.array(x, float).reshape(2) for r, x in saved["by_relation"].items()}
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise InputError(f"The model's calibration is damaged: {error}.") from None
        return cls(weights.tolist(), {relation: x.tolist() for relation, x in extra.items()})

    def to_dict(self) -> dict[str, Any]:
        return {"weights": self.weights, "by_relation": self.by_relation}

    def log_odds(self, graph: Graph, links: Ints, as_tails: Scores, as_heads: Scores) -> Numbers:
        """Of links that are no facts of the graph."""
        table = signals(graph, links, as_tails, as_heads)
        asked, places = np.unique(links[:, 1], return_inverse=True)
        extra = [self.by_relation.get(graph.relations[r], [0.0, 0.0]) for r in asked.tolist()]
        own = (np.reshape(extra, (-1, 2))[places] * table[:, :2]).sum(axis=1)
        return np.asarray(table @ np.array(self.weights) + own)

    def probabilities(
        self, graph: Graph, links: Ints, as_tails: Scores, as_heads: Scores
    ) -> Numbers:
        return sigmoid(self.log_odds(graph, links, as_tails, as_heads)).clip(max=_SUREST)
