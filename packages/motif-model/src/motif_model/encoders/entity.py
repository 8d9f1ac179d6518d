"""The entity encoder: NBFNet, with relation states in place of relation embeddings."""

from typing import get_args

import numpy as np
import torch
from torch import Tensor, nn

from motif_model.config import Flow, Message
from motif_model.encoders.attention import Attention
from motif_model.encoders.layers import Features, Perceptron, Update, as_ids
from motif_model.encoders.layouts import AllRows, NeededRows
from motif_model.graphs import GraphLike, as_graph, once_per_graph
from motif_model.sparse import sparse_product
from motif_model.sparse_index import SparseIndex
from motif_theory import Graph, InputError


class EntityEncoder(nn.Module):
    """Encodes the entities of a graph, given a source and a query relation.

    Along a fact ``r(u,v)``, v hears u's state combined with a projection of r's.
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
        features: int = 0,
        degrees: bool = False,
    ) -> None:
        super().__init__()
        if message not in get_args(Message) or flow not in get_args(Flow):
            raise InputError(f"There is no entity encoder with {message=} and {flow=}.")
        self.message, self.inverses, self.flow = message, inverses, flow
        self.projections = nn.ModuleList(Perceptron(width, width) for _ in range(layers))
        self.updates = nn.ModuleList(Update(width) for _ in range(layers))
        self.attentions = nn.ModuleList(
            Attention(width) for _ in range(layers) if message == "attend"
        )
        self.features = Features("entity", features, width) if features else None
        self.degrees = nn.Linear(3, width, bias=False) if degrees else None

    def forward(
        self,
        graph: GraphLike,
        relation_states: Tensor,
        sources: Tensor,
        queries: Tensor,
        candidates: Tensor | None = None,
        groups: Tensor | None = None,
    ) -> Tensor:
        """States ``(batch, entities, width)``, or those of each item's row of ``candidates``.

        Item b has the ids ``sources[b]`` and ``queries[b]``, and the ``(relations, width)`` states
        ``relation_states[b]``. Items that share those name them by ``groups[b]`` instead.
        """
        graph, device = as_graph(graph), relation_states.device
        index = self.index(graph)
        entity_count, relation_count, _ = index.sizes
        sources = as_ids(sources, entity_count, "entity", device)
        queries = as_ids(queries, relation_count, "relation", device)
        groups = torch.arange(len(sources)) if groups is None else groups
        groups = as_ids(groups, len(relation_states), "group", device)
        if candidates is not None:
            candidates = as_ids(candidates, entity_count, "entity", device)
        if not sources.shape == queries.shape == groups.shape == (len(sources),) or (
            candidates is not None and candidates.shape[:-1] != sources.shape
        ):
            raise InputError("Each item needs one source, one query and one row of any candidates.")

        rows = self._layout(index, sources, groups, len(relation_states), candidates)
        start = query_states(relation_states, groups, queries)
        states = rows.first_states(start)
        if self.degrees:
            states = states + self.degree_states(graph, queries)
        if self.features:
            states = self.features(states, graph.entity_features)
        for layer, (project, update) in enumerate(zip(self.projections, self.updates, strict=True)):
            index, weights, own = rows.inputs(layer, project(relation_states), states)
            messages = self._messages(layer, index, weights, states, own)
            states = update(own, rows.add_start(layer, messages, start))
        return rows.outputs(states)

    def degree_states(self, graph: Graph, queries: Tensor) -> Tensor:
        """From how many messages each entity hears, in all and along each query's relation."""
        assert self.degrees
        index, cpu = self.index(graph), torch.device("cpu")
        everything, (starts, _, receivers) = (
            index.by_row(cpu)[0].diff(),
            index.rotated(1).by_row(cpu),
        )
        along = torch.stack(
            [
                receivers[starts[q] : starts[q + 1]].bincount(minlength=len(everything))
                for q in queries.tolist()
            ]
        )
        counts = torch.stack([everything.expand_as(along), along, along.sign()], dim=2)
        states: Tensor = self.degrees(counts.to(self.degrees.weight).log1p())
        return states

    def index(self, graph: Graph) -> SparseIndex:
        """The graph's messages as (receiver, relation, sender)."""
        return _message_index(graph.with_inverses() if self.inverses else graph, self.flow)

    def rows_per_query(self, graph: Graph) -> int:
        """How many state vectors one layer holds for one query, to size batches by."""
        index = self.index(graph)
        return sum(index.sizes) + len(index) * (self.message == "attend")

    def _layout(
        self,
        index: SparseIndex,
        sources: Tensor,
        groups: Tensor,
        group_count: int,
        candidates: Tensor | None,
    ) -> AllRows | NeededRows:
        if candidates is None or sources.device.type != "cpu" or self.features or self.degrees:
            return AllRows(index, sources, groups, candidates)
        return NeededRows(
            index,
            sources,
            groups,
            candidates,
            group_count=group_count,
            layers=len(self.updates),
            blank_depths=2 if self.message == "multiply" else 1,  # a product with zero says nothing
        )

    def _messages(
        self, layer: int, index: SparseIndex, weights: Tensor, states: Tensor, own: Tensor
    ) -> Tensor:
        if self.message == "attend":
            attended: Tensor = self.attentions[layer](index, weights, states, own)
            return attended
        if self.message == "multiply":
            return sparse_product(index, weights, states)
        from_relations = sparse_product(index, weights, torch.ones_like(states[:1]))
        return from_relations + sparse_product(index, torch.ones_like(weights[:1]), states)


def query_states(relation_states: Tensor, groups: Tensor, queries: Tensor) -> Tensor:
    """The state of each item's own query relation."""
    return relation_states.flatten(0, 1).index_select(
        0, groups * relation_states.shape[1] + queries
    )


@once_per_graph
def _message_index(graph: Graph, flow: Flow) -> SparseIndex:
    # In order of relation, so that a receiver reads each relation's vector once in a row.
    narrow = graph.facts[:, 1].astype(np.min_scalar_type(len(graph.relations)))  # sorts by radix
    heads, relations, tails = graph.facts.take(np.argsort(narrow, kind="stable"), axis=0).T
    receivers, senders = (tails, heads) if flow == "head-to-tail" else (heads, tails)
    sizes = len(graph.entities), len(graph.relations), len(graph.entities)
    return SparseIndex(receivers, relations, senders, sizes)
