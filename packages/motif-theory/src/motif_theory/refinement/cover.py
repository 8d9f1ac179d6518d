"""The ways in which one motif of a set shows the tuples of another (cases 1, 2 and 7)."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from motif_theory.architectures import Architecture
from motif_theory.graphs.graph import Graph
from motif_theory.motifs.homomorphism import Homomorphism, find_homomorphism, find_quotients
from motif_theory.motifs.motif import Motif
from motif_theory.refinement.reversal import reversals

_MOST_WAYS = 24  # of one motif to cover another


@dataclass(frozen=True)
class Cover:
    """Homomorphisms from the motif ``by`` to the ``covered`` one and back.

    In case 2, ``relation`` is the relation of ``by`` that satisfies the covered motif, and the
    maps are those of ``by`` with the relations in ``reversed`` turned round. In case 7, the way
    back leads into ``by`` with the relations merged that ``there`` merges.
    """

    covered: Motif
    by: Motif
    there: Homomorphism
    back: Homomorphism
    relation: str | None = None
    reversed: tuple[str, ...] = ()

    @property
    def case(self) -> int:
        return 2 if self.relation else 1 if self.by.arity == self.covered.arity else 7

    def applies_to(self, model: Architecture) -> bool:
        """Whether the model has the motif, and its lift shows what the case needs."""
        if self.by not in model.motifs or (self.reversed and not model.inverses):
            return False
        if self.case == 2 and model.distinct:  # it drops (r, r), and keeps (r, r⁻)
            return self.by.arity == 1 + len(self.reversed) <= 2
        return self.case != 7 or (model.weighted and not model.distinct)

    def reaches(self, position: int, model: Architecture) -> bool:
        """Whether the relation at a position of the covered motif receives a message."""
        receiver = self.by.relations[0]
        if not model.directed or self.relation:
            return not model.directed or self.relation == receiver
        return self.there.relations[receiver] == self.covered.relations[position]

    def is_sound(self) -> bool:
        """Apply the maps to every fact, with no search."""
        by = self.by.reversed([self.by.relations.index(name) for name in self.reversed])
        images = set(map(self.back, self.covered.triples()))
        if not set(map(self.there, by.triples())) <= set(self.covered.triples()):
            return False
        if self.relation:
            own = {fact for fact in by.triples() if fact[1] == self.relation}
            return self.covered.arity == 1 and images <= own and self.relation not in self.reversed
        merging, names = self.there.relations, self.covered.relations
        merged = {(h, merging[r], t) for h, r, t in by.triples()}
        round_trip = all(merging[self.back.relations[name]] == name for name in names)
        is_inside = all((h, merging[r], t) in merged for h, r, t in images)
        return round_trip and is_inside and not self.reversed

    def to_dict(self) -> dict[str, Any]:
        return {
            "covered": str(self.covered),
            "by": str(self.by),
            "relation": self.relation,
            "reversed": list(self.reversed),
            "homomorphisms": [self.there.to_dict(), self.back.to_dict()],
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Cover:
        there, back = (Homomorphism(**maps) for maps in saved["homomorphisms"])
        motifs = Motif.parse(saved["covered"]), Motif.parse(saved["by"])
        return cls(*motifs, there, back, saved["relation"], tuple(saved["reversed"]))


def find_covers(model: Architecture, target: Motif) -> Iterator[Cover]:
    """Every cover that applies to the model, the simplest first."""
    candidates = sorted(model.motifs, key=lambda motif: (motif != target, motif.arity))
    for motif in candidates:
        if motif.arity == target.arity or (model.weighted and not model.distinct):
            for maps in islice(find_quotients(motif, target), _MOST_WAYS):
                yield Cover(target, motif, *maps)
    for motif in model.motifs if target.arity == 1 else ():
        yield from (c for c in _unary_covers(motif, target, model.inverses) if c.applies_to(model))


def _unary_covers(motif: Motif, target: Motif, inverses: bool) -> Iterator[Cover]:
    for position, relation in enumerate(motif.relations):
        own_facts = Graph.from_triples(t for t in motif.triples() if t[1] == relation)
        if not (back := find_homomorphism(target, own_facts)):
            continue
        for turned, variant in reversals(motif, position) if inverses else [((), motif)]:
            if there := find_homomorphism(variant, target):
                names = tuple(motif.relations[r] for r in turned)
                yield Cover(target, motif, there, back, relation, names)
