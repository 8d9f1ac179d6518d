"""The whole model: lift, relation encoder, entity encoder and decoder."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from motif_model.config import ModelConfig, TrainingGraph
from motif_model.encoders.entity import EntityEncoder
from motif_model.encoders.hcnet import HCNetEncoder
from motif_model.encoders.layers import Perceptron, as_ids
from motif_model.encoders.relation import RelationEncoder
from motif_model.encoders.ultra import UltraEncoder
from motif_model.graphs import GraphLike, as_graph
from motif_theory import Graph


class MotifModel(nn.Module):
    """Scores the links of any graph. It has no weight for any entity or relation.

    >>> graph = Graph.from_triples([("x", "r", "y"), ("y", "s", "z")])
    >>> model = MotifModel(ModelConfig("ultra+para", width=16))
    >>> model(graph, sources=torch.tensor([0, 2]), queries=torch.tensor([1, 3])).shape
    torch.Size([2, 3])
    """

    def __init__(self, config: ModelConfig | None = None) -> None:
        super().__init__()
        self.config = config = config or ModelConfig()
        self.trained_on: tuple[TrainingGraph, ...] = ()
        self.relation_encoder = _relation_encoder(config)
        self.entity_encoder = EntityEncoder(
            width=config.width,
            layers=config.entity_layers,
            message=config.message,
            inverses=config.inverses,
            flow=config.flow,
        )
        self.decoder = Perceptron(2 * config.width, 1)

    @property
    def device(self) -> torch.device:
        return self.decoder.output.weight.device

    @property
    def dtype(self) -> torch.dtype:
        return self.decoder.output.weight.dtype

    def forward(
        self, graph: GraphLike, sources: Tensor, queries: Tensor, candidates: Tensor | None = None
    ) -> Tensor:
        """The logit of ``queries[b](sources[b], v)`` for every entity v, or each candidate v.

        All three hold ids, and ``candidates`` has a row for each b. Of R relations, the query r + R
        asks for the heads of r.
        """
        graph = as_graph(graph)
        return self.score(graph, self.relation_states(graph, queries), sources, queries, candidates)

    def relation_states(self, graph: Graph, queries: Tensor) -> Tensor:
        """The states of all relations for each query, computed once for each distinct one."""
        count = len(graph.relations)
        queries = as_ids(queries, count * (1 + self.config.inverses), "relation", self.device)
        if self.config.head_queries == "original":
            queries = queries % count
        distinct, places = queries.unique(return_inverse=True)
        states: Tensor = self.relation_encoder(graph, distinct).index_select(0, places)
        return states

    def score(
        self,
        graph: Graph,
        relation_states: Tensor,
        sources: Tensor,
        queries: Tensor,
        candidates: Tensor | None = None,
    ) -> Tensor:
        """The rest of ``forward``, given the relation states."""
        states = self.entity_encoder(graph, relation_states, sources, queries)
        items = torch.arange(len(states), device=self.device)
        if candidates is not None:
            states = states[
                items[:, None], as_ids(candidates, states.shape[1], "entity", self.device)
            ]
        matrix, bias = self.decoder_for(relation_states[items, queries])
        logits: Tensor = self.decoder.output(torch.relu_(linear(states, matrix) + bias[:, None]))
        return logits.squeeze(-1)

    def decoder_for(self, query_states: Tensor) -> tuple[Tensor, Tensor]:
        """The decoder reads ``[entity, query]``: its first layer, with the query in the bias."""
        for_entity, for_query = self.decoder.hidden.weight.chunk(2, dim=1)
        return for_entity, linear(query_states, for_query, self.decoder.hidden.bias)


def _relation_encoder(config: ModelConfig) -> RelationEncoder:
    if config.relation_encoder == "ultra":
        return UltraEncoder(
            config.motifs,
            width=config.width,
            layers=config.relation_layers,
            inverses=config.inverses,
            distinct=config.distinct,
        )
    return HCNetEncoder(
        config.motifs,
        width=config.width,
        layers=config.relation_layers,
        dropout=config.dropout,
        inverses=config.inverses,
        distinct=config.distinct,
    )
