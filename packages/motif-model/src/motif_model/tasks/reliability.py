"""Whether links that get a probability are true that often."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from motif_model.calibration.limits import too_small
from motif_model.calibration.lookup import find_calibration, link_probabilities
from motif_model.calibration.plan import plan_for
from motif_model.calibration.samples import sampled_non_facts, sampled_queries
from motif_model.calibration.signals import scores_as_heads
from motif_model.models.model import MotifModel
from motif_theory import Graph, InputError
from motif_theory.output.drawing import save_figure
from motif_theory.output.progress import stage
from motif_theory.rows import Ints, first_occurrences, rows_among
from motif_theory.text import FilePath

_BOUNDS = np.array([0.02, 0.1, 0.2, 0.4, 0.6, 0.8])


class ReliabilityBin(NamedTuple):
    """Links of about one probability.

    Attributes:
        probability: Their mean probability.
        true_share: The share of them that are held-out facts.
        links: How many there are, as estimated from a sample.
    """

    probability: float
    true_share: float
    links: float


@stage("Checking the probabilities")
def measure_reliability(model: MotifModel, graph: Graph, true_facts: Ints) -> list[ReliabilityBin]:
    """The true facts that the graph lacks are taken to be all that it lacks."""
    held_out = true_facts[~rows_among(true_facts, graph.facts)]
    held_out, random = held_out[first_occurrences(held_out)], np.random.default_rng(1)
    calibration = find_calibration(model, graph, len(held_out) / (len(held_out) + len(graph)))
    if calibration is None:
        raise InputError(too_small(graph))
    plan = plan_for(model, graph)
    queries = sampled_queries(graph, plan.queries, random)
    links, as_tails, weights = sampled_non_facts(model, graph, *queries, plan.links, random)
    as_heads = scores_as_heads(model, graph, links, as_tails)
    others = calibration.probabilities(graph, links, as_tails, as_heads)
    true = random.permutation(held_out)[: plan.links // 2]
    chances = np.concatenate([link_probabilities(model, graph, true, calibration)[0], others])
    is_true = np.arange(len(chances)) < len(true)
    weights = np.concatenate(
        [np.full(len(true), len(held_out) / len(true)), weights * ~rows_among(links, held_out)]
    )
    bins = np.searchsorted(_BOUNDS, chances)
    sizes, sums, hits = (np.bincount(bins, weights * x).tolist() for x in (1, chances, is_true))
    return [ReliabilityBin(a / n, b / n, n) for n, a, b in zip(sizes, sums, hits, strict=True) if n]


def draw_reliability(bins: Sequence[ReliabilityBin], path: FilePath) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5, 5), layout="constrained")
    axes = figure.add_subplot(xlabel="probability", ylabel="share that is true", aspect="equal")
    axes.plot([0, 1], [0, 1], color="0.6", linestyle="--", label="perfect")
    axes.plot(
        [b.probability for b in bins], [b.true_share for b in bins], marker="o", label="measured"
    )
    for probability, share, links in bins:
        place = {"xytext": (6, -10), "textcoords": "offset points"}
        axes.annotate(f"{links:,.0f} links", (probability, share), size=8, **place)  # type: ignore[arg-type]
    axes.legend(loc="upper left")
    save_figure(figure, path)
