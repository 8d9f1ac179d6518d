"""Testing a model against the colouring that is meant to bound it."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from motif_theory import Graph, InputError, LimitError, colour_links, motif_set, refines
from motif_theory.architectures import Architecture, ArchitectureLike, as_architecture
from motif_theory.architectures.stored import from_config
from motif_theory.graphs.graph import Triple
from motif_theory.motifs.catalogue import MOTIFS

_ROUNDING = 1e-7  # in float64, as a share of the largest logit
_MOST_SOURCES = 12


class Counterexample(NamedTuple):
    """Two links that have one colour, and that a model scores differently.

    Attributes:
        graph: The graph, without inverse facts.
        links: The two links. The name of an inverse relation ends in ``⁻``.
        scores: Their logits.
    """

    graph: Graph
    links: tuple[Triple, Triple]
    scores: tuple[float, float]


def find_counterexample(
    model: nn.Module,
    motifs: ArchitectureLike | None = None,
    *,
    examples: int = 100,
    **colouring: Any,
) -> Counterexample | None:
    """Search drawn graphs for two links that a model tells apart and a motif set cannot.

    It needs Hypothesis, which the extra ``motif-theory[testing]`` installs.

    Args:
        model: Any module that is called as a ``MotifModel`` is. A copy runs in float64.
        motifs: A motif set with any prefixes, or another model. By default the model's own, with
            its lift, its direction of messages, its degrees and its rules.
        examples: How many graphs to draw.
        **colouring: Options of ``colour_links``. ``inverses`` and ``distinct`` are the model's.

    Returns:
        A small counterexample, or None if no drawn graph has one. None is no proof.

    >>> from motif_model import ModelConfig, MotifModel
    >>> model = MotifModel(ModelConfig("h2h+para", width=8, inverses=False))
    >>> find_counterexample(model, examples=5), bool(find_counterexample(model, "h2h"))
    (None, True)
    """
    try:
        from hypothesis import HealthCheck, Phase, errors, find, settings

        from motif_theory import strategies
    except ModuleNotFoundError:
        raise InputError(
            "This needs Hypothesis. Install the extra motif-theory[testing]."
        ) from None
    config = getattr(model, "config", None)
    bound = _bound(config, motifs, colouring)
    rounds = {key: value for key, value in colouring.items() if key.endswith("_rounds")}
    double = copy.deepcopy(model).cpu().double().eval()

    def check(graph: Graph) -> Counterexample | None:
        return _check(double, graph, bound, rounds)

    own = (
        from_config(config.to_dict())
        if config
        else replace(bound, motifs=motif_set(MOTIFS), directed=False)
    )
    if found := next(filter(None, map(check, _witnesses(bound, own))), None):
        return found
    shapes = tuple(motif for motif in motif_set([*own.motifs, *MOTIFS]) if len(motif.facts) <= 4)
    graphs = strategies.symmetric_graphs() | strategies.twin_graphs(shapes) | strategies.graphs()
    search = settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate, Phase.shrink],
        suppress_health_check=list(HealthCheck),
    )
    try:
        return check(find(graphs, lambda graph: bool(check(graph)), settings=search))
    except errors.NoSuchExample:
        return None


def _bound(config: Any, motifs: ArchitectureLike | None, options: dict[str, Any]) -> Architecture:
    """The architecture whose colouring the model should keep to."""
    if motifs is not None:
        bound = as_architecture(motifs)
        if not (bound.rounds or isinstance(motifs, Architecture)):
            inverses, distinct = (
                getattr(config, "inverses", True),
                getattr(config, "distinct", False),
            )
            bound = as_architecture(bound, inverses=inverses, distinct=distinct)
    elif config is None:
        raise InputError("Give the motif set: this model has no configuration that names one.")
    else:
        bound = from_config(config.to_dict())
    settings = {key: value for key, value in options.items() if not key.endswith("_rounds")}
    return replace(bound, rounds=None, **settings)


def _witnesses(weaker: Architecture, stronger: Architecture) -> Iterator[Graph]:
    """Where the theory knows a graph that shows a difference, chance need not find one."""
    stronger = replace(stronger, rounds=None)
    for motif in stronger.motifs:
        try:
            witness = refines(weaker.only(*weaker.motifs), stronger.only(motif)).witness
        except LimitError:
            continue
        if witness:
            yield Graph.from_triples(
                witness.graph.triples(),
                entities=[name for link in witness.links for name in link[::2]],
                relations=witness.graph.relations,
            )


@torch.no_grad()
def _check(
    model: nn.Module, graph: Graph, bound: Architecture, rounds: dict[str, Any]
) -> Counterexample | None:
    relations = (graph.with_inverses() if bound.inverses else graph).relations
    sources = graph.entities[:_MOST_SOURCES]
    links = list(product(sources, relations, graph.entities))
    queries = torch.tensor(list(product(range(len(sources)), range(len(relations)))))
    scores = model(graph, *queries.T).flatten().numpy()
    colours = colour_links(graph, bound, links, **rounds)
    leaders = np.unique(colours, return_index=True)[1][colours]
    gaps = np.abs(scores - scores[leaders])
    if gaps.max() <= _ROUNDING * max(1, np.abs(scores).max()):
        return None
    one, other = leaders[gaps.argmax()], gaps.argmax()
    return Counterexample(
        graph, (links[one], links[other]), (scores[one].item(), scores[other].item())
    )
