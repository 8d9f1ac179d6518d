"""The weighted lift, summed up for each two relations that stand in one hyperedge."""

from itertools import permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from motif_model.ops.sparse_product.index import SparseIndex
from motif_model.ops.threads import Floats
from motif_theory import Motif, PreparedGraph
from motif_theory.compiling import kernel
from motif_theory.key_table import KeyTable, is_full, number_of
from motif_theory.lifting.counting import most_pairs
from motif_theory.lifting.hypergraph import too_large
from motif_theory.motifs.sets import MotifSet
from motif_theory.output.progress import stage
from motif_theory.rows import Ints, sorted_rows, sorting_order, spans

MAX_PAIR_BYTES = 2**31
_MOST_IN_FLOAT64 = 250_000  # more pairs are kept in float32, for half the memory

Doubles = NDArray[np.float64]


class RelationPairs(NamedTuple):
    """A row for each (sender, receiver), sorted. Sender s has the rows ``starts[s]:starts[s + 1]``.

    Each motif and each two of its positions have their columns. ``described`` has the total support
    and the highest confidences, and ``with_itself`` the same for each relation with itself.
    ``shares`` has the sums of confidences, as shares of all that the receiver has. Its rows are in
    the order of ``messages``, which are (receiver, row, sender).
    """

    starts: Ints
    receivers: Ints
    described: Floats
    with_itself: Floats
    shares: np.ndarray
    messages: SparseIndex

    def with_each(self, senders: Ints) -> Floats:
        """The description of each of these senders with every relation, or zeros."""
        items, rows = spans(self.starts[senders], self.starts[senders + 1])
        table = np.zeros((len(senders), *self.with_itself.shape), np.float32)
        table[items, self.receivers[rows]] = self.described[rows]
        return table


def pair_sizes(motifs: MotifSet) -> tuple[int, int]:
    """The columns of ``described``, of which one marks the pairs that exist, and of ``shares``."""
    shared = sum(len(_roles(motif)) * motif.arity for motif in motifs)
    return 1 + shared + sum(len(_roles(motif)) for motif in motifs), shared


@stage("Describing pairs of relations")
def relation_pairs(graph: PreparedGraph, motifs: MotifSet) -> RelationPairs:
    count, (described_size, shared_size) = len(graph.graph.relations), pair_sizes(motifs)
    hyperedges = graph.lift(motifs, weighted=True).hyperedges
    parts = [(edges, role) for edges in hyperedges for role in _roles(edges.motif)]
    most = MAX_PAIR_BYTES // (4 * described_size + 8 * shared_size)
    most = max(most, 10 * most_pairs(graph.graph))  # all that a capped lift can have
    table = KeyTable.of(count**2, min(most, sum(len(edges) for edges, _ in parts)))
    for edges, role in parts:
        _list_pairs(edges.tuples(), role, count, table)
        if table.size[0] > most:
            raise too_large(edges.motif, f"it has more than {most:,} pairs of relations")
    keys, numbers = sorted_rows(table.found(), np.arange(table.size[0]))
    senders, receivers = np.divmod(keys, max(count, 1))
    by_receiver = sorting_order(receivers, senders)
    row_of = np.empty((len(keys), 2), np.int64)  # in described, and in shares
    row_of[numbers, 0] = row_of[numbers[by_receiver], 1] = np.arange(len(keys))

    described = np.zeros((len(keys), described_size), np.float32)
    precision = np.float64 if len(keys) <= _MOST_IN_FLOAT64 else np.float32
    shares, columns = np.zeros((len(keys), shared_size), precision), (1, 0)
    described[:, 0] = 1
    for edges, role in parts:
        assert edges.weights
        pairs = edges.tuples(), role, count, table, row_of
        _sum_up(*pairs, *edges.weights, described, shares, columns)
        columns = columns[0] + 1 + edges.motif.arity, columns[1] + edges.motif.arity
    owners = receivers[by_receiver]
    shares /= np.bincount(owners, shares.sum(axis=1)).astype(precision)[owners, None]
    with_itself = np.zeros((count, described_size), np.float32)
    with_itself[senders[senders == receivers]] = described[senders == receivers]
    index = SparseIndex(
        owners, np.arange(len(keys)), senders[by_receiver], (count, len(keys), count)
    )
    starts = np.searchsorted(senders, np.arange(count + 1))
    return RelationPairs(starts, receivers, described, with_itself, shares, index)


def _roles(motif: Motif) -> list[tuple[int, ...]]:
    """The positions of the receiver and of the sender."""
    return list(permutations(range(motif.arity), 2)) or [(0, 0)]


@kernel
def _list_pairs(tuples: Ints, role: tuple[int, int], count: int, table: KeyTable) -> None:
    for edge in range(len(tuples)):
        if is_full(table):
            return
        number_of(table, tuples[edge, role[1]] * count + tuples[edge, role[0]])


@kernel
def _sum_up(
    tuples: Ints,
    role: tuple[int, int],
    count: int,
    table: KeyTable,
    row_of: Ints,
    support: Doubles,
    confidences: Doubles,
    described: Floats,
    shares: Doubles,
    columns: tuple[int, int],
) -> None:
    """Fill in one motif's and one role's columns."""
    arity = tuples.shape[1]
    sums = np.zeros((len(row_of), 1 + 2 * arity))  # the support, the highest, the totals
    for edge in range(len(tuples)):
        pair = number_of(table, tuples[edge, role[1]] * count + tuples[edge, role[0]])
        sums[pair, 0] += support[edge]
        for k in range(arity):
            sums[pair, 1 + k] = max(sums[pair, 1 + k], confidences[edge, k])
            sums[pair, 1 + arity + k] += confidences[edge, k]
    for pair in range(len(row_of)):
        if sums[pair, 0]:
            row = row_of[pair, 0]
            described[row, columns[0]] = np.log1p(sums[pair, 0]) / 4
            for k in range(arity):
                described[row, columns[0] + 1 + k] = np.sqrt(sums[pair, 1 + k])
                shares[row_of[pair, 1], columns[1] + k] = sums[pair, 1 + arity + k]
