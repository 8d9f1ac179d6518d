"""GATv2-style attention, and the variant of InGram's relation encoder that Section 5 describes."""

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

from motif_model.encoders.layers import Update
from motif_model.encoders.relation import RelationEncoder
from motif_model.encoders.ultra import pair_index, require_binary
from motif_model.sparse_index import SparseIndex
from motif_theory import Graph
from motif_theory.motif_sets import MotifSetLike


class Attention(nn.Module):
    """A softmax-weighted sum of ``W·sender + edge``, scored by ``a·LeakyReLU(U·receiver + that)``.

    Each receiver also has a silent message with the score 0, so that numbers of messages count.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.sender = nn.Linear(width, width)
        self.receiver = nn.Linear(width, width, bias=False)
        self.score = nn.Linear(width, 1, bias=False)

    def forward(self, index: SparseIndex, edges: Tensor, senders: Tensor, own: Tensor) -> Tensor:
        pointers, edge_rows, sender_rows = index.by_row(own.device)
        rows = torch.repeat_interleave(pointers.diff(), output_size=len(index))
        values = self.sender(senders).index_select(1, sender_rows) + edges.index_select(
            1, edge_rows
        )
        scores = self.score(leaky_relu(values + self.receiver(own).index_select(1, rows), 0.2))
        highest = own.new_zeros(*own.shape[:2], 1).scatter_reduce_(
            1, rows[None, :, None].expand_as(scores), scores.detach(), "amax"
        )
        weights = (scores - highest.index_select(1, rows)).exp()
        totals = (-highest).exp().index_add(1, rows, weights)
        return torch.zeros_like(own).index_add(1, rows, weights * values) / totals


class AttentionEncoder(RelationEncoder):
    """Attention over the graph that binary motifs lift to, from a start that marks the query."""

    def __init__(
        self,
        motifs: MotifSetLike = "ingram",
        *,
        width: int = 64,
        layers: int = 6,
        dropout: float = 0.0,
        inverses: bool = True,
        distinct: bool = False,
    ) -> None:
        super().__init__(motifs, width, inverses, distinct)
        require_binary(self.motifs, "attention")
        self.motif_vectors = nn.Parameter(torch.randn(layers, len(self.motifs), width))
        self.attentions = nn.ModuleList(Attention(width) for _ in range(layers))
        self.updates = nn.ModuleList(Update(width, dropout) for _ in range(layers))

    def encode(self, graph: Graph, start: Tensor) -> Tensor:
        index = pair_index(graph, self.motifs, self.distinct)
        states = start
        for vectors, attend, update in zip(
            self.motif_vectors, self.attentions, self.updates, strict=True
        ):
            states = update(states, attend(index, vectors[None], states, states))
        return states

    def rows_per_query(self, graph: Graph) -> int:
        graph = graph.with_inverses() if self.inverses else graph
        return len(graph.relations) + len(pair_index(graph, self.motifs, self.distinct))
