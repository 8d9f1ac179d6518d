"""Facts that say the same thing twice: both ways round, or under two relations.

A model that sees one of them can read the other off, so a fair test hides them together.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from motif_theory.graphs.graph import Graph
from motif_theory.output.progress import stage
from motif_theory.rows import Ints, ranks, row_keys, rows_among, spans

MIRROR_SHARE = 0.5
_MATCHES_AT_ONCE = 2**22


class Overlaps(NamedTuple):
    """A row for each two relations with facts between the same entities, in either direction.

    ``shares`` is the part of the relation's facts that the other has too. ``mirrored`` is true if
    the two say the same: most of either is reversed in the other, or most of both is shared.
    """

    relations: Ints
    others: Ints
    is_reversed: NDArray[np.bool_]
    shares: NDArray[np.float64]
    mirrored: NDArray[np.bool_]


@stage("Looking for mirrored relations")
def find_overlaps(graph: Graph) -> Overlaps:
    keys, counts = np.empty(0, np.int64), np.empty(0, np.int64)
    for _, _, found in _matches(graph):
        keys, places = np.unique(np.concatenate([keys, found]), return_inverse=True)
        counts = np.bincount(places, np.concatenate([counts, np.ones(len(found))])).astype(int)
    relations, others = np.divmod(keys // 2, max(len(graph.relations), 1))
    sizes, is_reversed = np.bincount(graph.facts[:, 1]), keys % 2 == 1
    both = np.sort([counts / sizes[relations], counts / sizes[others]], axis=0)
    mirrored = (np.where(is_reversed, both[1], both[0]) >= MIRROR_SHARE) | (relations == others)
    return Overlaps(relations, others, is_reversed, counts / sizes[relations], mirrored)


def mirror_groups(graph: Graph) -> Ints:
    """A number for each fact, which it shares with its reverse and its mirror images.

    >>> graph = Graph.from_triples(map(tuple, ["afb", "bfa", "apc", "cca", "apd"]))
    >>> mirror_groups(graph).tolist()
    [0, 0, 2, 2, 4]
    """
    relations, others, is_reversed, _, mirrored = find_overlaps(graph)
    keys = _keys(graph, relations, others, is_reversed)[mirrored]
    groups = np.arange(len(graph))
    for ones, partners, found in _matches(graph) if len(keys) else ():
        linked = rows_among(found[:, None], keys[:, None])
        groups = _joined(groups, ones[linked], partners[linked])
    return groups


def groups_with_links(graph: Graph, links: Ints) -> tuple[Ints, Ints]:
    """The mirror groups of a graph's facts and of further links, found on all of them together."""
    whole = Graph(graph.entities, graph.relations, np.concatenate([graph.facts, links]))
    numbers = ranks(row_keys(np.concatenate([whole.facts, links]).T))
    groups = np.empty(len(whole), np.int64)
    groups[numbers[: len(whole)]] = mirror_groups(whole)
    return groups[numbers[: len(graph)]], groups[numbers[len(whole) :]]


def _joined(groups: Ints, ones: Ints, partners: Ints) -> Ints:
    """Merge the groups of each two partners. A group is numbered by its first row."""
    while (apart := groups[ones] != groups[partners]).any():
        ones, partners = ones[apart], partners[apart]
        both = groups[ones], groups[partners]
        np.minimum.at(groups, np.maximum(*both), np.minimum(*both))
        while not np.array_equal(onward := groups[groups], groups):
            groups = onward
    return groups


def _keys(graph: Graph, relations: Ints, others: Ints, is_reversed: NDArray[np.bool_]) -> Ints:
    return 2 * (relations * len(graph.relations) + others) + is_reversed


def _matches(graph: Graph) -> Iterator[tuple[Ints, Ints, Ints]]:
    """In parts, every two facts between the same two entities: their rows, and their key."""
    heads, relations, tails = graph.facts.T
    rows = np.flatnonzero(heads != tails)
    pairs = (np.minimum(heads, tails) * len(graph.entities) + np.maximum(heads, tails))[rows]
    order = np.argsort(pairs)
    rows, pairs = rows[order], pairs[order]
    starts, stops = np.searchsorted(pairs, pairs), np.searchsorted(pairs, pairs, "right")
    parts = (stops - starts).cumsum() // _MATCHES_AT_ONCE
    for first, last in pairwise([*np.flatnonzero(np.diff(parts, prepend=-1)), len(rows)]):
        owners, places = spans(starts[first:last], stops[first:last])
        differ = first + owners != places
        ones, partners = rows[first + owners[differ]], rows[places[differ]]
        turned = heads[ones] != heads[partners]
        yield ones, partners, _keys(graph, relations[ones], relations[partners], turned)
