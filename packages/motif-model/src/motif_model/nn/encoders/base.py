"""The base class of the relation encoders."""

from __future__ import annotations

from typing import Any

from torch import Tensor, nn

from motif_model.data.sources import GraphLike, as_graph
from motif_model.nn.layers import as_ids, marked
from motif_model.ops.eager import eager
from motif_theory import PreparedGraph, motif_set
from motif_theory.motifs.sets import MotifSetLike
from motif_theory.registry import Registry

RELATION_ENCODERS: Registry[RelationEncoder] = Registry("relation encoder")


class RelationEncoder(nn.Module):
    """Encodes all relations of a graph, given a query relation.

    Subclass it with a ``name``, and define ``encode``. A model builds it with these arguments.

    Args:
        motifs: The motif set.
        width: The size of every state.
        layers: The number of rounds of messages.
        dropout: The share of values to drop in training.
        inverses: Whether to add the inverse of every fact. Of R relations, r⁻ has the id r + R.
        distinct: Whether to lift to the tuples that repeat no relation.
    """

    def __init_subclass__(cls, name: str | None = None, **options: Any) -> None:
        super().__init_subclass__(**options)
        RELATION_ENCODERS.add(name, cls)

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
        super().__init__()
        self.motifs = motif_set(motifs)
        self.width, self.inverses, self.distinct = width, inverses, distinct
        self.register_buffer("mark", nn.init.ones_(Tensor(width)), persistent=False)

    def encode(self, graph: PreparedGraph, start: Tensor) -> Tensor:
        """The final states. ``start`` is all ones for the query relation and zero elsewhere.

        Both are ``(queries, relations, width)``. ``graph.lift(self.motifs)`` has the hyperedges.
        """
        raise NotImplementedError

    def forward(self, graph: GraphLike, queries: Tensor) -> Tensor:
        """States ``(queries, relations, width)``, for a vector of ids of query relations."""
        prepared, mark = self.prepared(graph), self.get_buffer("mark")
        count = len(prepared.graph.relations)
        return self.encode(prepared, marked(as_ids(queries, count, "relation"), mark, count))

    def prepare(self, graph: GraphLike) -> int:
        """Build what ``encode`` reads ahead of its use, which is optional.

        Returns how many vectors one layer holds for one query, to size batches by.
        """
        return len(self.prepared(graph).graph.relations)

    @eager
    def prepared(self, graph: GraphLike) -> PreparedGraph:
        """The graph that ``encode`` gets."""
        return PreparedGraph(
            as_graph(graph), inverses=self.inverses, distinct=self.distinct
        ).counted
