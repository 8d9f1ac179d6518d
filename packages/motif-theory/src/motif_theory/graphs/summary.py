"""What a graph's relations are like."""

from typing import NamedTuple

import numpy as np

from motif_theory.graphs.graph import Graph
from motif_theory.graphs.mirrors import MIRROR_SHARE, find_overlaps
from motif_theory.rows import first_occurrences


class RelationSummary(NamedTuple):
    """One relation of a graph.

    Attributes:
        relation: Its name.
        facts: How many it has.
        tails_per_head: The mean number of answers of a head that has any.
        heads_per_tail: The same for a tail.
        both_ways: The share of its facts that are stored the other way round too.
        mirrors: Another relation that has most of its facts, or None.
        mirror_reversed: Whether that relation has them the other way round.
        mirror_share: The share of its facts that that relation has.
    """

    relation: str
    facts: int
    tails_per_head: float
    heads_per_tail: float
    both_ways: float
    mirrors: str | None = None
    mirror_reversed: bool | None = None
    mirror_share: float | None = None


def summarise_relations(graph: Graph) -> list[RelationSummary]:
    """Describe each relation of a graph.

    Args:
        graph: The graph.

    Returns:
        A summary of each relation, the largest first.

    >>> graph = Graph.from_triples(map(tuple, ["apb", "apc", "bca", "cca"]))
    >>> parent = summarise_relations(graph)[0]
    >>> parent.tails_per_head, parent.mirrors
    (2.0, 'c')
    """
    count = len(graph.relations)
    sizes = np.bincount(graph.facts[:, 1], minlength=count)
    heads, tails = (
        np.bincount(graph.facts[first_occurrences(pairs), 1], minlength=count).clip(min=1)
        for pairs in (graph.facts[:, :2], graph.facts[:, 1:])
    )
    relations, others, is_reversed, shares, mirrored = find_overlaps(graph)
    both_ways = np.bincount(relations, shares * (relations == others), count)
    rows = np.flatnonzero(mirrored & (relations != others) & (shares >= MIRROR_SHARE))
    best = {
        int(relations[i]): (graph.relations[others[i]], bool(is_reversed[i]), float(shares[i]))
        for i in rows[np.argsort(shares[rows], kind="stable")]
    }
    columns = sizes, sizes / heads, sizes / tails, both_ways
    summaries = [
        RelationSummary(graph.relations[r], *numbers, *best.get(r, ()))
        for r, numbers in enumerate(zip(*(column.tolist() for column in columns), strict=True))
    ]
    return sorted(summaries, key=lambda summary: -summary.facts)
