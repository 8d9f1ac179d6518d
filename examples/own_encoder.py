"""A relation encoder of one's own: each relation takes the mean over its neighbours in the lift.

Run this file to train it, store it and test it against the theory. On the command line:

    motif-model --import examples/own_encoder.py train GRAPH --relation-encoder neighbours \
        --motifs ultra --out DIR
"""

import tempfile
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

import motif_model as mm
from motif_theory import PreparedGraph


class NeighbourEncoder(mm.RelationEncoder, name="neighbours"):
    """For motifs with two relations. Each has its own linear map in each layer."""

    def __init__(self, motifs: Any, *, width: int, layers: int, **options: Any) -> None:
        super().__init__(motifs, width=width, **options)
        self.maps = nn.Parameter(torch.randn(layers, len(self.motifs), width, width) / width**0.5)
        self.updates = nn.ModuleList(mm.Update(width) for _ in range(layers))

    def encode(self, graph: PreparedGraph, start: Tensor) -> Tensor:
        neighbours = graph.derived(neighbour_shares, self.motifs).to(start)
        states = start
        for maps, update in zip(self.maps, self.updates, strict=True):
            states = update(states, torch.einsum("mab,qbv,mvw->qaw", neighbours, states, maps))
        return states


def neighbour_shares(graph: PreparedGraph, motifs: Any) -> Tensor:
    """A matrix for each motif, whose rows add up to 1. The graph keeps it."""
    count = len(graph.graph.relations)
    matrices = torch.zeros(len(motifs), count, count, dtype=torch.float64)
    for matrix, hyperedges in zip(matrices, graph.lift(motifs).hyperedges, strict=True):
        matrix[tuple(torch.tensor(hyperedges.tuples().T))] = 1
    return matrices / matrices.sum(dim=2, keepdim=True).clamp(min=1)


if __name__ == "__main__":
    family = Path(__file__).with_name("family.tsv")
    with tempfile.TemporaryDirectory() as folder:
        mm.train(family, folder, relation_encoder="neighbours", motifs="ultra", width=16, steps=20)
        model = mm.load_model(folder)
    print(mm.predict(family, head="Ada", relation="grandparent of", model=model, top=3))
    print("Against the colouring of ultra:", mm.find_counterexample(model, examples=20))
