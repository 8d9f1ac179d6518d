"""What a model is made of. ULTRA and MOTIF are two configurations of one model."""

from __future__ import annotations

import hashlib
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal, get_args, get_origin, get_type_hints

from motif_theory import Graph, InputError, LimitError, Motif, motif_set
from motif_theory.errors import suggestion
from motif_theory.motif_sets import MotifSet, MotifSetLike

MAX_WIDTH = 4096
MAX_LAYERS = 64

Message = Literal["multiply", "add"]
Flow = Literal["head-to-tail", "tail-to-head"]


@dataclass(frozen=True)
class ModelConfig:
    """The defaults are the paper's model. ``docs/model.md`` explains each field.

    >>> ModelConfig("ultra", relation_encoder="ultra").motif_set[0].name
    'h2h'
    """

    motifs: MotifSetLike = "path3"
    relation_encoder: Literal["hcnet", "ultra"] = "hcnet"
    width: int = 64
    relation_layers: int = 6
    entity_layers: int = 6
    dropout: float = 0.2
    message: Message = "multiply"
    inverses: bool = True
    distinct: bool = False
    flow: Flow = "head-to-tail"
    head_queries: Literal["inverse", "original"] = "inverse"

    def __post_init__(self) -> None:
        object.__setattr__(self, "motifs", motif_set(self.motifs))
        check_fields(self)
        if not 0 <= self.dropout < 1:
            raise InputError(f"dropout must be at least 0 and below 1, not {self.dropout}.")
        sizes = self.width, self.relation_layers, self.entity_layers
        if min(sizes) < 1:
            raise InputError("The width and the numbers of layers must be at least 1.")
        if self.width > MAX_WIDTH or max(sizes[1:]) > MAX_LAYERS:
            raise LimitError(f"A model is {MAX_WIDTH} wide and {MAX_LAYERS} layers deep at most.")

    @property
    def motif_set(self) -> MotifSet:
        return motif_set(self.motifs)

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON, with every motif written out."""
        motifs = [{"name": motif.name, "facts": str(motif)} for motif in self.motif_set]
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
        if kind in (int, bool, float) and not isinstance(value, int | kind):
            raise InputError(f"{name} must be of the type {kind.__name__}, not {value!r}.")
