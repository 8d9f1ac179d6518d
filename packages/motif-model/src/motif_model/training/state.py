"""Everything that a run needs to go on, as one file that is replaced in one step."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from torch import Tensor

from motif_model.models.storage import Description, current_names
from motif_model.models.tensor_files import load_tensors, pack_tensors
from motif_model.training.settings import TrainingSettings
from motif_theory import InputError
from motif_theory.output.files import write_atomically

_TENSOR_GROUPS = ("weights", "best_weights", "moments")


@dataclass
class TrainingState:
    """``losses`` has one entry a step, and ``validations`` the MRR of each graph at some steps.

    ``best_weights`` are the best among the scheduled validations. ``data`` identifies the inputs.
    ``ranks`` has each graph's validation ranks for the first, the best and the latest model.
    ``validated`` is how many facts of each graph there is time to validate on, if not all.
    """

    description: Description
    settings: TrainingSettings
    data: str
    weights: dict[str, Tensor]
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    moments: dict[str, Tensor] = field(default_factory=dict)
    losses: list[float] = field(default_factory=list)
    validations: dict[int, list[float]] = field(default_factory=dict)
    ranks: dict[int, list[list[int]]] = field(default_factory=dict)
    validated: int | None = None

    @property
    def step(self) -> int:
        return len(self.losses)

    @property
    def mrr_by_step(self) -> dict[int, float]:
        return {step: sum(mrrs) / len(mrrs) for step, mrrs in self.validations.items()}

    @property
    def best_step(self) -> int | None:
        """The step with the highest validation MRR, and the latest of equals."""
        mrrs = self.mrr_by_step
        return max(mrrs, key=lambda step: (mrrs[step], step), default=None)

    @property
    def kept_weights(self) -> dict[str, Tensor]:
        return self.weights if self.best_step == self.step else self.best_weights

    def save(self, path: Path) -> None:
        description = {
            **self.description.to_dict(),
            "settings": asdict(self.settings),
            "data": self.data,
            "losses": self.losses,
            "validations": self.validations,
            "ranks": self.ranks,
            "validated": self.validated,
        }
        tensors = {
            f"{group}/{name}": tensor
            for group in _TENSOR_GROUPS
            for name, tensor in getattr(self, group).items()
        }
        content = pack_tensors(tensors, {"state": json.dumps(description)})
        write_atomically(path.parent, {path.name: content})

    @classmethod
    def load(cls, path: Path) -> TrainingState:
        tensors, notes = load_tensors(path)
        try:
            description = json.loads(notes["state"])
            model = Description.from_dict(description)
            if description["format_version"] == 1:
                description["settings"] |= {"hold_out": "facts", "steps_per_lift": 1}
            groups: dict[str, Any] = {group: {} for group in _TENSOR_GROUPS}
            for key, tensor in current_names(tensors, description["format_version"]).items():
                group, name = key.split("/", 1)
                groups[group][name] = tensor
            return cls(
                model,
                TrainingSettings(**description["settings"]),
                description["data"],
                losses=description["losses"],
                validations={int(step): mrrs for step, mrrs in description["validations"].items()},
                ranks={int(step): ranks for step, ranks in description.get("ranks", {}).items()},
                validated=description.get("validated"),
                **groups,
            )
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path}: the training state cannot be read: {error}") from None
