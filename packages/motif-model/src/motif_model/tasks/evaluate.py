"""Link-prediction metrics for named targets."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motif_model.data.hiding import Targets
from motif_model.data.sources import (
    GraphLike,
    as_graph,
    as_links,
    as_sources,
    known_ids,
    require_shared_names,
    source_label,
)
from motif_model.distributed import process_group
from motif_model.models.storage import ModelLike, as_model
from motif_model.tasks.popularity import rank_by_popularity
from motif_model.tasks.ranking import KnownAnswers, Ranks, load_kernels, rank_links
from motif_model.tasks.reliability import ReliabilityBin, draw_reliability, measure_reliability
from motif_model.tasks.scoring import Progress, with_progress
from motif_theory import Graph, InputError
from motif_theory.graphs.graph import Triple
from motif_theory.graphs.splitting import DEFAULT_SHARE, count_of_share, generator, hold_out
from motif_theory.text import FilePath

HITS_AT = (1, 3, 10)
MOST_OWN_TARGETS = 2000


@dataclass(frozen=True)
class Evaluation:
    """The result of ``evaluate``. Its arrays have the tail query of each target, then the heads.

    Attributes:
        ranks: The model's ``optimistic`` and ``pessimistic`` rank for each query.
        popularity: The same for ranking entities by how often they answer the relation.
        relations: The relation of each query.
        in_reverse: For each query, whether the model saw its target reversed or mirrored.
        seconds: The time that the model took, with the lift.
        targets_in_graph: How many given targets are facts of the graph.
        targets_with_unknown_names: How many have a name that the graph lacks.
        targets_in_reverse: How many the graph holds reversed, or under a mirrored relation.
        reliability: If it was asked for, how often the links of each probability are true.
    """

    ranks: Ranks
    popularity: Ranks
    relations: tuple[str, ...]
    in_reverse: NDArray[np.bool_]
    seconds: float
    targets_in_graph: int
    targets_with_unknown_names: int
    targets_in_reverse: int
    reliability: tuple[ReliabilityBin, ...] = ()

    @property
    def mrr(self) -> float:
        """The pessimistic mean reciprocal rank."""
        return self.metrics()["mrr"]

    def metrics(self, ties: str = "pessimistic") -> dict[str, float]:
        """MRR, hits and mean rank. ``ties`` may also be ``optimistic``, or ``realistic``."""
        return _metrics(self.ranks.by_rule(ties))

    def by_relation(self, ties: str = "pessimistic") -> dict[str, dict[str, float]]:
        """The metrics, ``queries`` and ``popularity_mrr`` of each relation, the largest first."""
        places = defaultdict(list)
        for place, relation in enumerate(self.relations):
            places[relation].append(place)
        groups = sorted(places.items(), key=lambda group: -len(group[1]))
        return self._of_parts(dict(groups), ties)

    def by_reverse(self, ties: str = "pessimistic") -> dict[str, dict[str, float]]:
        """The same for the queries ``in_reverse`` and ``not_in_reverse``, where there are any."""
        masks = {"in_reverse": self.in_reverse, "not_in_reverse": ~self.in_reverse}
        return self._of_parts({name: mask for name, mask in masks.items() if mask.any()}, ties)

    def to_dict(self) -> dict[str, Any]:
        """The JSON of the command."""
        return {
            **self.metrics(),
            "queries": len(self.ranks.pessimistic),
            "seconds": self.seconds,
            "optimistic": self.metrics("optimistic"),
            "realistic": self.metrics("realistic"),
            "popularity": _metrics(self.popularity.pessimistic),
            "targets_in_graph": self.targets_in_graph,
            "targets_with_unknown_names": self.targets_with_unknown_names,
            "targets_in_reverse": self.targets_in_reverse,
            **(self.by_reverse() if self.targets_in_reverse else {}),
            **(
                {"reliability": [b._asdict() for b in self.reliability]} if self.reliability else {}
            ),
        }

    def draw_reliability(self, path: FilePath) -> None:
        """Draw ``reliability`` as SVG or PNG."""
        if not self.reliability:
            raise InputError("Evaluate with reliability=True first.")
        draw_reliability(self.reliability, path)

    def _of_parts(self, parts: dict[str, Any], ties: str) -> dict[str, dict[str, float]]:
        ours, baseline = self.ranks.by_rule(ties), self.popularity.by_rule(ties)
        return {
            name: _metrics(ours[own])
            | {"queries": len(ours[own]), "popularity_mrr": _metrics(baseline[own])["mrr"]}
            for name, own in parts.items()
        }


def _metrics(ranks: np.ndarray) -> dict[str, float]:
    hits = {f"hits@{k}": float(np.mean(ranks <= k)) for k in HITS_AT}
    return {"mrr": float(np.mean(1 / ranks)), **hits, "mr": float(np.mean(ranks))}


def evaluate(
    graph: GraphLike,
    targets: GraphLike | None = None,
    *,
    model: ModelLike = None,
    filters: GraphLike | Iterable[GraphLike] = (),
    tails_only: bool = False,
    share: float | None = None,
    seed: int = 0,
    hide_known: bool = True,
    reliability: bool = False,
    progress: Progress | None = None,
    sharded: bool = False,
) -> Evaluation:
    """Rank the head and the tail of every target among all entities, given the graph.

    Args:
        graph: The facts that the model sees.
        targets: The facts to predict. Names that only they have join the graph, with no facts.
            By default, some of the graph's own facts are held out, as ``split_graph`` does it.
        model: A model or where to load one from. By default, the pretrained one.
        filters: More true facts. Like those of the graph and the targets, they are no rivals.
        tails_only: Whether to leave out the queries for heads.
        share: Without targets, the share of the facts to hold out. By default a tenth, up to 2,000.
        seed: Without targets, decides which facts are held out.
        hide_known: Whether targets that are facts of the graph are hidden, with their mirror
            images. False follows a benchmark to the letter, and lets the model see them.
        reliability: Whether to check the probabilities too, against the targets and the filters.
        progress: Is called with the numbers of queries that are done, and in all.
        sharded: Whether the processes of ``torchrun`` all make this call, and share the queries.

    Returns:
        The ranks, their metrics, and those of a baseline.
    """
    graph = as_graph(graph)
    if targets is None:
        graph, named = _own_split(graph, share, seed)
    elif share is not None:
        raise InputError("Give targets or a share of the facts to hold out, not both.")
    elif not (named := as_links(targets, graph)):
        raise InputError("There are no targets to evaluate.")
    unknown = sum(not graph.has_names(triple) for triple in named)
    graph = graph.with_names_of(named)
    facts = graph.ids(named)
    true_facts = [graph.facts, facts]
    for source in as_sources(filters):
        triples = as_links(source, graph)
        require_shared_names(graph, triples, source_label(source, "A filter"), or_covers=True)
        true_facts.append(known_ids(graph, triples))
    known, asked = KnownAnswers(graph, np.concatenate(true_facts)), Targets(graph, facts)
    links = facts if tails_only else graph.both_ways(facts)
    sides = len(links) // len(facts)
    network = as_model(model)
    load_kernels(network)

    ranks, seconds = np.zeros((4, len(links)), np.int64), 0.0
    rounds = (
        (visible, np.concatenate([own + side * len(facts) for side in range(sides)]))
        for visible, own in (asked.rounds() if hide_known else [(graph, np.arange(len(facts)))])
    )
    with process_group(network.device) if sharded else nullcontext() as processes:
        for visible, places, report in with_progress(rounds, links, progress):
            started = time.perf_counter()
            ranks[:2, places] = rank_links(
                network, visible, links[places], known, report, processes
            )
            seconds += time.perf_counter() - started
            ranks[2:, places] = rank_by_popularity(visible, links[places], known)
    in_reverse, bins = asked.in_reverse, []
    if reliability:
        rest = graph.without(asked.hidden_facts())
        bins = measure_reliability(network, rest, np.concatenate(true_facts))
    return Evaluation(
        Ranks(*ranks[:2]),
        Ranks(*ranks[2:]),
        tuple(graph.relations[relation] for relation in facts[:, 1].tolist()) * sides,
        np.tile(in_reverse, sides),
        seconds,
        int(asked.in_graph.sum()),
        unknown,
        int(in_reverse.sum()),
        tuple(bins),
    )


def _own_split(graph: Graph, share: float | None, seed: int) -> tuple[Graph, list[Triple]]:
    count = count_of_share(graph, DEFAULT_SHARE if share is None else share)
    (held_out,) = hold_out(
        graph, [count if share else min(count, MOST_OWN_TARGETS)], generator(seed)
    )
    return graph.without(held_out), graph.triples(held_out)
