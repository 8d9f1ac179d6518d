"""Link-prediction metrics for named targets."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np

from motif_model.distributed import process_group
from motif_model.graphs import GraphLike, as_graph, as_sources, as_triples
from motif_model.inference import Progress
from motif_model.ranking import KnownAnswers, Ranks, load_kernels, rank_links
from motif_model.storage import ModelLike, as_model
from motif_theory import Graph, InputError
from motif_theory.graph import Triple
from motif_theory.rows import Ints, rows_among

HITS_AT = (1, 3, 10)


@dataclass(frozen=True)
class Evaluation:
    """``ranks`` has the tail query of each target in order, and then the head queries.

    ``relations`` names the relation of each of them.
    """

    ranks: Ranks
    seconds: float
    targets_in_graph: int
    targets_with_unknown_names: int
    relations: tuple[str, ...]

    @property
    def mrr(self) -> float:
        """The pessimistic mean reciprocal rank."""
        return self.metrics()["mrr"]

    def metrics(self, ties: str = "pessimistic") -> dict[str, float]:
        """MRR, hits and mean rank. The ``realistic`` rank is the mean of the other two."""
        return _metrics(self._ranks(ties))

    def by_relation(self, ties: str = "pessimistic") -> dict[str, dict[str, float]]:
        """The metrics and the number of ``queries`` of each relation, the most frequent first."""
        ranks, places = self._ranks(ties), defaultdict(list)
        for place, relation in enumerate(self.relations):
            places[relation].append(place)
        groups = sorted(places.items(), key=lambda group: -len(group[1]))
        return {name: {**_metrics(ranks[own]), "queries": len(own)} for name, own in groups}

    def _ranks(self, ties: str) -> np.ndarray:
        by_rule = {**self.ranks._asdict(), "realistic": np.mean(self.ranks, axis=0)}
        if ties not in by_rule:
            raise InputError(f"ties must be one of {', '.join(by_rule)}, not {ties!r}.")
        return np.asarray(by_rule[ties])

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.metrics(),
            "queries": len(self.ranks.pessimistic),
            "seconds": self.seconds,
            "optimistic": self.metrics("optimistic"),
            "realistic": self.metrics("realistic"),
            "targets_in_graph": self.targets_in_graph,
            "targets_with_unknown_names": self.targets_with_unknown_names,
        }


def _metrics(ranks: np.ndarray) -> dict[str, float]:
    hits = {f"hits@{k}": float(np.mean(ranks <= k)) for k in HITS_AT}
    return {"mrr": float(np.mean(1 / ranks)), **hits, "mr": float(np.mean(ranks))}


def evaluate(
    graph: GraphLike,
    targets: GraphLike,
    *,
    model: ModelLike = None,
    filters: GraphLike | Iterable[GraphLike] = (),
    tails_only: bool = False,
    progress: Progress | None = None,
    sharded: bool = False,
) -> Evaluation:
    """Rank the head and the tail of every target among all entities, given the graph.

    Answers that the graph, the targets or the ``filters`` hold are not counted as rivals. Names
    that only targets have join the graph, with no facts. ``progress(done, total)`` hears the count.
    With ``sharded``, the processes of ``torchrun`` all make this call, and share the queries.
    """
    graph, named_targets = as_graph(graph), as_triples(targets)
    named_filters = [triple for source in as_sources(filters) for triple in as_triples(source)]
    if not named_targets:
        raise InputError("There are no targets to evaluate.")
    network = as_model(model)
    load_kernels(network)

    started = time.perf_counter()
    unknown = sum(not graph.has_names(triple) for triple in named_targets)
    graph = graph.with_names_of(named_targets)
    facts = graph.ids(named_targets)
    others = known_ids(graph, named_filters)
    known = KnownAnswers(graph, np.concatenate([graph.facts, facts, others]))
    links = facts if tails_only else graph.both_ways(facts)
    with process_group(network.device) if sharded else nullcontext() as processes:
        ranks = rank_links(network, graph, links, known, progress, processes)
    in_graph = int(rows_among(facts, graph.facts).sum())
    relations = tuple(relation for _, relation, _ in named_targets) * (len(links) // len(facts))
    return Evaluation(ranks, time.perf_counter() - started, in_graph, unknown, relations)


def known_ids(graph: Graph, triples: list[Triple]) -> Ints:
    """The ids of those triples whose names the graph has."""
    return graph.ids(filter(graph.has_names, triples))
