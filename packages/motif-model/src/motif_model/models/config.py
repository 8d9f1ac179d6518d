"""What a model is made of. MOTIF, ULTRA and InGram are configurations of one model."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal, get_args, get_origin, get_type_hints

from motif_model.nn.aggregations import AGGREGATIONS
from motif_model.nn.encoders import RELATION_ENCODERS
from motif_model.nn.entity import Flow
from motif_model.nn.messages import MESSAGES
from motif_theory import Graph, InputError, LimitError, Motif, motif_set
from motif_theory.errors import suggestion
from motif_theory.motifs.sets import MotifSet, MotifSetLike, label_of
from motif_theory.rules import rule_kinds

MAX_WIDTH = 4096
MAX_LAYERS = 64
MAX_FEATURES = 65_536

ARCHITECTURES: dict[str, dict[str, Any]] = {
    "motif": {"relation_encoder": "hcnet"},
    "ultra": {"motifs": "ultra", "relation_encoder": "ultra", "dropout": 0.0},
    "ingram": {
        "motifs": "ingram",
        "relation_encoder": "attention",
        "message": "attend",
        "dropout": 0.0,
    },
    "weighted": {
        "motifs": "path2+para+loop+triangle",
        "relation_encoder": "weighted",
        "width": 32,
        "relation_layers": 1,
        "entity_layers": 5,
        "dropout": 0.0,
        "rules": True,
    },
}


@dataclass(frozen=True)
class ModelConfig:
    """What a model is made of. The defaults are the paper's model.

    Attributes:
        motifs: Any motif set. The ``ultra`` and ``attention`` encoders need two relations in each.
        relation_encoder: ``hcnet``, ``ultra``, ``attention``, ``weighted``, or one of your own.
        width: The size of every state.
        relation_layers: The depth of the relation encoder.
        entity_layers: The depth of the entity encoder.
        dropout: The share of values that the relation encoder drops in training.
        message: ``multiply``, ``add``, ``rotate``, ``attend``, or one of your own.
        inverses: Whether to add the inverse of every fact. Without them, a head query tries every
            entity as the source, which is far slower.
        distinct: Whether to lift to the tuples that repeat no relation.
        flow: The direction of messages along a fact: ``head-to-tail`` or ``tail-to-head``.
        head_queries: Whether a head query conditions the relation encoder on the ``inverse``
            relation, or on the ``original`` one.
        entity_features: The number of features of an entity.
        relation_features: The number of features of a relation.
        degrees: Whether an entity starts from its numbers of facts: all, and the query's.
        rules: The names of the kinds of rule that correct each logit, or True for our four. They
            need inverses, and ours the motifs ``para`` and ``triangle``.
        aggregation: ``sum``, ``mean``, or one of your own.

    >>> [motif.name for motif in ModelConfig.named("ingram", width=32).motif_set]
    ['h2h', 't2t']
    """

    motifs: MotifSetLike = "path3"
    relation_encoder: str = "hcnet"
    width: int = 64
    relation_layers: int = 6
    entity_layers: int = 6
    dropout: float = 0.2
    message: str = "multiply"
    inverses: bool = True
    distinct: bool = False
    flow: Flow = "head-to-tail"
    head_queries: Literal["inverse", "original"] = "inverse"
    entity_features: int = 0
    relation_features: int = 0
    degrees: bool = False
    rules: bool | Sequence[str] = False
    aggregation: str = "sum"

    def __post_init__(self) -> None:
        object.__setattr__(self, "motifs", motif_set(self.motifs))
        check_fields(self)
        if not 0 <= self.dropout < 1:
            raise InputError(f"dropout must be at least 0 and below 1, not {self.dropout}.")
        sizes = self.width, self.relation_layers, self.entity_layers
        features = self.entity_features, self.relation_features
        if min(sizes) < 1:
            raise InputError("The width and the numbers of layers must be at least 1.")
        if not 0 <= min(features) <= max(features) <= MAX_FEATURES:
            raise InputError(f"A number of features must be from 0 to {MAX_FEATURES:,}.")
        if self.width > MAX_WIDTH or max(sizes[1:]) > MAX_LAYERS:
            raise LimitError(f"A model is {MAX_WIDTH} wide and {MAX_LAYERS} layers deep at most.")
        RELATION_ENCODERS.check(self.relation_encoder)
        MESSAGES.check(self.message)
        AGGREGATIONS.check(self.aggregation)
        if not isinstance(self.rules, bool):
            names = self.rules if isinstance(self.rules, list | tuple) else [self.rules]
            object.__setattr__(self, "rules", tuple(names) or False)
        needed = motif_set(kind.motifs for kind in rule_kinds(self.rules))
        if self.rules and not (self.inverses and {*needed} <= {*self.motif_set}):
            raise InputError(f"These rules need inverses, and the motifs {label_of(needed)}.")

    @classmethod
    def named(cls, architecture: str, **changes: Any) -> ModelConfig:
        """``motif``, ``ultra``, ``ingram`` or ``weighted``, with any fields changed."""
        if architecture not in ARCHITECTURES:
            raise InputError(
                f"The architecture must be one of {', '.join(ARCHITECTURES)}, not {architecture!r}."
                f"{suggestion(architecture, ARCHITECTURES)}"
            )
        return cls(**ARCHITECTURES[architecture] | changes)

    @property
    def motif_set(self) -> MotifSet:
        return motif_set(self.motifs)

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON, with every motif written out."""
        motifs = [motif.to_dict() for motif in self.motif_set]
        return {**{f.name: getattr(self, f.name) for f in fields(self)}, "motifs": motifs}

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> ModelConfig:
        motifs = [Motif.parse(motif["facts"], motif["name"]) for motif in values["motifs"]]
        return cls(**{**values, "motifs": motifs})


@dataclass(frozen=True)
class TrainingGraph:
    """A graph that a model was trained on. Imported weights know the name only."""

    name: str
    facts: int | None = None
    sha256: str | None = None

    @classmethod
    def of(cls, graph: Graph, name: str) -> TrainingGraph:
        """The digest is over the sorted lines ``head TAB relation TAB tail LF``."""
        lines = sorted("\t".join(triple) + "\n" for triple in graph.triples())
        return cls(name, len(graph), hashlib.sha256("".join(lines).encode()).hexdigest())

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def check_fields(settings: Any) -> None:
    """Check a dataclass's numbers, flags and choices against their annotations."""
    for name, kind in get_type_hints(type(settings)).items():
        value = getattr(settings, name)
        if get_origin(kind) is Literal and value not in (choices := get_args(kind)):
            raise InputError(
                f"{name} must be one of {', '.join(choices)}, not {value!r}."
                f"{suggestion(str(value), choices)}"
            )
        if kind in (int, int | None, bool, float) and not isinstance(value, int | kind):
            wanted = getattr(kind, "__name__", kind)
            raise InputError(f"{name} must be of the type {wanted}, not {value!r}.")
