"""The whole model: lift, relation encoder, entity encoder and decoder."""

from __future__ import annotations

from typing import Any, Self

import torch
from torch import Tensor, nn

from motif_model.data.sources import GraphLike, as_graph
from motif_model.models.config import ModelConfig, TrainingGraph
from motif_model.nn.decoder import Decoder
from motif_model.nn.encoders import RELATION_ENCODERS
from motif_model.nn.entity import EntityEncoder, query_states
from motif_model.nn.layers import Features, as_ids, ids_for
from motif_model.nn.rule_head import RuleHead
from motif_model.nn.stock import stock
from motif_model.ops.eager import eager
from motif_theory import Graph
from motif_theory.output.progress import stage


@stock
class MotifModel(nn.Module):
    """Scores the links of any graph. It has no weight for any entity or relation.

    Args:
        config: What it is made of. By default, the paper's model.

    >>> graph = Graph.from_triples([("x", "r", "y"), ("y", "s", "z")])
    >>> model = MotifModel(ModelConfig("ultra+para", width=16))
    >>> model(graph, sources=torch.tensor([0, 2]), queries=torch.tensor([1, 3])).shape
    torch.Size([2, 3])
    """

    def __init__(self, config: ModelConfig | None = None) -> None:
        super().__init__()
        self.config = config = config or ModelConfig()
        self.trained_on: tuple[TrainingGraph, ...] = ()
        self.calibration: dict[str, Any] | None = None  # for the graph that it was fine-tuned on
        self.recipe: dict[str, Any] = {}  # what fine-tuning goes on with
        self.relation_encoder = RELATION_ENCODERS[config.relation_encoder](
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
            aggregation=config.aggregation,
            inverses=config.inverses,
            flow=config.flow,
            features=config.entity_features,
            degrees=config.degrees,
        )
        self.decoder = Decoder(config.width)
        self.evidence = None
        if config.rules:
            self.evidence = RuleHead(config.rules, config.width, config.distinct)

    @classmethod
    def seeded(cls, config: ModelConfig, seed: int) -> Self:
        """A new model whose weights depend on the seed alone. Global random state is left as is."""
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            return cls(config)

    @property
    def device(self) -> torch.device:
        return next(self.entity_encoder.parameters()).device

    @property
    def dtype(self) -> torch.dtype:
        return next(self.entity_encoder.parameters()).dtype

    def forward(
        self,
        graph: GraphLike,
        sources: Tensor,
        queries: Tensor,
        candidates: Tensor | None = None,
        *,
        before_rules: list[Tensor] | None = None,
    ) -> Tensor:
        """Score the answers to a batch of queries.

        Args:
            graph: The facts that the model sees.
            sources: The id of each query's entity, ``(batch,)``.
            queries: The id of its relation, ``(batch,)``. Of R relations, r + R asks for heads.
            candidates: The ids of the answers to score, ``(batch, any)``. By default, all entities.
            before_rules: A list that gets the logits as they were before any rules corrected them.

        Returns:
            The logits, ``(batch, entities or candidates)``.
        """
        graph, distinct, groups = self._grouped(graph, queries)
        relation_states = self.relation_states(graph, distinct)
        encoder, device = self.entity_encoder, relation_states.device
        ids = (ids_for(encoder, x, device) for x in (sources, queries, candidates, groups))
        states = encoder(graph, relation_states, *ids)
        asked = query_states(relation_states, groups, torch.as_tensor(queries))
        logits: Tensor = self.decoder(states, asked)
        if self.evidence:
            if before_rules is not None:
                before_rules.append(logits)
            logits = self.evidence(graph, logits, asked, sources, queries, candidates)
        return logits

    def relation_states(self, graph: Graph, queries: Tensor) -> Tensor:
        """The states of all relations given each query, ``(queries, relations, width)``."""
        conditions = ids_for(self.relation_encoder, self._conditions(graph, queries), self.device)
        states: Tensor = self.relation_encoder(graph, conditions)
        if self.relation_features:
            states = self.relation_features(states, self.seen(graph).relation_features)
        return states

    @eager
    def seen(self, graph: Graph) -> Graph:
        """The graph with its inverses, if the model adds them."""
        return graph.with_inverses() if self.config.inverses else graph

    @stage("Indexing the graph")
    def prepare(self, graph: Graph) -> tuple[int, int]:
        """Build the lift, the indices and the rules, which the graph then keeps.

        Returns how many vectors a layer of each encoder holds for one query, to size batches by.
        """
        relations, entities = (
            encoder.prepare(graph) if hasattr(encoder, "prepare") else len(names)
            for encoder, names in (
                (self.relation_encoder, self.seen(graph).relations),
                (self.entity_encoder, graph.entities),
            )
        )
        if self.evidence and hasattr(self.evidence, "prepare"):
            self.evidence.prepare(graph)
        return relations, entities

    @eager
    def _grouped(self, source: GraphLike, queries: Tensor) -> tuple[Graph, Tensor, Tensor]:
        """Queries with one relation share its encoding. Returns those, and each query's place."""
        graph = as_graph(source)
        distinct, groups = self._conditions(graph, queries).unique(return_inverse=True)
        return graph, distinct, groups

    @eager
    def _conditions(self, graph: Graph, queries: Tensor) -> Tensor:
        """The relation on which each query conditions the relation encoder."""
        count = len(graph.relations)
        queries = as_ids(queries, count * (1 + self.config.inverses), "relation")
        return queries % count if self.config.head_queries == "original" else queries
