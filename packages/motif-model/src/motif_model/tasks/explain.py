"""What carries a prediction, measured by scoring it again without the facts in question."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice

import numpy as np

from motif_model.calibration.limits import DEFAULT_MISSING_SHARE, is_wanted
from motif_model.calibration.lookup import find_calibration
from motif_model.data.sources import GraphLike, as_graph
from motif_model.explaining.explanation import Explanation, Path, Reason
from motif_model.explaining.grounds import Ground, Grounds
from motif_model.explaining.paths import MOST_TRIED, specific_paths
from motif_model.explaining.probe import Probe
from motif_model.models.storage import ModelLike, as_model
from motif_model.ops.threads import in_parallel
from motif_model.tasks.predict import check_top
from motif_model.tasks.scoring import evaluating, task_threads
from motif_theory import Graph
from motif_theory.output.progress import stage
from motif_theory.rows import Ints
from motif_theory.rules import rule_kinds
from motif_theory.rules.kind import DEFAULT_KINDS

_LONGEST = 4
_FACTS_OF_ALL_TRIES = 2_000_000
_LEAST_DROP = 1e-4  # more than rounding
_TELLING_DROP = 0.1


@stage("Explaining")
def explain(
    graph: GraphLike,
    *,
    head: str,
    relation: str,
    tail: str,
    model: ModelLike = None,
    top: int = 5,
    probabilities: bool | None = None,
    missing_share: float = DEFAULT_MISSING_SHARE,
) -> Explanation:
    """Find the rules and the paths that speak for a link, and measure its numbers without each.

    Args:
        graph: The facts that the model sees.
        head: The head of the link, which is hidden if it is a fact.
        relation: Its relation.
        tail: Its tail.
        model: A model or where to load one from. By default, the pretrained one.
        top: The most reasons to give, and the most paths.
        probabilities: Whether to give them. By default, where that takes a few seconds at most.
        missing_share: The share of all true facts that the graph is taken to lack.

    Returns:
        The link's logits and probability, and what carries them.
    """
    check_top(top)
    graph, network = as_graph(graph), as_model(model)
    link = graph.ids([(head, relation, tail)])
    wanted = is_wanted(graph, probabilities, None)
    calibration = find_calibration(network, graph, missing_share, wanted, 1)
    graph = rest if len(rest := graph.without(link)) < len(graph) else graph
    probe, grounds = Probe(network, graph, link), Grounds(graph, link)
    tries = max(top, min(MOST_TRIED, _FACTS_OF_ALL_TRIES // (len(graph) + 1)))

    seen: dict[frozenset[tuple[int, ...]], Ground] = {}

    def numbers(steps: Ints) -> tuple[float, float, float | None]:
        rest = probe.without(_stored(graph, steps))
        as_tail, as_head = probe.both_ways(rest)
        chance = None
        if calibration:
            chance = float(calibration.probabilities(rest, link, as_tail, as_head)[0])
        return float(as_tail.logits[0]), float(as_head.logits[0]), chance

    def is_new(ground: Ground) -> bool:
        """Two rules that rest on the same facts would get the same numbers."""
        key = frozenset(map(tuple, _stored(graph, ground.key).tolist()))
        return seen.setdefault(key, ground) is ground

    def measured(found: Iterable[Ground]) -> list[Reason]:
        tried = list(islice(filter(is_new, found), tries))
        reasons = []
        for ground, (as_tail, as_head, chance) in zip(
            tried,
            in_parallel(numbers, (g.key for g in tried), task_threads(network, graph)),
            strict=True,
        ):
            paths = tuple(tuple(graph.triples(_stored(graph, path))) for path in ground.paths)
            drops = whole[0] - as_tail, whole[1] - as_head
            reasons.append(Reason(ground.kind, ground.text, ground.rule, paths, *drops, chance))
        return [reason for reason in reasons if _strength(reason) > _LEAST_DROP]

    with evaluating(network):
        whole = numbers(link[:0])
        routes = _routes(probe, whole[0], tries)
        by_rule = sorted([*grounds.short_paths(), *grounds.shared()], key=lambda g: -g.confidence)
        reasons = measured(by_rule) + measured(
            islice(grounds.long_paths([r for r, _ in routes]), top)
        )
        if max(map(_strength, reasons), default=0) < _TELLING_DROP:
            reasons += measured(grounds.own_facts())
    names = DEFAULT_KINDS * rules if isinstance(rules := network.config.rules, bool) else rules
    kinds = dict(zip(names, rule_kinds(names), strict=True))
    return Explanation(
        *graph.triples(link)[0],
        whole[0],
        [Path(tuple(graph.triples(_stored(graph, steps))), drop) for steps, drop in routes[:top]],
        whole[1],
        (whole[0] + whole[1]) / 2,
        whole[2],
        sorted(reasons, key=_strength, reverse=True)[:top],
        list(grounds.of_other_kinds(kinds, network.config.distinct)),
    )


def _routes(probe: Probe, whole: float, tries: int) -> list[tuple[Ints, float]]:
    """The steps of the most specific paths, and the least drop without one of them."""
    graph, config, (source, _, target) = probe.graph, probe.model.config, probe.links[0].tolist()
    longest = min(_LONGEST, max(config.entity_layers, 2 * bool(config.rules)))
    routes = list(islice(specific_paths(graph, source, target, longest), tries))
    rows = list(dict.fromkeys(step % len(graph) for steps in routes for step in steps))
    logits = in_parallel(
        lambda row: probe.logit(probe.without(graph.facts[[row]])),
        rows,
        task_threads(probe.model, graph),
    )
    without, steps = dict(zip(rows, logits, strict=True)), graph.with_inverses().facts
    drops = [whole - max(without[step % len(graph)] for step in own) for own in routes]
    order = np.argsort(np.negative(drops), kind="stable").tolist()
    return [(steps[routes[i]], drops[i]) for i in order if drops[i] > _LEAST_DROP]


def _strength(reason: Reason) -> float:
    return (reason.drop + reason.head_drop) / 2


def _stored(graph: Graph, steps: Ints) -> Ints:
    """The facts that steps go along, or against."""
    count = len(graph.relations)
    return np.where(steps[:, 1:2] < count, steps, steps[:, ::-1] - [0, count, 0])
