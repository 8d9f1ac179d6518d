"""The variant of InGram's relation encoder that Section 5 describes."""

from typing import Any

from torch import Tensor, nn

from motif_model.data.sources import GraphLike
from motif_model.nn.encoders.ultra import UltraEncoder
from motif_model.nn.messages import Attend, Inbox
from motif_model.nn.stock import stock
from motif_model.ops.sparse_product.index import SparseIndex
from motif_theory.motifs.sets import MotifSetLike


@stock
class AttentionEncoder(UltraEncoder, name="attention"):
    """Attention over the graph that binary motifs lift to.

    Args:
        motifs: Motifs with two relations each.
        **options: Those of ``RelationEncoder``.
    """

    def __init__(self, motifs: MotifSetLike = "ingram", **options: Any) -> None:
        super().__init__(motifs, **options)
        self.attentions = nn.ModuleList(Attend(self.width) for _ in self.updates)

    def received(self, layer: int, index: SparseIndex, start: Tensor, states: Tensor) -> Tensor:
        attend: Any = self.attentions[layer]
        return Inbox(attend, index, self.motif_vectors[None, layer], states, states).sum()

    def prepare(self, graph: GraphLike) -> int:
        return super().prepare(graph) + len(self.index(self.prepared(graph)))
