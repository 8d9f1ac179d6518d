"""Table 1: each model's accuracy on ConnectHub, beside what the colouring predicts."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import torch

from motif_bench.synthetic.connecthub_data import Task, split
from motif_model import HCNetEncoder, ModelConfig, MotifModel, fit_links, link_logits
from motif_theory import colour_links

LAYERS = 2
MAX_EPOCHS = 1000
_FITTED_LOSS = 1e-3
_PATIENCE = 200


@dataclass(frozen=True)
class Cell:
    """One motif set on ConnectHub(k), with a test accuracy for each seed."""

    k: int
    motifs: str
    accuracies: list[float]
    separable: bool

    @property
    def accuracy(self) -> float:
        return fmean(self.accuracies)

    def to_dict(self) -> dict[str, Any]:
        keys = "k", "motifs", "accuracy", "separable", "accuracies"
        return {key: getattr(self, key) for key in keys}


def motif_sets(k: int) -> list[str]:
    """The rows of Table 1 that have a cell for k."""
    return ["ultra", *(f"star{size}" for size in range(2, k + 2))]


def run_cell(
    k: int, motifs: str, seeds: Sequence[int], *, distinct: bool = True, epochs: int = MAX_EPOCHS
) -> Cell:
    """Train and test a new model for each seed, which also chooses the split."""
    config = ModelConfig.named(
        "ultra" if motifs == "ultra" else "motif",
        motifs=motifs,
        width=32,
        relation_layers=LAYERS,
        entity_layers=LAYERS,
        dropout=0.0,
        message="add",
        inverses=False,
        distinct=distinct,
    )
    accuracies, separable = [], True
    for seed in seeds:
        training, test = split(k, seed)
        model = MotifModel.seeded(config, seed)
        if isinstance(model.relation_encoder, HCNetEncoder):
            model.relation_encoder.start_factors_near_one()
        fit_links(
            model,
            training.graph,
            training.links,
            training.labels,
            steps=epochs,
            until_loss=_FITTED_LOSS,
            patience=_PATIENCE,
        )
        accuracies.append(_accuracy(model, test))
        separable &= _is_separable(test, config)
    return Cell(k, motifs, accuracies, separable)


@torch.no_grad()
def _accuracy(model: MotifModel, test: Task) -> float:
    # A model that cannot tell the classes apart drives its logits to 0, where the rounding of
    # float32 would decide.
    predicted = link_logits(model.double(), test.graph, test.links) > 0
    return (predicted == torch.tensor(test.labels)).double().mean().item()


def _is_separable(test: Task, config: ModelConfig) -> bool:
    """Whether, at the model's depth, no positive link has the colour of a negative one."""
    colours = colour_links(
        test.graph,
        config.motifs,
        test.links,
        distinct=config.distinct,
        relation_rounds=config.relation_layers,
        entity_rounds=config.entity_layers,
    )
    return set(colours[::2]).isdisjoint(colours[1::2])
