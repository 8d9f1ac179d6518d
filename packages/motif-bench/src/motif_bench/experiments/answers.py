"""How far a user can act on the answers: probabilities, wrong facts, fine-tuning and edits."""

import tempfile
import time
from dataclasses import dataclass
from itertools import chain

import numpy as np

import motif_model
from motif_bench.datasets.splits import Splits
from motif_model import MotifModel
from motif_theory import Graph, InputError, read_triples
from motif_theory.graphs.graph import Triple
from motif_theory.rows import rows_among

_BINS = 5
_PLANTED_SHARE = 0.01
_EDITS = 11

Figures = dict[str, float]


@dataclass(frozen=True)
class Trial:
    """One data set, model and seed. Each method is a measure."""

    splits: Splits
    model: MotifModel
    seed: int
    minutes: float

    def probabilities(self) -> Figures:
        """Set a tenth of all facts aside, and ask ``missing`` for as many links."""
        graph = self._whole()
        aside = self._random().permutation(graph.facts)[: len(graph) // 10]
        found = motif_model.missing_facts(graph.without(aside), model=self.model, top=len(aside))
        is_true = rows_among(graph.ids(link[:3] for link in found), aside)
        gaps = np.array([link.probability for link in found], float) - is_true
        error = np.mean([abs(own.mean()) for own in np.array_split(gaps, _BINS)])
        return {"precision": is_true.sum() / len(aside), "error": float(error)}

    def audit(self) -> Figures:
        """Plant wrong facts, each a copy of one with the tail of another of its relation."""
        graph, random = self._whole(), self._random()
        facts = graph.facts[np.argsort(graph.facts[:, 1], kind="stable")]
        made = facts[random.integers(len(facts), size=len(facts))]
        starts, stops = (np.searchsorted(facts[:, 1], made[:, 1] + i) for i in (0, 1))
        made[:, 2] = facts[random.integers(starts, stops), 2]
        made = made[~rows_among(made, facts) & (made[:, 0] != made[:, 2])]
        planted = Graph(graph.entities, graph.relations, made).facts[
            : int(_PLANTED_SHARE * len(graph))
        ]
        spoilt = Graph(graph.entities, graph.relations, np.vstack([graph.facts, planted]))
        started = time.perf_counter()
        found = motif_model.audit(spoilt, model=self.model, top=len(planted))
        return {
            "precision": rows_among(graph.ids(row[:3] for row in found), planted).sum()
            / len(planted),
            "checked": found.checked / found.possible,
            "seconds": time.perf_counter() - started,
        }

    def tuning(self) -> Figures:
        """Fine-tune on the training facts with no option but the minutes, and test."""
        stage, started = self.splits.test, time.perf_counter()
        tuned = self._tuned()
        seconds, graph = time.perf_counter() - started, stage.graph()
        before, after = (
            motif_model.evaluate(
                graph, stage.targets, model=model, filters=[stage.filters], hide_known=False
            ).mrr
            for model in (self.model, tuned)
        )
        return {"before": before, "after": after, "gain": after - before, "seconds": seconds}

    def negatives(self) -> Figures:
        """Fine-tune, and tell the test facts from the links in ``test_negatives.txt``.

        As in CoDEx, each relation's threshold is the best one on the validation links.
        """
        valid, test = (
            (stage.targets, read_triples(self.splits.data_set.folder / f"{name}_negatives.txt"))
            for name, stage in (("valid", self.splits.validation), ("test", self.splits.test))
        )
        graph, tuned = Graph.from_triples(self.splits.training.facts), self._tuned()

        def judged(true: list[Triple], false: list[Triple]) -> tuple[np.ndarray, ...]:
            links = motif_model.score(graph, true + false, model=tuned, probabilities=True)
            columns = [link.relation for link in links], [link.probability for link in links]
            return *map(np.array, columns), np.arange(len(links)) < len(true)

        (relations, chances, labels), (asked, found, right) = judged(*valid), judged(*test)
        thresholds = np.full(len(asked), _threshold(chances, labels))
        for relation in np.unique(relations):
            own = relations == relation
            thresholds[asked == relation] = _threshold(chances[own], labels[own])
        return {"accuracy": float(np.mean((found > thresholds) == right))}

    def edits(self) -> Figures:
        """Add a test fact to the training graph and ask for its head, in the median of some."""
        predictor, seconds = motif_model.Predictor(self.splits.training.facts, self.model), []
        for head, relation, tail in self.splits.test.targets[:_EDITS]:
            started = time.perf_counter()
            predictor.add([(head, relation, tail)])
            predictor.predict(head=head, relation=relation)
            seconds.append(time.perf_counter() - started)
        return {"seconds": float(np.median(seconds))}

    def _random(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def _whole(self) -> Graph:
        if self.splits.data_set.inference:
            raise InputError(f"{self.splits.data_set.name} has two graphs, and this takes one.")
        return Graph.from_triples(chain(*self.splits.test))

    def _tuned(self) -> MotifModel:
        with tempfile.TemporaryDirectory() as folder:
            return motif_model.train(
                self.splits.training.graph(),
                folder,
                init=self.model,
                minutes=self.minutes,
                seed=self.seed,
                device=self.model.device,
            ).model


def _threshold(chances: np.ndarray, labels: np.ndarray) -> float:
    """The cut with the most right answers, at the geometric mean of the links beside it."""
    order = np.argsort(chances, kind="stable")
    right = np.append(0, np.cumsum(np.where(labels[order], -1, 1)))
    bounds = np.concatenate([[0], chances[order], [1]])
    best = int(right.argmax())
    return float(np.sqrt(bounds[best] * bounds[best + 1])) if best < len(order) else 1.0
