"""GATv2-style attention, and the variant of InGram's relation encoder that Section 5 describes."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

from motif_model.encoders.ultra import UltraEncoder, pair_index
from motif_model.sparse_index import SparseIndex
from motif_theory import Graph
from motif_theory.motifs.sets import MotifSetLike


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


class AttentionEncoder(UltraEncoder):
    """Attention over the graph that binary motifs lift to. It takes ``UltraEncoder``'s options."""

    def __init__(self, motifs: MotifSetLike = "ingram", **options: Any) -> None:
        super().__init__(motifs, **options)
        self.attentions = nn.ModuleList(Attention(self.width) for _ in self.updates)

    def messages(self, layer: int, index: SparseIndex, start: Tensor, states: Tensor) -> Tensor:
        heard: Tensor = self.attentions[layer](
            index, self.motif_vectors[None, layer], states, states
        )
        return heard

    def inner_rows(self, graph: Graph) -> int:
        return len(pair_index(graph, self.motifs, self.distinct))
