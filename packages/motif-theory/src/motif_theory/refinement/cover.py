"""The two ways in which a motif set already expresses a motif (cases 1 and 2)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from motif_theory.graphs.graph import Graph
from motif_theory.motifs.homomorphism import Homomorphism, find_equivalence, find_homomorphism
from motif_theory.motifs.motif import Motif
from motif_theory.motifs.sets import MotifSet
from motif_theory.refinement.reversal import reversals


@dataclass(frozen=True)
class Cover:
    """Homomorphisms from the motif ``by`` to the covered motif and back.

    In case 2, ``relation`` is the relation of ``by`` that satisfies the covered motif, and the
    maps are those of ``by`` with the relations in ``reversed`` turned round.
    """

    by: Motif
    there: Homomorphism
    back: Homomorphism
    relation: str | None = None
    reversed: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {
            "by": str(self.by),
            "relation": self.relation,
            "reversed": list(self.reversed),
            "homomorphisms": [self.there.to_dict(), self.back.to_dict()],
        }


def find_cover(motifs: MotifSet, target: Motif, inverses: bool) -> Cover | None:
    for motif in sorted(motifs, key=lambda motif: motif != target):
        if motif.arity == target.arity and (maps := find_equivalence(motif, target)):
            return Cover(motif, *maps)
    for motif in motifs if target.arity == 1 else ():
        for position, relation in enumerate(motif.relations):
            own_facts = Graph.from_triples(t for t in motif.triples() if t[1] == relation)
            if not (back := find_homomorphism(target, own_facts)):
                continue
            for turned, variant in reversals(motif, position) if inverses else [((), motif)]:
                if there := find_homomorphism(variant, target):
                    names = tuple(motif.relations[r] for r in turned)
                    return Cover(motif, there, back, relation, names)
    return None
