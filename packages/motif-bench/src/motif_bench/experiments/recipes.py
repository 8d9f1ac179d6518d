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
FITTING = {"batch_size": 16, "negatives": 256, "learning_rate": 5e-4}

# For pretraining. `generated` adds so many worlds of each generator, and `share_of` gives the
# graphs' shares of the steps by name. `whole_share_of` has the share of a graph's steps that take
# all of it.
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
        "whole_share_of": dict.fromkeys(PRETRAINING, 0.19),
        "steps_per_lift": None,
        "validation_facts": 100,
        "generated": {"generated rule graphs": 300, "generated domain graphs": 400},
        "share_of": {
            "FB15k237": 4,
            "WN18RR": 2,
            "CoDEx-M": 2.7,
            "generated rule graphs": 1.6,
            "generated domain graphs": 1.5,
        },
    },
}
# The second stage of the pretrained model, which starts from the first
RECIPES["default-finish"] = RECIPES["default"] | {
    "steps": 4000,
    "learning_rate": 1e-3,
    "network_loss": 0.0,
    "pair_share": 0.05,
    "whole_share_of": dict.fromkeys(PRETRAINING, 0.1),
    "share_of": RECIPES["default"]["share_of"]
    | {"generated rule graphs": 2.5, "generated domain graphs": 1},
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
