"""Choices for ``motif_model.train``."""

from typing import Any

GENERATED = "generated rule graphs"

# Table 16, for fine-tuning and end-to-end training
FITTING = {"batch_size": 16, "negatives": 256, "learning_rate": 5e-4}

# For pretraining. `rule_graphs` adds that many generated ones, as the last graph of the mixture,
# and `share_of` gives the graphs' shares of the steps by name.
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
    "default": {
        **_ON_SUBGRAPHS,
        "architecture": "weighted",
        "steps": 18_000,
        "learning_rate": 3e-3,
        "subgraph_entities": 8000,
        "validation_facts": 100,
        "rule_graphs": 200,
        "share_of": {"FB15k237": 4, "WN18RR": 1.5, "CoDEx-M": 2.5, GENERATED: 1},
    },
}
