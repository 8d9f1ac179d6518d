"""A motif set, with the lift and the messages of the models that use it."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, get_args

from motif_theory.errors import InputError
from motif_theory.motifs.motif import Motif
from motif_theory.motifs.sets import MotifSet, motif_set

Flow = Literal["head-to-tail", "tail-to-head"]
HeadQueries = Literal["inverse", "original"]


@dataclass(frozen=True)
class Architecture:
    """All that the colouring knows of a model. ``as_architecture`` reads one from its name.

    Attributes:
        motifs: The motif set.
        weighted: Whether hyperedges have their support and confidences.
        distinct: Whether the lift drops the tuples that repeat a relation.
        directed: Whether only the first relation of a pair receives a message, as in ULTRA.
        inverses: Whether the inverse of every fact is added.
        flow: The direction of messages along a fact.
        degrees: Whether an entity starts from its numbers of facts: all, and the query's.
        rules: The names of the kinds of rule that correct a score, or True for the usual four.
        head_queries: Whether the query ``q⁻`` marks the ``inverse`` relation or the ``original``.
        rounds: For one model, the rounds on relations and on entities that bound its layers.
    """

    motifs: MotifSet
    weighted: bool = False
    distinct: bool = False
    directed: bool = False
    inverses: bool = False
    flow: Flow = "head-to-tail"
    degrees: bool = False
    rules: bool | tuple[str, ...] = False
    head_queries: HeadQueries = "inverse"
    rounds: tuple[int, int] | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "motifs", motif_set(self.motifs))
        if not isinstance(self.rules, bool):
            object.__setattr__(self, "rules", tuple(self.rules) or False)
        for name, kind in ("flow", Flow), ("head_queries", HeadQueries):
            if (value := getattr(self, name)) not in (choices := get_args(kind)):
                raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
        if self.directed and self.weighted:
            raise InputError("No encoder is both directed and weighted. Choose one.")
        for motif in self.motifs if self.directed else ():
            if motif.arity != 2:
                raise InputError(
                    "ULTRA's directed encoder needs two relations in each motif, and "
                    f"{motif.label} has {motif.arity}."
                )

    @property
    def is_plain(self) -> bool:
        """Whether its lift is that of Definition 4.1."""
        return not (self.weighted or self.distinct)

    @property
    def prefix(self) -> str:
        """What to write before a motif set, to name it with this lift and these messages."""
        words = [word for word in ("weighted", "distinct", "directed") if getattr(self, word)]
        return "".join(f"{word}:" for word in [self.flow] * (self.flow == "tail-to-head") + words)

    @property
    def traits(self) -> str:
        """Its lift and its messages, in words."""
        lift = " ".join(["weighted"] * self.weighted + ["distinct"] * self.distinct) or "plain"
        return ", ".join(
            [f"the {lift} lift"]
            + ["ULTRA's directed encoder"] * self.directed
            + ["inverse facts" if self.inverses else "no inverse facts"]
            + [f"messages from {self.flow.replace('-', ' ')}"]
            + ["degrees"] * self.degrees
            + ["rules" if self.rules else "no rules"]
        )

    def only(self, *motifs: Motif) -> Architecture:
        """The same lift and messages with these motifs, and no rules."""
        return replace(self, motifs=motifs, rules=False)

    def to_dict(self) -> dict[str, Any]:
        values = {f.name: getattr(self, f.name) for f in fields(self) if f.compare}
        rules = self.rules if isinstance(self.rules, bool) else list(self.rules)
        return values | {"motifs": [motif.to_dict() for motif in self.motifs], "rules": rules}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Architecture:
        motifs = tuple(Motif.parse(motif["facts"], motif["name"]) for motif in saved["motifs"])
        return cls(**{**saved, "motifs": motifs})
