"""The paper's relation encoder, for hyperedges of any arity."""

import torch
from torch import Tensor, nn

from motif_model.encoders.layered import Layered, layered_lift
from motif_model.encoders.layers import Perceptron, Update
from motif_model.encoders.relation import RelationEncoder
from motif_model.sparse import sparse_product
from motif_theory import Graph
from motif_theory.motifs.sets import MotifSet, MotifSetLike


class HCNetEncoder(RelationEncoder):
    """A relation hears, from each hyperedge and position at which it stands, the motif's vector
    times the product over the other positions j of ``α·state + (1 − α)·position[j]``.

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
        super().__init__(motifs, width, inverses, distinct)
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

    def encode(self, graph: Graph, start: Tensor) -> Tensor:
        hypergraph = layered_lift(graph, self.motifs, self.distinct)
        states = start
        for layer in self.layers:
            states = layer(hypergraph, states)
        encoded: Tensor = self.output(states)
        return encoded

    def inner_rows(self, graph: Graph) -> int:
        hypergraph = layered_lift(graph, self.motifs, self.distinct)
        return sum(level.sizes[0] for part in hypergraph for level in part.levels)


class _Layer(nn.Module):
    def __init__(self, motifs: MotifSet, width: int, dropout: float) -> None:
        super().__init__()
        arity = max((motif.arity for motif in motifs), default=0)
        self.motif_vectors = nn.Parameter(torch.randn(len(motifs), width))
        self.positions = nn.Parameter(torch.randn(arity, width))
        self.alpha = nn.Parameter(torch.tensor(0.5))
        self.update = Update(width, dropout)

    def forward(self, hypergraph: list[Layered], states: Tensor) -> Tensor:
        factors = [torch.lerp(position, states, self.alpha) for position in self.positions]
        messages = torch.zeros_like(states)
        for motif_ids, levels in hypergraph:
            # At each node: the sum, over its paths to the end, of the product of their factors.
            after = [states.new_ones(1, 1, states.shape[2])]
            for position in range(len(levels) - 1, 0, -1):
                after.append(sparse_product(levels[position], factors[position], after[-1]))
            # The same over its paths from the roots, one level at a time.
            before = self.motif_vectors[None, motif_ids]
            for level, factor in zip(levels, factors, strict=False):
                messages = messages + sparse_product(level.rotated(1), after.pop(), before)
                if after:
                    before = sparse_product(level.rotated(2), before, factor)
        updated: Tensor = self.update(states, messages)
        return updated
