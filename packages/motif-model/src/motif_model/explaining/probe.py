"""Scoring one link again and again, each time without some facts."""

from functools import cache

import numpy as np
import torch
from torch import Tensor

from motif_model.calibration.signals import Scores, without_known
from motif_model.models.model import MotifModel
from motif_model.tasks.ranking import KnownAnswers
from motif_model.tasks.scorers import FusedScorer, scorer_for
from motif_theory import Graph
from motif_theory.rows import Ints


class Probe:
    """What the model has counted about the relations stays as it is in the whole graph."""

    def __init__(self, model: MotifModel, graph: Graph, link: Ints) -> None:
        self.model, self.graph = model, graph
        self.links = graph.both_ways(link) if model.config.inverses else link
        self._states = cache(lambda query: model.relation_states(graph, torch.tensor([query])))

    def without(self, facts: Ints) -> Graph:
        return self.graph.without(facts, keep_counts=True) if len(facts) else self.graph

    def logit(self, graph: Graph) -> float:
        """The link's logit as a tail."""
        link = self.links[:1]
        return float(self._logits(graph, link, link[:, 2])[0, link[0, 2]])

    def both_ways(self, graph: Graph) -> tuple[Scores, Scores]:
        """Its scores as a tail and as a head."""
        known, found = KnownAnswers.of_sources(graph, self.links[:, 0]), []
        for link in self.links[:, None]:
            logits, rivals = without_known(known, link, self._logits(graph, link, None))
            found.append(Scores(np.array([float(logits[0, link[0, 2]])]), rivals))
        return found[0], found[-1]

    @torch.no_grad()
    def _logits(self, graph: Graph, link: Ints, targets: Ints | None) -> Tensor:
        scorer = scorer_for(self.model, graph, 1, targets)
        if isinstance(scorer, FusedScorer):
            scorer.relation_states = lambda _: self._states(int(link[0, 1]))
        return next(scorer.logits(link[:, :2]))
