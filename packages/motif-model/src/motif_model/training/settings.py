"""The choices of a training run."""

import math
from dataclasses import dataclass
from typing import Literal

from motif_model.config import check_fields
from motif_theory import InputError, LimitError

MAX_CANDIDATES = 2**24


@dataclass(frozen=True)
class TrainingSettings:
    """The defaults are the paper's for one graph. ``docs/training.md`` explains each field."""

    steps: int | None = None
    batch_size: int = 16
    negatives: int = 256
    learning_rate: float = 5e-4
    temperature: float = 1.0
    accumulation: int = 1
    hide: Literal["facts", "pairs"] = "facts"
    hold_out: Literal["mirrors", "facts"] = "mirrors"
    validate_every: int | None = None
    validation_facts: int = 1000
    seed: int = 0
    loss: Literal["adversarial", "softmax"] = "adversarial"
    decay: bool = False
    subgraph_entities: int | None = None
    shares: tuple[float, ...] | None = None

    def __post_init__(self) -> None:
        check_fields(self)
        counts = "steps", "batch_size", "negatives", "accumulation", "validate_every"
        for name in (
            *counts,
            "validation_facts",
            "subgraph_entities",
            "learning_rate",
            "temperature",
        ):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise InputError(f"{name} must be a number above 0, not {value}.")
        if self.shares is not None:
            object.__setattr__(self, "shares", tuple(self.shares))
            if not all(isinstance(s, int | float) and 0 < s < math.inf for s in self.shares):
                raise InputError(f"shares must be numbers above 0, not {self.shares}.")
        if not 0 <= self.seed < 2**63:
            raise InputError(f"seed must be from 0 to 2^63 - 1, not {self.seed}.")
        if self.batch_size * (1 + self.negatives) > MAX_CANDIDATES:
            raise LimitError(f"A step scores {MAX_CANDIDATES:,} candidates at most.")

    def total_steps(self, fact_count: int) -> int:
        """``steps``, or else about ten passes over the facts."""
        return self.steps or min(max(10 * fact_count // self.batch_size, 200), 5000)

    def rate_at(self, step: int, steps: int) -> float:
        """With ``decay``, it rises over the first fiftieth of the steps, and then falls to 0."""
        if not self.decay:
            return self.learning_rate
        return self.learning_rate * min((step + 1) / math.ceil(steps / 50), 1) * (1 - step / steps)

    def validation_interval(self, fact_count: int) -> int:
        """``validate_every``, or else about half a pass. It never depends on ``steps``."""
        return self.validate_every or min(max(fact_count // self.batch_size // 2, 20), 250)
