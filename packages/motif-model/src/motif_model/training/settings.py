"""The choices of a training run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypedDict

from motif_model.models.config import check_fields
from motif_model.nn.entity import Flow
from motif_theory import InputError, LimitError
from motif_theory.motifs.sets import MotifSetLike

MAX_CANDIDATES = 2**24
_RISING_STEPS = 10


@dataclass(frozen=True)
class TrainingSettings:
    """How to train.

    The values here are the paper's. ``train`` puts a recipe in their place, unless you choose the
    adversarial loss: see ``docs/training.md``.

    Attributes:
        steps: The length of the run. By default ten passes over the facts, within 200 to 5,000.
        minutes: In place of ``steps``, how long the run may take, with its validations.
        relations: Train and validate on the facts of these relations only. The model still sees
            all facts.
        batch_size: The facts of a step, over all processes and accumulation.
        loss: ``softmax`` over all entities, or ``adversarial``.
        negatives: For each fact, with the adversarial loss.
        temperature: Of the softmax that weights the negatives.
        network_loss: For a model with rules, the weight of a second loss, on the logits before the
            rules correct them. Without it, the network learns little but what the rules leave.
        optimizer: ``adamw``, or ``muon`` for the matrices and AdamW for the other weights.
        learning_rate: The optimiser's.
        decay: Whether the learning rate rises over the first fiftieth of the steps and then falls
            linearly to 0. This schedule also clips gradients to a norm of 2.
        steady_steps: With ``decay``, rise over ten steps and start to fall only after this many.
        accumulation: Take a batch in this many parts, for the same gradient in less memory. Large
            batches are divided anyway.
        hide: What a step hides: its ``facts``, as the authors' code does, or all facts between the
            same ``pairs`` of entities, as the paper's text says.
        pair_share: The share of a step's facts that hide their pair even so.
        hold_out: Whether validation facts are held out with their ``mirrors``, or as single
            ``facts``, as the benchmarks do it.
        steps_per_lift: How many steps on a whole graph share one lift, which lacks the facts of
            them all. By default, as many as hide a hundredth of the graph. The paper has 1.
        validate_every: The steps between validations. By default half a pass, within 20 to 250.
            The last step is always validated.
        validation_facts: The most to validate on, for each graph.
        seed: For the weights, the split, the batches and dropout.
        subgraph_entities: Train on subgraphs of up to this many entities.
        whole_shares: For each graph, the share of its steps that take all of it even so.
        shares: How often each graph is drawn. By default, in proportion to its facts.
    """

    steps: int | None = None
    batch_size: int = 16
    negatives: int = 256
    learning_rate: float = 5e-4
    temperature: float = 1.0
    accumulation: int = 1
    hide: Literal["facts", "pairs"] = "facts"
    hold_out: Literal["mirrors", "facts"] = "mirrors"
    steps_per_lift: int | None = None
    validate_every: int | None = None
    validation_facts: int = 1000
    seed: int = 0
    loss: Literal["adversarial", "softmax"] = "adversarial"
    decay: bool = False
    subgraph_entities: int | None = None
    shares: Sequence[float] | None = None
    minutes: float | None = None
    relations: Sequence[str] | None = None
    optimizer: Literal["adamw", "muon"] = "adamw"
    network_loss: float = 0.0
    steady_steps: int | None = None
    pair_share: float = 0.0
    whole_shares: Sequence[float] | None = None

    def __post_init__(self) -> None:
        check_fields(self)
        counts = "steps", "batch_size", "negatives", "accumulation", "validate_every"
        for name in (
            *counts,
            "validation_facts",
            "steps_per_lift",
            "subgraph_entities",
            "learning_rate",
            "temperature",
            "minutes",
            "steady_steps",
        ):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int | float) and 0 < value < math.inf):
                raise InputError(f"{name} must be a number above 0, not {value}.")
        if self.shares is not None:
            object.__setattr__(self, "shares", tuple(self.shares))
            if not all(isinstance(s, int | float) and 0 < s < math.inf for s in self.shares):
                raise InputError(f"shares must be numbers above 0, not {self.shares}.")
        for name in "whole_shares", "relations":
            if (given := getattr(self, name)) is not None:
                listed = [given] if isinstance(given, str | int | float) else given
                object.__setattr__(self, name, tuple(listed) or None)
        for share in self.network_loss, self.pair_share, *(self.whole_shares or ()):
            if not (isinstance(share, int | float) and 0 <= share <= 1):
                raise InputError(
                    f"network_loss, pair_share and whole_shares must be from 0 to 1, not {share}."
                )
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
        if self.steady_steps:
            falling = (steps - step) / max(steps - self.steady_steps, 1)
            return self.learning_rate * min((step + 1) / _RISING_STEPS, 1) * min(falling, 1)
        return self.learning_rate * min((step + 1) / math.ceil(steps / 50), 1) * (1 - step / steps)

    def validation_interval(self, fact_count: int) -> int:
        """``validate_every``, or else about half a pass. It never depends on ``steps``."""
        return self.validate_every or min(max(fact_count // self.batch_size // 2, 20), 250)


class Choices(TypedDict, total=False):
    """The fields of ``ModelConfig`` and of ``TrainingSettings``, as keywords of ``train``."""

    motifs: MotifSetLike
    relation_encoder: str
    width: int
    relation_layers: int
    entity_layers: int
    dropout: float
    message: str
    inverses: bool
    distinct: bool
    flow: Flow
    head_queries: Literal["inverse", "original"]
    entity_features: int
    relation_features: int
    degrees: bool
    rules: bool | Sequence[str]
    aggregation: str

    steps: int | None
    batch_size: int
    negatives: int
    learning_rate: float
    temperature: float
    accumulation: int
    hide: Literal["facts", "pairs"]
    hold_out: Literal["mirrors", "facts"]
    steps_per_lift: int | None
    validate_every: int | None
    validation_facts: int
    seed: int
    loss: Literal["adversarial", "softmax"]
    decay: bool
    subgraph_entities: int | None
    shares: Sequence[float] | None
    minutes: float | None
    relations: Sequence[str] | None
    optimizer: Literal["adamw", "muon"]
    network_loss: float
    steady_steps: int | None
    pair_share: float
    whole_shares: Sequence[float] | None
