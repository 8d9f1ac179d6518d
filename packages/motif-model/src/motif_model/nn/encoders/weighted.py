"""A relation encoder that reads the weighted lift, one pair of relations at a time."""

from __future__ import annotations

from itertools import permutations
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from motif_model.data.sources import GraphLike
from motif_model.nn.encoders.base import RelationEncoder
from motif_model.nn.layers import Perceptron, Update
from motif_model.nn.stock import stock
from motif_model.ops.eager import eager
from motif_model.ops.sparse_product import sparse_product
from motif_model.ops.sparse_product.index import SparseIndex
from motif_model.ops.threads import Floats
from motif_theory import Motif, PreparedGraph
from motif_theory.lifting.hypergraph import too_large
from motif_theory.motifs.sets import MotifSet, MotifSetLike
from motif_theory.rows import Ints

MAX_PAIR_BYTES = 2**31


@stock
class WeightedEncoder(RelationEncoder, name="weighted"):
    """A relation starts from the weights of the hyperedges that it shares with the query relation
    and with itself. It then receives from the relations of its hyperedges, by their confidence.

    It takes the arguments of ``RelationEncoder``.

    >>> from motif_theory import Graph
    >>> graph = Graph.from_triples([("x", "r", "y"), ("y", "s", "z")])
    >>> WeightedEncoder("path2+triangle", width=8)(graph, torch.tensor([1])).shape
    torch.Size([1, 4, 8])
    """

    def __init__(
        self,
        motifs: MotifSetLike = "path2+para+loop+triangle",
        *,
        width: int = 32,
        layers: int = 2,
        dropout: float = 0.0,
        inverses: bool = True,
        distinct: bool = False,
    ) -> None:
        super().__init__(motifs, width=width, inverses=inverses, distinct=distinct)
        described, shared = _sizes(self.motifs)
        self.with_query = nn.Linear(described, 2 * width)
        self.with_itself = nn.Linear(described, 4 * width, bias=False)
        self.first = nn.Linear(2 * width, width)
        self.pair_vectors = nn.Parameter(torch.randn(layers, shared, width))
        self.updates = nn.ModuleList(Update(width, dropout) for _ in range(layers))
        self.output = Perceptron(width, width)

    def encode(self, graph: PreparedGraph, start: Tensor) -> Tensor:
        queries = start[..., 0].argmax(1)
        with_query, own, shares, index = self._inputs(graph, queries, start)
        as_receiver, as_query = self.with_itself(own).chunk(2, dim=1)
        hidden = (
            self.with_query(with_query) + as_receiver + as_query.index_select(0, queries)[:, None]
        )
        states = start + self.first(torch.relu_(hidden))
        for vectors, update in zip(self.pair_vectors, self.updates, strict=True):
            states = update(states, sparse_product(index, (shares @ vectors)[None], states))
        encoded: Tensor = self.output(states)
        return encoded

    def prepare(self, graph: GraphLike) -> int:
        return 5 * self.prepared(graph).derived(_pairs, self.motifs).messages.sizes[0]

    @eager
    def _inputs(
        self, graph: PreparedGraph, queries: Tensor, like: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, SparseIndex]:
        pairs = graph.derived(_pairs, self.motifs)
        with_query = like.new_tensor(pairs.described[pairs.with_each(queries.cpu().numpy())])
        own = like.new_tensor(pairs.described[pairs.with_itself])
        return with_query, own, torch.from_numpy(pairs.shares).to(like), pairs.messages


class _Pairs(NamedTuple):
    """A row for each (sender, receiver) that stand in one hyperedge, sorted.

    Each motif and each two of its positions have their columns. ``described`` has the total support
    and the highest confidences, and a last row of zeros. ``shares`` has the sums of confidences, as
    shares of all that the receiver has. ``messages`` are (receiver, row, sender).
    """

    keys: Ints
    described: Floats
    shares: np.ndarray
    with_itself: Ints
    messages: SparseIndex

    def with_each(self, senders: Ints) -> Ints:
        """The row of each of these senders with every receiver."""
        count = self.messages.sizes[0]
        return _rows(self.keys, senders[:, None] * count + np.arange(count))


def _roles(motif: Motif) -> list[tuple[int, ...]]:
    return list(permutations(range(motif.arity), 2)) or [(0, 0)]


def _sizes(motifs: MotifSet) -> tuple[int, int]:
    """The columns of ``described``, of which one marks the pairs that exist, and of ``shares``."""
    shared = sum(len(_roles(motif)) * motif.arity for motif in motifs)
    return 1 + shared + sum(len(_roles(motif)) for motif in motifs), shared


def _rows(keys: Ints, wanted: Ints) -> Ints:
    rows = np.searchsorted(keys, wanted)
    return np.where(np.append(keys, -1)[rows] == wanted, rows, len(keys))


def _pairs(prepared: PreparedGraph, motifs: MotifSet) -> _Pairs:
    count, (described_size, shared_size) = len(prepared.graph.relations), _sizes(motifs)
    parts = [
        (np.unique(tuples[:, j] * count + tuples[:, i], return_inverse=True), edges)
        for edges in prepared.lift(motifs, weighted=True).hyperedges
        for tuples in [edges.tuples()]
        for i, j in _roles(edges.motif)
    ]
    keys = np.unique(np.concatenate([np.empty(0, np.int64), *(own for (own, _), _ in parts)]))
    if (size := len(keys) * (4 * described_size + 8 * shared_size)) > MAX_PAIR_BYTES:
        widest = max(parts, key=lambda part: len(part[0][0]))[1].motif
        raise too_large(widest, f"its pairs of relations need about {size / 2**30:,.1f} GiB")
    described = np.zeros((described_size, len(keys) + 1), np.float32)
    shares = np.zeros((shared_size, len(keys)))
    described[0, :-1] = 1
    next_described, next_shares = iter(described[1:]), iter(shares)
    for (own, row_of_edge), edges in parts:
        assert edges.weights
        rows = np.searchsorted(keys, own)
        next(next_described)[rows] = np.log1p(np.bincount(row_of_edge, edges.weights.support)) / 4
        for confidences in edges.weights.confidences.T:
            highest = np.zeros(len(own))
            np.maximum.at(highest, row_of_edge, confidences)
            next(next_described)[rows] = np.sqrt(highest)
            next(next_shares)[rows] = np.bincount(row_of_edge, confidences)
    senders, receivers = np.divmod(keys, max(count, 1))
    shares /= np.bincount(receivers, shares.sum(axis=0))[receivers]
    index = SparseIndex(receivers, np.arange(len(keys)), senders, (count, len(keys), count))
    with_itself = _rows(keys, np.arange(count) * (count + 1))
    return _Pairs(keys, np.ascontiguousarray(described.T), shares.T, with_itself, index)
