"""ULTRA's relation encoder: NBFNet on the graph that binary motifs lift to."""

import numpy as np
import torch
from torch import Tensor, nn

from motif_model.encoders.layers import Update
from motif_model.encoders.relation import RelationEncoder
from motif_model.graphs import once_per_graph
from motif_model.sparse import sparse_product
from motif_model.sparse_index import SparseIndex
from motif_theory import Graph, InputError, lift
from motif_theory.motifs.sets import MotifSet, MotifSetLike


class UltraEncoder(RelationEncoder):
    """For each tuple ``(a, b)`` of a motif, a hears the motif's vector times b's state."""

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
        super().__init__(motifs, width, inverses, distinct)
        for motif in self.motifs:
            if motif.arity != 2:
                raise InputError(
                    "Only the hcnet encoder takes motifs of any arity. This one needs two "
                    f"relations in each, and {motif.label} has {motif.arity}."
                )
        self.motif_vectors = nn.Parameter(torch.randn(layers, len(self.motifs), width))
        self.updates = nn.ModuleList(Update(width, dropout) for _ in range(layers))

    def encode(self, graph: Graph, start: Tensor) -> Tensor:
        index = pair_index(graph, self.motifs, self.distinct)
        states = start
        for layer, update in enumerate(self.updates):
            states = update(states, self.messages(layer, index, start, states))
        return states

    def messages(self, layer: int, index: SparseIndex, start: Tensor, states: Tensor) -> Tensor:
        return start + sparse_product(index, self.motif_vectors[None, layer], states)

    def inner_rows(self, graph: Graph) -> int:
        return pair_index(graph, self.motifs, self.distinct).sizes[2]


@once_per_graph
def pair_index(graph: Graph, motifs: MotifSet, distinct: bool) -> SparseIndex:
    """The lift of binary motifs as (first relation, motif, second relation)."""
    pairs = [edges.tuples() for edges in lift(graph, motifs, distinct=distinct).hyperedges]
    first, second = np.concatenate([np.empty((0, 2), np.int64), *pairs]).T
    types = np.repeat(np.arange(len(pairs)), [len(tuples) for tuples in pairs])
    count = len(graph.relations)
    return SparseIndex(first, types, second, (count, len(pairs), count))
