"""Choices for ``motif_model.train``."""

from typing import Any

from motif_bench.datasets.catalogue import PRETRAINING
from motif_bench.synthetic.domain_graphs import domain_graphs
from motif_bench.synthetic.rule_graphs import rule_graphs
from motif_theory import as_architecture

GENERATORS = {"generated rule graphs": rule_graphs, "generated domain graphs": domain_graphs}

# The paper's way of training, for whatever a recipe does not choose
PLAIN: dict[str, Any] = {
    "loss": "adversarial",
    "optimizer": "adamw",
    "decay": False,
    "network_loss": 0.0,
    "pair_share": 0.0,
    "hold_out": "facts",
    "steps_per_lift": 1,
}

# Table 16, for fine-tuning and end-to-end training
FITTING: dict[str, Any] = {"batch_size": 16, "negatives": 256, "learning_rate": 5e-4}


def _shares(*values: float) -> dict[str, float]:
    """For FB15k237, WN18RR, CoDEx-M, and then any generators."""
    return dict(zip([*PRETRAINING, *GENERATORS], values, strict=False))


# For pretraining. `generated` adds so many worlds of each generator, and `share_of` gives the
# graphs' shares of the steps by name. `whole_share_of` has the share of a graph's steps that take
# all of it. `for_tuning` is what the model records for fine-tuning in place of its own choices.
_ON_SUBGRAPHS = {"loss": "softmax", "decay": True, "batch_size": 16, "validate_every": 10**9}
RECIPES: dict[str, dict[str, Any]] = {
    "paper": {"steps": 40_000, "batch_size": 32, "negatives": 512, "learning_rate": 5e-4},
    "quick": {
        **_ON_SUBGRAPHS,
        "steps": 400,
        "learning_rate": 3e-3,
        "subgraph_entities": 1000,
        "validation_facts": 20,
    },
    "short": {
        **_ON_SUBGRAPHS,
        "steps": 2000,
        "optimizer": "muon",
        "learning_rate": 3e-3,
        "subgraph_entities": 1000,
        "validation_facts": 1,  # the last step is kept anyway
    },
    "default": {
        **_ON_SUBGRAPHS,
        "architecture": "weighted",
        "steps": 30_000,
        "optimizer": "muon",
        "learning_rate": 3e-3,
        "network_loss": 0.3,
        "pair_share": 0.15,
        "subgraph_entities": 8000,
        "whole_share_of": _shares(0.19, 0.19, 0.19),
        "steps_per_lift": None,
        "validation_facts": 100,
        "generated": {"generated rule graphs": 300, "generated domain graphs": 400},
        "share_of": _shares(4, 2, 2.7, 1.6, 1.5),
    },
}

# The later stages of the pretrained model. Each starts from the one before.
RECIPES["default-2"] = RECIPES["default"] | {
    "steps": 4000,
    "learning_rate": 1e-3,
    "network_loss": 0.0,
    "pair_share": 0.05,
    "share_of": _shares(4, 2, 2.7, 2.5, 1),
    "whole_share_of": _shares(0.1, 0.1, 0.1),
}
RECIPES["default-3"] = RECIPES["default"] | {
    "steps": 44_000,
    "steady_steps": 21_000,
    "learning_rate": 1.5e-3,
    "network_loss": 0.1,
    "pair_share": 0.08,
    "share_of": _shares(4, 3, 2.7, 2.2, 1.2),
    "whole_share_of": _shares(0.12, 0.5, 0.15),
    "for_tuning": {"learning_rate": 3e-3, "network_loss": 0.0, "pair_share": 0.25},
}


def model_choices(motifs: str | None) -> dict[str, Any]:
    """For a model with this motif set, and with the encoder and the lift that its prefixes name."""
    if motifs is None:
        return {}
    named = as_architecture(motifs)
    choices = {
        "relation_encoder": "weighted" if named.weighted else named.directed and "ultra",
        "distinct": named.distinct,
        "flow": named.flow == "tail-to-head" and named.flow,
    }
    return {"motifs": named.motifs} | {name: value for name, value in choices.items() if value}
