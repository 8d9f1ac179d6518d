"""The baseline that needs no model: rank entities by how often they answer the relation."""

import numpy as np

from motif_model.tasks.ranking import KnownAnswers, Ranks
from motif_theory import Graph
from motif_theory.rows import Ints


def rank_by_popularity(graph: Graph, links: Ints, known: KnownAnswers) -> Ranks:
    """The filtered ranks that ``rank_links`` would give. An entity's degree breaks ties."""
    facts = graph.both_ways(graph.facts)
    facts = facts[np.argsort(facts[:, 1])]
    degrees = np.bincount(facts[:, 2], minlength=len(graph.entities))
    order, ranks = np.argsort(links[:, 1]), np.zeros((2, len(links)), np.int64)
    for own in np.split(order, np.flatnonzero(np.diff(links[order, 1])) + 1):
        start, stop = np.searchsorted(facts[:, 1], links[own[0], 1] + np.array([0, 1]))
        counts = np.bincount(facts[start:stop, 2], minlength=len(degrees))
        scores = counts * (degrees.max() + 1) + degrees
        asked, ascending = scores[links[own, 2]], np.sort(scores)
        rows, answers = known(links[own])
        for rule, side, is_ahead in (0, "right", np.greater), (1, "left", np.greater_equal):
            ahead = len(scores) - np.searchsorted(ascending, asked, side)  # type: ignore[call-overload]
            filtered = np.bincount(rows, is_ahead(scores[answers], asked[rows]), len(own))
            ranks[rule, own] = 1 + ahead - filtered
    return Ranks(*ranks)
