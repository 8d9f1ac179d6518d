"""The paper's relation encoder, for hyperedges of any arity."""

import torch
from torch import Tensor, nn

from motif_model.data.sources import GraphLike
from motif_model.nn.encoders.base import RelationEncoder
from motif_model.nn.encoders.trie import Trie, lift_to_tries
from motif_model.nn.layers import Perceptron, Update
from motif_model.nn.stock import stock
from motif_model.ops.eager import eager
from motif_model.ops.sparse_product import sparse_product
from motif_theory import PreparedGraph
from motif_theory.motifs.sets import MotifSet, MotifSetLike


@stock
class HCNetEncoder(RelationEncoder, name="hcnet"):
    """A relation receives, from each hyperedge and position at which it stands, the motif's vector
    times the product over the other positions j of ``α·state + (1 − α)·position[j]``.

    It takes the arguments of ``RelationEncoder``.

    >>> from motif_theory import Graph
    >>> graph = Graph.from_triples([("x", "r", "y"), ("y", "s", "z")])
    >>> HCNetEncoder("path3", width=8)(graph, torch.tensor([1])).shape
    torch.Size([1, 4, 8])
    """

    def __init__(
        self,
        motifs: MotifSetLike = "path3",
        *,
        width: int = 64,
        layers: int = 6,
        dropout: float = 0.2,
        inverses: bool = True,
        distinct: bool = False,
    ) -> None:
        super().__init__(motifs, width=width, inverses=inverses, distinct=distinct)
        self.layers = nn.ModuleList(_Layer(self.motifs, width, dropout) for _ in range(layers))
        self.output = Perceptron(width, width)

    @torch.no_grad()
    def start_factors_near_one(self) -> None:
        """Shift a new encoder's position vectors so that long products start as steady as short.

        A relation's state then says which motifs it stands in, more than how often. That carries
        over between sizes of ConnectHub, but real graphs train more slowly from it.
        """
        for name, weights in self.layers.named_parameters():
            if name.endswith("positions"):
                weights.div_(2).add_(2)

    def encode(self, graph: PreparedGraph, start: Tensor) -> Tensor:
        hypergraph = self._tries(graph)
        states = start
        for layer in self.layers:
            states = layer(hypergraph, states)
        encoded: Tensor = self.output(states)
        return encoded

    def prepare(self, graph: GraphLike) -> int:
        levels = (level for trie in self._tries(self.prepared(graph)) for level in trie.levels)
        return super().prepare(graph) + sum(level.sizes[0] for level in levels)

    @eager
    def _tries(self, graph: PreparedGraph) -> list[Trie]:
        return graph.derived(lift_to_tries, self.motifs)


@stock
class _Layer(nn.Module):
    def __init__(self, motifs: MotifSet, width: int, dropout: float) -> None:
        super().__init__()
        arity = max((motif.arity for motif in motifs), default=0)
        self.motif_vectors = nn.Parameter(torch.randn(len(motifs), width))
        self.positions = nn.Parameter(torch.randn(arity, width))
        self.alpha = nn.Parameter(torch.tensor(0.5))
        self.update = Update(width, dropout)

    def forward(self, hypergraph: list[Trie], states: Tensor) -> Tensor:
        factors = [torch.lerp(position, states, self.alpha) for position in self.positions]
        messages = torch.zeros_like(states)
        for motif_ids, levels in hypergraph:
            # At each node: the sum, over its paths to the end, of the product of their factors.
            after = [states.new_ones(1, 1, states.shape[2])]
            for position in range(len(levels) - 1, 0, -1):
                after.append(sparse_product(levels[position], factors[position], after[-1]))
            # The same over its paths from the roots, one level at a time.
            before = torch.stack([self.motif_vectors[i] for i in motif_ids])[None]
            for level, factor in zip(levels, factors, strict=False):
                messages = messages + sparse_product(level.rotated(1), after.pop(), before)
                if after:
                    before = sparse_product(level.rotated(2), before, factor)
        updated: Tensor = self.update(states, messages)
        return updated
