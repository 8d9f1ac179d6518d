"""ULTRA as one would write it with PyG: a vector for every message."""

import torch
from torch import Tensor, nn
from torch_geometric.utils import scatter

from motif_model import ModelConfig, MotifModel
from motif_theory import Graph, lift


def _propagate(states: Tensor, edges: Tensor, weights: Tensor) -> Tensor:
    """The steps of ``MessagePassing``, a class that PyG 2.8 cannot build on Python 3.15."""
    messages = states.index_select(1, edges[0]) * weights.index_select(1, edges[1])
    received: Tensor = scatter(messages, edges[2], dim=1, dim_size=states.shape[1])
    return received


class Baseline(nn.Module):
    """Gives the logits of its ``ultra``, from that model's weights and with none of its kernels."""

    def __init__(self, graph: Graph, device: torch.device) -> None:
        super().__init__()
        self.ultra = MotifModel.seeded(ModelConfig.named("ultra"), 0).to(device)
        graph = graph.with_inverses()
        self.sizes = len(graph.relations), len(graph.entities)
        pairs = [torch.tensor(edges.tuples()) for edges in lift(graph, "ultra").hyperedges]
        typed = [
            torch.stack([p[:, 1], torch.full((len(p),), k), p[:, 0]]) for k, p in enumerate(pairs)
        ]
        self.relation_edges = torch.cat(typed, dim=1).to(device)
        self.entity_edges = torch.tensor(graph.facts.T, device=device)

    def forward(self, sources: Tensor, queries: Tensor) -> Tensor:
        relations, entities = self.ultra.relation_encoder, self.ultra.entity_encoder
        items = torch.arange(len(sources), device=sources.device)
        start = torch.zeros(len(items), self.sizes[0], relations.width, device=sources.device)
        start[items, queries] = 1
        vectors = list(relations.get_parameter("motif_vectors")[:, None])
        embedded = self._layers(
            start, self.relation_edges, vectors, relations.get_submodule("updates")
        )
        start = start.new_zeros(len(items), self.sizes[1], relations.width)
        start[items, sources] = asked = embedded[items, queries]
        vectors = [project(embedded) for project in entities.projections]
        states = self._layers(start, self.entity_edges, vectors, entities.updates)
        logits: Tensor = self.ultra.decoder(states, asked)
        return logits

    def _layers(
        self, start: Tensor, edges: Tensor, vectors: list[Tensor], updates: nn.Module
    ) -> Tensor:
        states = start
        for weights, update in zip(vectors, updates.children(), strict=True):
            linear, norm = update.children()
            received = start + _propagate(states, edges, weights)
            states = states + norm(linear(torch.cat([states, received], dim=2))).relu()
        return states
