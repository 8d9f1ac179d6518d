"""Which of two models is more expressive, and how each scores the witnesses."""

import copy
import os
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch

from motif_model.models.config import ModelConfig
from motif_model.models.hub import PREFIX
from motif_model.models.model import MotifModel
from motif_model.models.storage import Description, load_model, uncompiled
from motif_model.training.labelled import link_logits
from motif_theory import Architecture, Comparison, InputError, Witness, compare
from motif_theory.architectures import ArchitectureLike
from motif_theory.architectures.stored import from_description

_UNTRAINED_WIDTH = 32


class WitnessScores(NamedTuple):
    """The logits that each of the two models gives to the two links of a witness."""

    witness: Witness
    first: tuple[float, float]
    second: tuple[float, float]


@dataclass(frozen=True)
class ModelComparison:
    """A comparison, with the scores on each of its witnesses.

    Attributes:
        comparison: The verdicts, as ``motif_theory.compare`` gives them.
        first_misses: The witness that the first does not refine the second, if there is one.
        second_misses: That of the other direction.
        untrained: For each side, whether it is a motif set, which a new model stood in for.
    """

    comparison: Comparison
    first_misses: WitnessScores | None
    second_misses: WitnessScores | None
    untrained: tuple[bool, bool]

    def to_dict(self) -> dict[str, Any]:
        scores = {
            key: found and {"first": list(found.first), "second": list(found.second)}
            for key in ("first_misses", "second_misses")
            for found in [getattr(self, key)]
        }
        return {**self.comparison.to_dict(), "logits": scores, "untrained": list(self.untrained)}


def architecture_of(model: MotifModel) -> Architecture:
    """Describe a model for ``compare``, ``separate`` and the other functions of the theory.

    Args:
        model: The model. One with features, an encoder of your own or changed modules is refused,
            since the colouring does not bound it.

    Returns:
        Its motifs, lift, inverses, direction of messages, degrees, rules and depth.

    >>> architecture_of(MotifModel(ModelConfig.named("ultra"))).prefix
    'directed:'
    """
    try:
        return from_description(Description.of(uncompiled(model)).to_dict())
    except InputError as error:
        raise InputError(f"This model cannot be compared: {error}") from None


def compare_models(
    first: MotifModel | ArchitectureLike,
    second: MotifModel | ArchitectureLike,
    inverses: bool = False,
) -> ModelComparison:
    """Decide which of two models is more expressive, and run both on the witnesses.

    Args:
        first: A model, its folder, a ``.pth`` file of the authors', ``hf://owner/name`` or
            ``default``. For a motif set with any prefixes, a model with seeded weights is built.
        second: The other one.
        inverses: Whether a motif set has inverse facts. Beside such a model, it has them anyway.

    Returns:
        The ``comparison``, and each model's logits on each witness, computed in float64.

    >>> result = compare_models("default", "path3")
    >>> result.comparison.relation, len({*result.second_misses.first})
    ('incomparable', 2)
    """
    sources = [
        load_model(source, "cpu")
        if isinstance(source, str) and source.startswith(PREFIX)
        else source
        for source in (first, second)
    ]
    one, other = (architecture_of(s) if isinstance(s, torch.nn.Module) else s for s in sources)
    comparison = compare(one, other, inverses)
    forward, backward = comparison.first_refines_second, comparison.second_refines_first
    given = [_given_model(sources[0], forward.first), _given_model(sources[1], forward.second)]
    models = [
        (model or MotifModel.seeded(config_for(side, width=_UNTRAINED_WIDTH), 0)).double().eval()
        for model, side in zip(given, (forward.first, forward.second), strict=True)
    ]
    first_misses, second_misses = (
        WitnessScores(v.witness, *(_logits(model, v.witness) for model in models))
        if v.witness
        else None
        for v in (forward, backward)
    )
    return ModelComparison(comparison, first_misses, second_misses, (not given[0], not given[1]))


def config_for(architecture: Architecture, **settings: Any) -> ModelConfig:
    """The configuration of a model that has this architecture."""
    kinds = {"weighted": architecture.weighted, "ultra": architecture.directed, "hcnet": True}
    shared = "inverses", "distinct", "flow", "degrees", "rules", "head_queries"
    return ModelConfig(
        architecture.motifs,
        next(name for name, fits in kinds.items() if fits),
        **{name: getattr(architecture, name) for name in shared} | settings,
    )


def _given_model(source: MotifModel | ArchitectureLike, side: Architecture) -> MotifModel | None:
    """A copy on the CPU, or None for a motif set."""
    if isinstance(source, torch.nn.Module):
        return copy.deepcopy(uncompiled(source)).cpu()
    is_stored = side.rounds is not None
    return (
        load_model(source, "cpu") if isinstance(source, str | os.PathLike) and is_stored else None
    )


@torch.no_grad()
def _logits(model: MotifModel, witness: Witness) -> tuple[float, float]:
    one, other = link_logits(model, witness.graph, witness.links).tolist()
    return one, other
