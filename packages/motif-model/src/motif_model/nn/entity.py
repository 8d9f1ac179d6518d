"""The entity encoder: NBFNet, with relation states in place of relation embeddings."""

from typing import Any, Literal, get_args

import numpy as np
import torch
from torch import Tensor, nn

from motif_model.data.sources import GraphLike, as_graph
from motif_model.nn.aggregations import AGGREGATIONS
from motif_model.nn.layers import Features, Perceptron, Update, as_ids, to_device
from motif_model.nn.messages import MESSAGES, Inbox, ProductMessage
from motif_model.nn.rows import AllRows, NeededRows
from motif_model.nn.stock import is_stock, stock
from motif_model.ops.eager import eager
from motif_model.ops.sparse_product.index import SparseIndex
from motif_theory import Graph, InputError, PreparedGraph
from motif_theory.rows import sorted_rows

Flow = Literal["head-to-tail", "tail-to-head"]


@stock
class EntityEncoder(nn.Module):
    """Encodes the entities of a graph, given a source and a query relation.

    Along a fact ``r(u,v)``, v receives a message made of u's state and a projection of r's.

    Args:
        width: The size of every state.
        layers: The number of rounds of messages.
        message: The name of a ``Message``.
        aggregation: The name of an ``Aggregation``.
        inverses: Whether to add the inverse of every fact.
        flow: The direction of messages. The released checkpoints have ``tail-to-head``.
        features: The number of features of an entity.
        degrees: Whether an entity starts from its numbers of facts.
    """

    def __init__(
        self,
        *,
        width: int = 64,
        layers: int = 6,
        message: str = "multiply",
        aggregation: str = "sum",
        inverses: bool = True,
        flow: Flow = "head-to-tail",
        features: int = 0,
        degrees: bool = False,
    ) -> None:
        super().__init__()
        if flow not in get_args(Flow):
            raise InputError(f"flow must be one of {', '.join(get_args(Flow))}, not {flow!r}.")
        self.inverses, self.flow = inverses, flow
        self.projections = nn.ModuleList(Perceptron(width, width) for _ in range(layers))
        self.updates = nn.ModuleList(Update(width) for _ in range(layers))
        self.messages = nn.ModuleList(MESSAGES[message](width) for _ in range(layers))
        self.aggregations = nn.ModuleList(AGGREGATIONS[aggregation](width) for _ in range(layers))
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
        """Pass messages from each item's source.

        Args:
            graph: The graph.
            relation_states: ``(batch, relations, width)``, or with ``groups`` one for each group.
            sources: The id of each item's source entity, ``(batch,)``.
            queries: The id of its query relation, ``(batch,)``.
            candidates: The ids of the entities that are wanted, ``(batch, any)``. By default, all.
            groups: Which of the ``relation_states`` each item has, ``(batch,)``.

        Returns:
            The states, ``(batch, entities or candidates, width)``.
        """
        graph, rows = self._rows(graph, relation_states, sources, queries, candidates, groups)
        start = query_states(relation_states, rows.groups, rows.queries)
        states = rows.first_states(start)
        if self.degrees:
            states = states + self.degree_states(graph, *rows.first_rows())
        if self.features:
            states = self.features(states, graph.entity_features)
        parts: Any = self.projections, self.messages, self.aggregations, self.updates
        for layer, (project, message, aggregate, update) in enumerate(zip(*parts, strict=True)):
            index, weights, own = rows.inputs(layer, project(relation_states), states)
            received = aggregate(Inbox(message, index, weights, states, own))
            states = update(own, rows.add_start(layer, received, start))
        return rows.outputs(states)

    def degree_states(self, graph: Graph, queries: np.ndarray, entities: np.ndarray) -> Tensor:
        """A state for each pair of a query relation and an entity, which are broadcast. It comes
        from the entity's number of messages, in all and along that relation.
        """
        assert self.degrees
        counts = self._degree_counts(graph, queries, entities)
        counts = to_device(counts, self.degrees.weight.device).to(self.degrees.weight.dtype)
        states: Tensor = self.degrees(counts.log1p())
        return states

    @eager
    def index(self, graph: Graph) -> SparseIndex:
        """The graph's messages as (receiver, relation, sender)."""
        return PreparedGraph(graph, inverses=self.inverses).derived(_message_index, self.flow)

    def prepare(self, graph: Graph) -> int:
        """Build the index. Returns how many vectors one layer holds for one query."""
        index = self.index(graph)
        by_fact = not all(isinstance(message, ProductMessage) for message in self.messages)
        return sum(index.sizes) + len(index) * (by_fact or not is_stock(self.aggregations))

    @eager
    def _degree_counts(self, graph: Graph, queries: np.ndarray, entities: np.ndarray) -> Tensor:
        index, cpu = self.index(graph), torch.device("cpu")
        everything = np.diff(index.by_row(cpu)[0].numpy())
        starts, _, receivers = (column.numpy() for column in index.rotated(1).by_row(cpu))
        asked = np.flatnonzero(np.bincount(queries.ravel()))
        table = np.zeros((len(asked), len(everything)), np.int32)
        for row, query in enumerate(asked):
            np.add.at(table[row], receivers[starts[query] : starts[query + 1]], np.int32(1))
        along = table[np.searchsorted(asked, queries), entities]
        counts = np.broadcast_arrays(everything[entities], along, along > 0)
        return torch.from_numpy(np.stack(counts, axis=-1, dtype=np.int32))

    @eager
    def _rows(
        self,
        source: GraphLike,
        relation_states: Tensor,
        sources: Tensor,
        queries: Tensor,
        candidates: Tensor | None,
        groups: Tensor | None,
    ) -> tuple[Graph, AllRows]:
        """Check the ids, and choose which rows to compute."""
        graph, device = as_graph(source), relation_states.device
        index = self.index(graph)
        entity_count, relation_count, _ = index.sizes
        sources = as_ids(sources, entity_count, "entity")
        queries = as_ids(queries, relation_count, "relation")
        groups = torch.arange(len(sources)) if groups is None else groups
        groups = as_ids(groups, len(relation_states), "group")
        if candidates is not None:
            candidates = as_ids(candidates, entity_count, "entity")
        if not sources.shape == queries.shape == groups.shape == (len(sources),) or (
            candidates is not None and candidates.shape[:-1] != sources.shape
        ):
            raise InputError("Each item needs one source, one query and one row of any candidates.")
        untouched = is_stock(self)
        if candidates is None or device.type != "cpu" or self.features or not untouched:
            return graph, AllRows(
                index, sources, queries, groups, candidates, device, in_place=untouched
            )
        needs_a_state = all(message.needs_a_state for message in self.messages)
        return graph, NeededRows(
            index,
            sources,
            queries,
            groups,
            candidates,
            group_count=len(relation_states),
            layers=len(self.updates),
            blank_depths=0 if self.degrees else 1 + needs_a_state,
        )


def query_states(relation_states: Tensor, groups: Tensor, queries: Tensor) -> Tensor:
    """The state of each item's own query relation."""
    rows = groups.cpu() * relation_states.shape[1] + queries.cpu()
    return relation_states.flatten(0, 1).index_select(0, to_device(rows, relation_states.device))


def _message_index(prepared: PreparedGraph, flow: Flow) -> SparseIndex:
    graph = prepared.graph
    # In order of relation, so that a receiver reads each relation's vector once in a row.
    heads, relations, tails = graph.facts.T
    receivers, senders = (tails, heads) if flow == "head-to-tail" else (heads, tails)
    receivers, relations, senders = sorted_rows(receivers, relations, senders)
    sizes = len(graph.entities), len(graph.relations), len(graph.entities)
    return SparseIndex(receivers, relations, senders, sizes)
