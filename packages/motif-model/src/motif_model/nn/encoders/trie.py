"""Hyperedges as the paths of a trie, so that any arity needs only the sparse product.

The tuples of the motifs of one arity form a trie, with a root for each motif and with equal
subtrees merged. Level i is a list of (parent, relation at position i, child).
"""

from typing import NamedTuple

import numpy as np

from motif_model.ops.sparse_product.index import SparseIndex
from motif_theory import Hyperedges, PreparedGraph, lift
from motif_theory.lifting.hypergraph import set_members, too_large
from motif_theory.motifs.sets import MotifSet
from motif_theory.rows import Ints, number_segments

MAX_INDEX_BYTES = 5 * 2**30
_BYTES_OF_AN_ENTRY = 48  # while the index is built


class Trie(NamedTuple):
    """Root i stands for the motif ``motif_ids[i]``. The last level has one child, the end."""

    motif_ids: list[int]
    levels: list[SparseIndex]


def lift_to_tries(prepared: PreparedGraph, motifs: MotifSet) -> list[Trie]:
    """One trie for each arity. The lift itself is not kept."""
    graph = prepared.graph
    hyperedges = lift(graph, motifs, distinct=prepared.distinct).hyperedges
    tries = []
    for arity in sorted({motif.arity for motif in motifs}):
        ids = [i for i, motif in enumerate(motifs) if motif.arity == arity]
        tries.append(Trie(ids, _levels([hyperedges[i] for i in ids], len(graph.relations))))
    return tries


def _levels(group: list[Hyperedges], relation_count: int) -> list[SparseIndex]:
    roots = np.repeat(np.arange(len(group)), [len(edges.prefixes) for edges in group])
    paths = np.column_stack([roots, np.concatenate([edges.prefixes for edges in group])])
    endings = np.concatenate([edges.endings for edges in group])

    # From the last level up. `nodes` says where each path leads, and `count` how many there are.
    nodes, leaders, count = _merge(paths, endings, np.full(len(paths), endings.shape[1]), group)
    endings = endings[leaders]
    size = _BYTES_OF_AN_ENTRY * (len(paths) + int(np.bitwise_count(endings).sum()))
    if size > MAX_INDEX_BYTES:
        raise too_large(
            max(group, key=len).motif,
            f"its index needs about {size / 2**30:,.1f} GiB, and the limit is "
            f"{MAX_INDEX_BYTES / 2**30:g} GiB",
        )
    rows, relations = set_members(endings)
    sizes = count, relation_count, 1
    levels = [SparseIndex(nodes[leaders][rows], relations, np.zeros_like(rows), sizes)]
    while paths.shape[1] > 1:
        edges, child_count = np.column_stack([paths[:, -1], nodes]), count
        starts = np.flatnonzero(np.diff(paths[:, :-1], axis=0, prepend=-1).any(axis=1))
        fan_out = np.diff(starts, append=len(paths))
        paths = paths[starts, :-1]
        nodes, leaders, count = _merge(paths, edges, 2 * fan_out, group)
        kept = np.repeat(leaders, fan_out)
        sizes = count, relation_count, child_count
        relations, children = edges[kept].T
        levels.append(SparseIndex(np.repeat(nodes, fan_out)[kept], relations, children, sizes))
    return levels[::-1]


def _merge(
    paths: Ints, subtrees: np.ndarray, lengths: Ints, group: list[Hyperedges]
) -> tuple[Ints, np.ndarray, int]:
    """The node of each path, whether the path is the first to reach it, and the number of nodes."""
    if paths.shape[1] == 1:  # roots stay apart, since each has its own weights
        return paths[:, 0], np.ones(len(paths), np.bool_), len(group)
    nodes = number_segments(subtrees, lengths)
    leaders = np.diff(np.maximum.accumulate(nodes), prepend=-1) > 0
    return nodes, leaders, int(leaders.sum())
