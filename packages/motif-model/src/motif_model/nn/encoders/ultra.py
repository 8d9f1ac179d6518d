"""ULTRA's relation encoder: NBFNet on the graph that binary motifs lift to."""

import numpy as np
import torch
from torch import Tensor, nn

from motif_model.data.sources import GraphLike
from motif_model.nn.encoders.base import RelationEncoder
from motif_model.nn.layers import Update
from motif_model.nn.stock import stock
from motif_model.ops.eager import eager
from motif_model.ops.sparse_product import sparse_product
from motif_model.ops.sparse_product.index import SparseIndex
from motif_theory import InputError, PreparedGraph
from motif_theory.motifs.sets import MotifSet, MotifSetLike


@stock
class UltraEncoder(RelationEncoder, name="ultra"):
    """For each tuple ``(a, b)`` of a motif, a receives the motif's vector times b's state.

    It takes the arguments of ``RelationEncoder``.
    """

    def __init__(
        self,
        motifs: MotifSetLike = "ultra",
        *,
        width: int = 64,
        layers: int = 6,
        dropout: float = 0.0,
        inverses: bool = True,
        distinct: bool = False,
    ) -> None:
        super().__init__(motifs, width=width, inverses=inverses, distinct=distinct)
        for motif in self.motifs:
            if motif.arity != 2:
                raise InputError(
                    "Only the hcnet encoder takes motifs of any arity. This one needs two "
                    f"relations in each, and {motif.label} has {motif.arity}."
                )
        self.motif_vectors = nn.Parameter(torch.randn(layers, len(self.motifs), width))
        self.updates = nn.ModuleList(Update(width, dropout) for _ in range(layers))

    def encode(self, graph: PreparedGraph, start: Tensor) -> Tensor:
        index = self.index(graph)
        states = start
        for layer, update in enumerate(self.updates):
            states = update(states, self.received(layer, index, start, states))
        return states

    def received(self, layer: int, index: SparseIndex, start: Tensor, states: Tensor) -> Tensor:
        return start + sparse_product(index, self.motif_vectors[None, layer], states)

    def prepare(self, graph: GraphLike) -> int:
        return super().prepare(graph) + self.index(self.prepared(graph)).sizes[2]

    @eager
    def index(self, graph: PreparedGraph) -> SparseIndex:
        return graph.derived(_pair_index, self.motifs)


def _pair_index(prepared: PreparedGraph, motifs: MotifSet) -> SparseIndex:
    """The lift of binary motifs as (first relation, motif, second relation)."""
    pairs = [edges.tuples() for edges in prepared.lift(motifs).hyperedges]
    first, second = np.concatenate([np.empty((0, 2), np.int64), *pairs]).T
    types = np.repeat(np.arange(len(pairs)), [len(tuples) for tuples in pairs])
    count = len(prepared.graph.relations)
    return SparseIndex(first, types, second, (count, len(pairs), count))
