"""A relation encoder that reads the weighted lift, one pair of relations at a time."""

from __future__ import annotations

from collections.abc import Sequence
from threading import Lock

import torch
from torch import Tensor, nn

from motif_model.data.sources import GraphLike
from motif_model.nn.encoders.base import RelationEncoder
from motif_model.nn.encoders.pairs import pair_sizes, relation_pairs
from motif_model.nn.layers import Perceptron, Update, to_device
from motif_model.nn.stock import stock
from motif_model.ops.eager import eager
from motif_model.ops.sparse_product import sparse_product
from motif_model.ops.sparse_product.index import SparseIndex
from motif_theory import PreparedGraph
from motif_theory.motifs.sets import MotifSet, MotifSetLike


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
        described, shared = pair_sizes(self.motifs)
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
        for weights, update in zip(self._pair_weights(graph, shares), self.updates, strict=True):
            states = update(states, sparse_product(index, weights[None], states))
        encoded: Tensor = self.output(states)
        return encoded

    def prepare(self, graph: GraphLike) -> int:
        return 5 * self.prepared(graph).derived(relation_pairs, self.motifs).messages.sizes[0]

    @eager
    def _pair_weights(self, graph: PreparedGraph, shares: Tensor) -> Sequence[Tensor]:
        """Each layer's vector for each pair. They are the same for all queries, so in inference on
        the CPU the graph keeps them, for as long as the model's weights stay the same.
        """
        if torch.is_grad_enabled() or shares.device.type != "cpu":
            return [shares @ vectors for vectors in self.pair_vectors]
        key = self.pair_vectors.detach().flatten().view(torch.uint8).numpy().tobytes()
        latest, lock = graph.derived(_latest_weights, self.motifs)
        with lock:
            if key not in latest:
                latest.clear()
                latest[key] = [shares @ vectors for vectors in self.pair_vectors]
            return latest[key]

    @eager
    def _inputs(
        self, graph: PreparedGraph, queries: Tensor, like: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, SparseIndex]:
        pairs, asked = graph.derived(relation_pairs, self.motifs), queries.cpu().numpy()
        own, shares = graph.derived(_constants, self.motifs, like.dtype, like.device)
        return (
            to_device(torch.from_numpy(pairs.with_each(asked)), like.device).to(like.dtype),
            own,
            shares,
            pairs.messages,
        )


@torch.inference_mode(False)  # training may come later
def _constants(
    graph: PreparedGraph, motifs: MotifSet, dtype: torch.dtype, device: torch.device
) -> tuple[Tensor, Tensor]:
    pairs = graph.derived(relation_pairs, motifs)
    own, shares = (
        torch.from_numpy(x).to(dtype).to(device) for x in (pairs.with_itself, pairs.shares)
    )
    return own, shares


def _latest_weights(
    graph: PreparedGraph, motifs: MotifSet
) -> tuple[dict[bytes, list[Tensor]], Lock]:
    return {}, Lock()
