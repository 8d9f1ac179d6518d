"""How much a calibration samples. It depends on sizes alone, so it is the same on any machine."""

import math
from itertools import chain
from typing import NamedTuple

from motif_model.models.model import MotifModel
from motif_theory import Graph, PreparedGraph

_CHEAP_SECONDS, _MOST_SECONDS = 3.0, 12.0
_FOLD_SHARE, _USUAL_FOLDS, _MOST_FOLDS = 0.06, 6, 16
# The most and the least of each sample
_HIDDEN, _QUERIES, _LINKS = (2000, 80), (8000, 96), (16_000, 96)


class Plan(NamedTuple):
    """``folds`` times, hide ``size`` facts. In all, sample so many ``queries`` and ``links``.

    ``seconds`` is a rough estimate for two cores.
    """

    folds: int
    size: int
    queries: int
    links: int
    seconds: float


def plan_for(model: MotifModel, graph: Graph) -> Plan:
    """The largest samples that take ``_MOST_SECONDS``, in more folds where those are cheap."""
    lift, relation, query = _costs(model, graph)
    possible = len(graph.entities) * len(graph.relations)

    def plan(scale: float, most_folds: int) -> Plan:
        hidden, queries, links = (max(int(a * scale), b) for a, b in (_HIDDEN, _QUERIES, _LINKS))
        size = min(hidden, math.ceil(_FOLD_SHARE * len(graph)))
        folds = min(hidden // size, most_folds, len(graph) // size)
        asked = 2 * folds * size + min(queries, possible) + min(links // 2, possible)
        relations = 2 * folds * min(size, len(graph.relations))
        relations += min(queries + links // 2, 2 * len(graph.relations))
        return Plan(
            folds, size, queries, links, folds * lift + relations * relation + asked * query
        )

    cheap = (plan(1, folds) for folds in range(_MOST_FOLDS, _USUAL_FOLDS, -1))
    smaller = [plan(0.85**step, _USUAL_FOLDS) for step in range(30)]
    fitting = chain(
        (own for own in cheap if own.seconds <= _CHEAP_SECONDS),
        (own for own in smaller if own.seconds <= _MOST_SECONDS),
    )
    return next(fitting, smaller[-1])


def seconds_for_links(model: MotifModel, graph: Graph, count: int) -> float:
    """The same estimate for scoring so many links both ways."""
    _, relation, query = _costs(model, graph)
    count = min(count, len(graph.entities) * len(graph.relations))
    return 2 * (min(count, len(graph.relations)) * relation + count * query)


def _costs(model: MotifModel, graph: Graph) -> tuple[float, float, float]:
    """The seconds for preparing the graph, for a query relation, and for a query."""
    config, (relation_rows, _) = model.config, model.prepare(graph)
    if config.relation_encoder == "weighted":
        prepared = PreparedGraph(graph, inverses=config.inverses, distinct=config.distinct)
        hyperedges = len(prepared.lift(config.motifs, weighted=True))
        relation_rows += min(hyperedges, (2 * len(graph.relations)) ** 2)
    else:
        hyperedges = relation_rows = relation_rows * 30
    width = config.width / 32
    rows = 2 * len(graph) + 4 * width * len(graph.entities)
    return (
        5e-3 + 4e-7 * len(graph) + 3e-7 * hyperedges,
        6e-4 + 1e-8 * relation_rows * width * config.relation_layers,
        4e-5 + 1.8e-9 * rows * width * config.entity_layers,
    )
