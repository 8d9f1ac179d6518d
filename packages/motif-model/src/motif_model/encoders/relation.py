"""What the relation encoders have in common."""

from torch import Tensor, nn

from motif_model.encoders.layers import as_ids, marked
from motif_model.graphs import GraphLike, as_graph
from motif_theory import Graph, motif_set
from motif_theory.motifs.sets import MotifSetLike


class RelationEncoder(nn.Module):
    """Encodes all relations of a graph, given a query relation, from the lift alone.

    With ``inverses``, the encoder adds the inverse facts itself, and r⁻ has the id r + R.
    """

    def __init__(self, motifs: MotifSetLike, width: int, inverses: bool, distinct: bool) -> None:
        super().__init__()
        self.motifs = motif_set(motifs)
        self.width, self.inverses, self.distinct = width, inverses, distinct

    def forward(self, graph: GraphLike, queries: Tensor) -> Tensor:
        """States of shape ``(queries, relations, width)`` for a vector of query relation ids."""
        graph = self.seen(as_graph(graph))
        ones = next(self.parameters()).new_ones(self.width)
        queries = as_ids(queries, len(graph.relations), "relation", ones.device)
        return self.encode(graph, marked(queries, ones, len(graph.relations)))

    def seen(self, graph: Graph) -> Graph:
        """The graph with any inverses added."""
        return graph.with_inverses() if self.inverses else graph

    def rows_per_query(self, graph: Graph) -> int:
        """How many state vectors one layer holds for one query, to size batches by."""
        graph = self.seen(graph)
        return len(graph.relations) + self.inner_rows(graph)

    def encode(self, graph: Graph, start: Tensor) -> Tensor:
        """The final states, from the first ones and the graph as it is ``seen``."""
        raise NotImplementedError

    def inner_rows(self, graph: Graph) -> int:
        """The vectors that a layer needs besides the states, on the graph as it is ``seen``."""
        raise NotImplementedError
