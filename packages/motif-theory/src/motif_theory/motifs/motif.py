"""The motif: a small connected graph with an order of its relations."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from motif_theory.errors import InputError, LimitError
from motif_theory.graphs.graph import Graph, IdTriple, Triple
from motif_theory.output.drawing import figure_bytes, panel_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_FACTS = 16
MAX_ARITY = 10

_NAME = r"\s*([\w'-]+)\s*"
_FACT = re.compile(rf"{_NAME}\({_NAME},{_NAME}\)\s*")


@dataclass(frozen=True, repr=False)
class Motif:
    """A pattern of facts. Build one with ``Motif.parse``; its printed form parses back.

    Relations and entities are numbered by first appearance, and equality ignores their names.

    >>> motif = Motif.parse("a(x,y), b(y,z)")
    >>> motif.arity, str(motif.merged())
    (2, 'a(x,y), a(y,z)')
    >>> motif == Motif.parse("r(1,2), s(2,3)")
    True
    """

    facts: tuple[IdTriple, ...]
    entities: tuple[str, ...] = field(compare=False)
    relations: tuple[str, ...] = field(compare=False)
    name: str | None = field(default=None, compare=False)

    @classmethod
    def parse(cls, text: str, name: str | None = None) -> Motif:
        """Read the notation ``a(x,y), b(y,z)``."""
        text = text.strip()
        triples: list[Triple] = []
        position = 0
        while not triples or position < len(text):
            if not (match := _FACT.match(text, position)):
                rest = text[position:].lstrip()
                raise InputError(
                    f"Cannot read the motif {text!r} at character {len(text) - len(rest) + 1}: "
                    f"expected a fact such as a(x,y), found {repr(rest) if rest else 'nothing'}."
                )
            relation, head, tail = match.groups()
            triples.append((head, relation, tail))
            position = match.end()
            if position < len(text) and text[position] != ",":
                raise InputError(
                    f"Cannot read the motif {text!r} at character {position + 1}: expected a comma "
                    f"between facts or a + between motifs, found {text[position:]!r}."
                )
            position += 1
        return cls.from_triples(triples, name)

    @classmethod
    def from_triples(cls, triples: Iterable[Triple], name: str | None = None) -> Motif:
        """Build a motif from ``(head, relation, tail)`` names, and check it."""
        entities: dict[str, int] = {}
        relations: dict[str, int] = {}
        facts = dict.fromkeys(
            (
                entities.setdefault(head, len(entities)),
                relations.setdefault(relation, len(relations)),
                entities.setdefault(tail, len(entities)),
            )
            for head, relation, tail in triples
        )
        motif = cls(tuple(facts), tuple(entities), tuple(relations), name)
        motif._check()
        return motif

    def _check(self) -> None:
        if not self.facts:
            raise InputError("A motif needs at least one fact.")
        if len(self.facts) > MAX_FACTS or self.arity > MAX_ARITY:
            raise LimitError(
                f"A motif may have {MAX_FACTS} facts and {MAX_ARITY} relations at most, "
                f"and this one has {len(self.facts)} and {self.arity}."
            )
        reached = {0}
        while frontier := [(h, t) for h, _, t in self.facts if (h in reached) != (t in reached)]:
            reached.update(*frontier)
        if apart := [name for i, name in enumerate(self.entities) if i not in reached]:
            raise InputError(
                f"The motif '{self}' is not connected: no chain of facts joins {self.entities[0]} "
                f"to {apart[0]}. Share an entity between its parts, or separate two motifs with +."
            )

    def __str__(self) -> str:
        return notation(self.triples())

    def __repr__(self) -> str:
        return f"Motif.parse({str(self)!r})"

    @property
    def arity(self) -> int:
        return len(self.relations)

    @property
    def label(self) -> str:
        """The name, or the notation in brackets for a motif with none."""
        return self.name or f"[{self}]"

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.entities, self.relations, self.facts)

    def triples(self) -> list[Triple]:
        """The facts, by name."""
        return [(self.entities[h], self.relations[r], self.entities[t]) for h, r, t in self.facts]

    def to_dict(self) -> dict[str, str | None]:
        return {"name": self.name, "facts": str(self)}

    def _repr_svg_(self) -> str:
        return figure_bytes(motif_figure([self]), "svg").decode()

    def named(self, name: str) -> Motif:
        return replace(self, name=name)

    def quotient(self, blocks: Sequence[int]) -> Motif:
        """Merge the relations i and j wherever ``blocks[i] == blocks[j]``."""
        return Motif.from_triples(
            (self.entities[h], self.relations[blocks.index(blocks[r])], self.entities[t])
            for h, r, t in self.facts
        )

    def merged(self) -> Motif:
        """The quotient that merges all relations."""
        return self.quotient([0] * self.arity)

    def reversed(self, relations: Collection[int]) -> Motif:
        """Turn round every fact of the given relations."""
        return Motif.from_triples(
            triple[::-1] if r in relations else triple
            for (_, r, _), triple in zip(self.facts, self.triples(), strict=True)
        )


def notation(triples: Iterable[Triple]) -> str:
    """Write triples as ``a(x,y), b(y,z)``."""
    return ", ".join(f"{relation}({head},{tail})" for head, relation, tail in triples)


def motif_figure(motifs: Iterable[Motif]) -> Figure:
    return panel_figure([(motif.name or "", motif.triples(), []) for motif in motifs], "motifs")
