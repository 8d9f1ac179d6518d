"""Which queries of a graph most likely lack an answer."""

import numpy as np
from numpy.typing import NDArray

from motif_theory import Graph, PreparedGraph
from motif_theory.rows import Ints, first_occurrences, rows_among, run_starts, sorted_rows, spans

_MOST_FIRINGS = 10_000_000
_OWN_CONFIDENCE = 0.5  # that a head with a relation suits that relation


def promising_queries(graph: Graph, relations: Ints) -> tuple[Ints, NDArray[np.float64]]:
    """Queries as ``relation * entities + head``, with how often the relation goes with one that
    the head has.

    A head that has an answer counts as far as the relation's heads have further ones.
    """
    prepared, count = PreparedGraph(graph), len(graph.entities)
    (edges,) = prepared.lift("h2h", weighted=True).hyperedges
    assert edges.weights
    given, implied = edges.tuples().T
    sure = np.where(given == implied, _OWN_CONFIDENCE, edges.weights.confidences[:, 1])
    rules = np.flatnonzero(np.isin(implied, relations))
    rules = rules[np.lexsort((-sure[rules], given[rules]))]
    heads, had = sorted_rows(*prepared.graph.facts[:, :2].T)
    firsts = run_starts(heads, had)[:-1]
    heads, had = heads[firsts], had[firsts]
    bounds = np.searchsorted(given[rules], np.arange(len(prepared.graph.relations) + 1))
    each = max(1, _MOST_FIRINGS // max(len(heads), 1))  # the surest rules of each relation
    owners, places = spans(bounds[had], np.minimum(bounds[had + 1], bounds[had] + each))
    keys, inverse = np.unique(implied[rules[places]] * count + heads[owners], return_inverse=True)
    fits = np.zeros(len(keys))
    np.maximum.at(fits, inverse, sure[rules[places]])
    answered = rows_among(keys[:, None], (had * count + heads)[:, None])
    further = 1 - np.bincount(had) / np.bincount(prepared.graph.facts[:, 1]).clip(min=1)
    fits[answered] *= further[keys[answered] // count]
    return keys, fits


def likely_queries(graph: Graph, relations: Ints, most: int) -> Ints:
    """Pairs (head, relation): the promising ones from the best down, and then any."""
    (keys, fits), count = promising_queries(graph, relations), len(graph.entities)
    keys = keys[np.argsort(-fits, kind="stable")[:most]]
    others, entities = np.divmod(np.arange(min(most, count * len(relations))), max(count, 1))
    keys = np.concatenate([keys, relations[others] * count + entities])
    keys = keys[first_occurrences(keys[:, None])[:most]]
    return np.column_stack(np.divmod(keys, max(count, 1))[::-1])
