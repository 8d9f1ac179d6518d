"""A graph and a model for a running program."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from threading import Lock
from typing import Any

from motif_model.calibration.limits import DEFAULT_MISSING_SHARE, check_share
from motif_model.calibration.lookup import carry_over
from motif_model.data.editing import with_facts, without_facts
from motif_model.data.sources import GraphLike, as_graph, as_links
from motif_model.explaining.explanation import Explanation
from motif_model.models.storage import ModelLike, as_model
from motif_model.tasks.audit import Suspects, audit
from motif_model.tasks.explain import explain
from motif_model.tasks.missing import MissingFacts, missing_facts
from motif_model.tasks.predict import Answers, Prediction, predict, predict_many, score
from motif_theory import Graph
from motif_theory.graphs.graph import Triple


class Predictor:
    """Holds a graph and a model. Any number of threads may ask it, and change its facts.

    A question sees the graph as it was when the question was asked. The methods take the keywords
    of the functions with their names.

    Args:
        graph: The first facts.
        model: A model or where to load one from. By default, the pretrained one.
        missing_share: The share of all true facts that the graph is taken to lack.

    Attributes:
        graph: The facts as they are now.
        model: The model, which is put in evaluation mode.
    """

    def __init__(
        self,
        graph: GraphLike,
        model: ModelLike = None,
        *,
        missing_share: float = DEFAULT_MISSING_SHARE,
    ) -> None:
        check_share(missing_share)
        self.graph, self.model = as_graph(graph), as_model(model).eval()
        self._share, self._lock = missing_share, Lock()

    def add(self, facts: GraphLike) -> None:
        """Add rows of a head, a relation and a tail. New names join the graph."""
        self._change(with_facts, facts)

    def remove(self, facts: GraphLike) -> None:
        """Remove such rows. If one is no fact, that is an error and nothing is removed."""
        self._change(without_facts, facts)

    def predict(self, **options: Any) -> list[Prediction]:
        """The best answers to one query."""
        return predict(self.graph, **self._with(options))

    def predict_many(self, queries: GraphLike, **options: Any) -> list[Answers]:
        """The best answers to each of many."""
        return predict_many(self.graph, queries, **self._with(options))

    def score(self, links: GraphLike, **options: Any) -> list[Prediction]:
        """The numbers of given links."""
        return score(self.graph, links, **self._with(options))

    def missing_facts(self, **options: Any) -> MissingFacts:
        """The most likely links that are no facts."""
        return missing_facts(self.graph, **self._with(options))

    def explain(self, **options: Any) -> Explanation:
        """What speaks for a link."""
        return explain(self.graph, **self._with(options))

    def audit(self, **options: Any) -> Suspects:
        """The facts that are most likely wrong."""
        return audit(self.graph, model=self.model, **options)

    def _with(self, options: dict[str, Any]) -> dict[str, Any]:
        return {"model": self.model, "missing_share": self._share} | options

    def _change(self, edit: Callable[[Graph, Sequence[Triple]], Graph], facts: GraphLike) -> None:
        with self._lock:
            changed = edit(self.graph, as_links(facts, self.graph))
            carry_over(self.model, self.graph, changed, self._share)
            self.graph = changed
