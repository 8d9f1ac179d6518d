"""The settings of a new run: what was chosen, and for the rest a recipe that suits the model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch

from motif_model.training.settings import TrainingSettings
from motif_theory import Graph

# The adversarial loss goes with the paper's recipe, which is that of a plain TrainingSettings.
SOFTMAX_RECIPE: dict[str, Any] = {
    "loss": "softmax",
    "optimizer": "muon",
    "learning_rate": 6e-3,
    "decay": True,
    "network_loss": 0.3,
    "pair_share": 0.15,
}
_RECIPE_FIELDS = (*SOFTMAX_RECIPE, "negatives", "temperature")
_HIGHEST_TUNING_RATE = 3e-3

_SUBGRAPH_ENTITIES = 8000
# A step costs about one unit for each fact, and 14 for each entity.
_ENTITY_COST = 14
_CHEAP_STEP, _DEAREST_STEP = 150_000, 10_000_000
_GPU_FACTOR = 30


def new_settings(choices: dict[str, Any], trained_with: dict[str, Any] | None) -> TrainingSettings:
    """``trained_with`` is the recipe of the model to start from, as far as it is known."""
    own = {name: value for name, value in (trained_with or {}).items() if name in _RECIPE_FIELDS}
    implied = "adversarial" if choices.keys() & {"negatives", "temperature"} else own.get("loss")
    loss = choices.get("loss") or implied or "softmax"
    recipe = (SOFTMAX_RECIPE if loss == "softmax" else {}) | (
        own if own.get("loss") == loss else {}
    )
    settings = TrainingSettings(**recipe)
    if trained_with is not None:
        rate = min(settings.learning_rate, _HIGHEST_TUNING_RATE)
        settings = replace(settings, learning_rate=rate)
    return replace(settings, **choices)


def recipe_of(settings: TrainingSettings) -> dict[str, Any]:
    """What a model remembers of its training."""
    return {name: getattr(settings, name) for name in _RECIPE_FIELDS}


def with_sampling(
    settings: TrainingSettings, graphs: Sequence[Graph], device: torch.device
) -> TrainingSettings:
    """Unless it was chosen, give a large graph many steps on subgraphs between those on all of it.

    Subgraphs are far cheaper, and the whole graph teaches what its hubs and distances are like.
    """
    if settings.subgraph_entities or (settings.loss != "softmax" and not settings.whole_shares):
        return settings
    speed = 1 if device.type == "cpu" else _GPU_FACTOR
    costs = [len(graph) + _ENTITY_COST * len(graph.entities) for graph in graphs]
    shares = settings.whole_shares or [
        min(speed * _CHEAP_STEP / cost, 1) * (cost <= _DEAREST_STEP) for cost in costs
    ]
    if min(shares) == 1:
        return settings
    return replace(settings, subgraph_entities=_SUBGRAPH_ENTITIES, whole_shares=shares)
