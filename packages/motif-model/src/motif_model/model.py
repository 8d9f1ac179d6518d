"""The whole model: lift, relation encoder, entity encoder and decoder."""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from motif_model.config import ModelConfig, TrainingGraph
from motif_model.encoders.attention import AttentionEncoder
from motif_model.encoders.entity import EntityEncoder, query_states
from motif_model.encoders.evidence import RuleEvidence
from motif_model.encoders.hcnet import HCNetEncoder
from motif_model.encoders.layers import Features, Perceptron, as_ids
from motif_model.encoders.relation import RelationEncoder
from motif_model.encoders.ultra import UltraEncoder
from motif_model.encoders.weighted import WeightedEncoder
from motif_model.graphs import GraphLike, as_graph
from motif_theory import Graph

_RELATION_ENCODERS: dict[str, Callable[..., RelationEncoder]] = {
    "hcnet": HCNetEncoder,
    "ultra": UltraEncoder,
    "attention": AttentionEncoder,
    "weighted": WeightedEncoder,
}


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
        self.relation_encoder = _RELATION_ENCODERS[config.relation_encoder](
            config.motifs,
            width=config.width,
            layers=config.relation_layers,
            dropout=config.dropout,
            inverses=config.inverses,
            distinct=config.distinct,
        )
        self.relation_features = None
        if config.relation_features:
            self.relation_features = Features("relation", config.relation_features, config.width)
        self.entity_encoder = EntityEncoder(
            width=config.width,
            layers=config.entity_layers,
            message=config.message,
            inverses=config.inverses,
            flow=config.flow,
            features=config.entity_features,
            degrees=config.degrees,
        )
        self.decoder = Perceptron(2 * config.width, 1)
        self.evidence = None
        if config.rules:
            self.evidence = RuleEvidence(config.motif_set, config.width, config.distinct)

    @classmethod
    def seeded(cls, config: ModelConfig, seed: int) -> MotifModel:
        """A new model whose weights depend on the seed alone. Global random state is left as is."""
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            return cls(config)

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
        distinct, groups = self._conditions(graph, queries).unique(return_inverse=True)
        states = self.relation_states(graph, distinct)
        return self.score(graph, states, groups, sources, queries, candidates)

    def relation_states(self, graph: Graph, queries: Tensor) -> Tensor:
        """The states of all relations, ``(queries, relations, width)``."""
        states: Tensor = self.relation_encoder(graph, self._conditions(graph, queries))
        if self.relation_features:
            features = self.relation_encoder.seen(graph).relation_features
            states = self.relation_features(states, features)
        return states

    def _conditions(self, graph: Graph, queries: Tensor) -> Tensor:
        """The relation on which each query conditions the relation encoder."""
        count = len(graph.relations)
        queries = as_ids(queries, count * (1 + self.config.inverses), "relation", self.device)
        return queries % count if self.config.head_queries == "original" else queries

    def score(
        self,
        graph: Graph,
        relation_states: Tensor,
        groups: Tensor,
        sources: Tensor,
        queries: Tensor,
        candidates: Tensor | None = None,
    ) -> Tensor:
        """The rest of ``forward``, where item b has the states ``relation_states[groups[b]]``."""
        states = self.entity_encoder(graph, relation_states, sources, queries, candidates, groups)
        queries = torch.as_tensor(queries, device=self.device)
        asked = query_states(relation_states, groups, queries)
        matrix, bias = self.decoder_for(asked)
        logits: Tensor = self.decoder.output(torch.relu_(linear(states, matrix) + bias[:, None]))
        logits = logits.squeeze(-1)
        if self.evidence:
            ids = (x if x is None else torch.as_tensor(x) for x in (sources, queries, candidates))
            logits = self.evidence(graph, logits, asked, *ids)
        return logits

    def prepare(self, graph: Graph) -> int:
        """Build the lift and the indices. Returns the state vectors that a query needs a layer."""
        if self.evidence:
            self.evidence.rules(graph)
        return sum(e.rows_per_query(graph) for e in (self.relation_encoder, self.entity_encoder))

    def decoder_for(self, query_states: Tensor) -> tuple[Tensor, Tensor]:
        """The decoder reads ``[entity, query]``: its first layer, with the query in the bias."""
        for_entity, for_query = self.decoder.hidden.weight.chunk(2, dim=1)
        return for_entity, linear(query_states, for_query, self.decoder.hidden.bias)
