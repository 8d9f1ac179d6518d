"""The paths that carry a prediction: those that lose their effect with any one of their facts."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import torch

from motif_model.data.sources import GraphLike, as_graph
from motif_model.models.storage import ModelLike, as_model
from motif_model.ops.threads import in_parallel
from motif_model.tasks.predict import check_top
from motif_model.tasks.scorers import FusedScorer, scorer_for
from motif_model.tasks.scoring import evaluating, task_threads
from motif_theory import Graph
from motif_theory.graphs.graph import Triple
from motif_theory.output.progress import stage

_LONGEST = 4
_MOST_TRIED = 64
_FACTS_OF_ALL_TRIES = 5_000_000
_MOST_EXPANSIONS = 20_000
_LEAST_DROP = 1e-4  # more than rounding


class Path(NamedTuple):
    """Facts that lead from the head to the tail, each in its own direction or against it.

    Without any one of them, the logit falls by ``drop`` or more.
    """

    facts: tuple[Triple, ...]
    drop: float


class Explanation(NamedTuple):
    """A link, its logit on the graph without it, and its paths, the largest ``drop`` first."""

    head: str
    relation: str
    tail: str
    score: float
    paths: list[Path]

    def to_dict(self) -> dict[str, Any]:
        return {**self._asdict(), "paths": [path._asdict() for path in self.paths]}

    def route(self, path: Path) -> str:
        """A path as text, such as ``Ada -parent of-> Ben <-child of- Gita``."""
        text = here = self.head
        for head, relation, tail in path.facts:
            text += f" -{relation}-> {tail}" if head == here else f" <-{relation}- {head}"
            here = tail if head == here else head
        return text


@stage("Explaining")
@torch.no_grad()
def explain(
    graph: GraphLike, *, head: str, relation: str, tail: str, model: ModelLike = None, top: int = 5
) -> Explanation:
    """Take the most specific short paths, and measure the logit without each of their facts.

    What the model has counted about the relations stays as it is in the whole graph.

    Args:
        graph: The facts that the model sees.
        head: The head of the link, which is hidden if it is a fact.
        relation: Its relation.
        tail: Its tail.
        model: A model or where to load one from. By default, the pretrained one.
        top: The most paths to give.

    Returns:
        The link's logit, and the paths that carry it.
    """
    check_top(top)
    graph, network = as_graph(graph), as_model(model)
    link = graph.ids([(head, relation, tail)])
    (source, query, target), graph = link[0].tolist(), graph.without(link)
    with evaluating(network):
        states = cache(lambda: network.relation_states(graph, torch.tensor([query])))

        @torch.no_grad()
        def logit(removed: list[int]) -> float:
            rest = graph.without(graph.facts[removed], keep_counts=True) if removed else graph
            scorer = scorer_for(network, rest, 1, link[:, 2])
            if isinstance(scorer, FusedScorer):
                scorer.relation_states = lambda _: states()
            return float(next(scorer.logits(np.array([[source, query]])))[0, target])

        whole = logit([])
        tries = max(top, min(_MOST_TRIED, _FACTS_OF_ALL_TRIES // (len(graph) + 1)))
        longest = min(_LONGEST, max(network.config.entity_layers, 2 * bool(network.config.rules)))
        routes = list(islice(_specific_paths(graph, source, target, longest), tries))
        facts = list(dict.fromkeys(row for rows in routes for row in rows))
        logits = in_parallel(logit, ([row] for row in facts), task_threads(network, graph))
    without = dict(zip(facts, logits, strict=True))
    paths = [
        Path(tuple(graph.triples(graph.facts[rows])), whole - max(without[row] for row in rows))
        for rows in routes
    ]
    paths = sorted((path for path in paths if path.drop > _LEAST_DROP), key=lambda path: -path.drop)
    return Explanation(head, relation, tail, whole, paths[:top])


def _specific_paths(graph: Graph, source: int, target: int, longest: int) -> Iterator[list[int]]:
    """The rows of the facts of simple paths, by rising product of the degrees on the way."""
    starts, _, ends = graph.both_ways(graph.facts).T
    order = np.argsort(starts, kind="stable")
    degrees = np.bincount(starts, minlength=len(graph.entities))
    pointers, costs = np.append(0, degrees.cumsum()), np.log(2 + degrees)
    costs[target] = 0
    # The least cost from each entity to the target, with so many facts left.
    ahead = [np.where(np.arange(len(degrees)) == target, 0, np.inf)]
    for _ in range(longest - 1):
        ahead.append(ahead[0].copy())
        np.minimum.at(ahead[-1], starts, (costs + ahead[-2])[ends])
    queue: list[tuple[float, float, list[int], list[int]]] = [(0.0, 0.0, [source], [])]
    for _ in range(_MOST_EXPANSIONS):
        if not queue:
            return
        _, cost, entities, rows = heapq.heappop(queue)
        if rows and entities[-1] == target:
            yield rows
            continue
        steps = order[pointers[entities[-1]] : pointers[entities[-1] + 1]]
        totals = cost + costs[ends[steps]] + ahead[longest - len(rows) - 1][ends[steps]]
        for place in np.argsort(totals, kind="stable")[:_MOST_TRIED]:
            entity, row = int(ends[steps[place]]), int(steps[place]) % len(graph)
            is_new = (entity == target or entity not in entities) and row not in rows
            if is_new and totals[place] < np.inf:
                entry = totals[place], cost + costs[entity], [*entities, entity], [*rows, row]
                heapq.heappush(queue, entry)
