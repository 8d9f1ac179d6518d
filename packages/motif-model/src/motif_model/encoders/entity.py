"""The entity encoder: NBFNet, with relation states in place of relation embeddings."""

import numpy as np
import torch
from torch import Tensor, nn

from motif_model.config import Flow, Message
from motif_model.encoders.layers import Perceptron, Update, as_ids, marked
from motif_model.graphs import GraphLike, as_graph, once_per_graph
from motif_model.sparse import sparse_product
from motif_model.sparse_index import SparseIndex
from motif_theory import Graph, InputError


class EntityEncoder(nn.Module):
    """Encodes all entities of a graph, given a source and a query relation.

    Along a fact ``r(u,v)``, v hears u's state multiplied by, or added to, a projection of r's.
    The released checkpoints send it the other way, which is the ``flow`` "tail-to-head".
    """

    def __init__(
        self,
        *,
        width: int = 64,
        layers: int = 6,
        message: Message = "multiply",
        inverses: bool = True,
        flow: Flow = "head-to-tail",
    ) -> None:
        super().__init__()
        if message not in ("multiply", "add") or flow not in ("head-to-tail", "tail-to-head"):
            raise InputError(f"There is no entity encoder with {message=} and {flow=}.")
        self.message, self.inverses, self.flow = message, inverses, flow
        self.projections = nn.ModuleList(Perceptron(width, width) for _ in range(layers))
        self.updates = nn.ModuleList(Update(width) for _ in range(layers))

    def forward(
        self, graph: GraphLike, relation_states: Tensor, sources: Tensor, queries: Tensor
    ) -> Tensor:
        """States ``(batch, entities, width)``, from relation states ``(batch, relations, width)``
        and, for each item, the ids of a source and a query relation.
        """
        index = self.index(as_graph(graph))
        entity_count, relation_count, _ = index.sizes
        sources = as_ids(sources, entity_count, "entity", relation_states.device)
        queries = as_ids(queries, relation_count, "relation", relation_states.device)
        items = torch.arange(len(sources), device=sources.device)
        start = relation_states[items, queries]
        states = marked(sources, start, entity_count)
        for projection, update in zip(self.projections, self.updates, strict=True):
            messages = self._messages(index, projection(relation_states), states)
            states = update(states, messages.index_put_((items, sources), start, accumulate=True))
        return states

    def index(self, graph: Graph) -> SparseIndex:
        """The graph's messages as (receiver, relation, sender)."""
        return _message_index(graph.with_inverses() if self.inverses else graph, self.flow)

    def _messages(self, index: SparseIndex, weights: Tensor, states: Tensor) -> Tensor:
        if self.message == "multiply":
            return sparse_product(index, weights, states)
        from_relations = sparse_product(index, weights, torch.ones_like(states[:1]))
        return from_relations + sparse_product(index, torch.ones_like(weights[:1]), states)


@once_per_graph
def _message_index(graph: Graph, flow: Flow) -> SparseIndex:
    # In order of relation, so that a receiver reads each relation's vector once in a row.
    heads, relations, tails = graph.facts[np.argsort(graph.facts[:, 1], kind="stable")].T
    receivers, senders = (tails, heads) if flow == "head-to-tail" else (heads, tails)
    sizes = len(graph.entities), len(graph.relations), len(graph.entities)
    return SparseIndex(receivers, relations, senders, sizes)
