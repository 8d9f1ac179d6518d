"""Whether a set refines one motif, with the proof and its reason in words."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from motif_theory.motifs.motif import Motif
from motif_theory.refinement.balance import Certificate
from motif_theory.refinement.cover import Cover
from motif_theory.refinement.differences import FLOW, INVERSES, RULES, TOGETHER
from motif_theory.refinement.witness import Witness

_PROOFS = {
    7: "{0} is {1} with relations merged, which the weighted lift shows",
    8: "with inverse facts, {0} follows from its other orientations in {1}, given more layers",
    9: "the weights of loop show each relation its inverse, so {0} adds nothing",
    10: "{0} follows from {1}, which show it with relations merged in every way",
    11: "the weights of {1} give those of {0}",
    15: "with inverse facts, {1} shows all that {0} does by itself, given more layers",
}
_REFUTATIONS = {
    3: "no motif of the set shows whether a relation has a fact, as {0} does",
    4: "{0} is no motif of the set, even with relations merged",
    5: "the set matches {0} only by merging relations, which it cannot see",
    12: "the set sees that {0} matches at most, and never how often",
    13: "two graphs can have all the weights of the set in common, and differ in {0}",
    14: "the two lifts differ in the tuples of {0} that repeat a relation",
    None: "a search found a witness for {0}",
}
_DIFFERENCES = {
    INVERSES: "the use of inverse facts",
    FLOW: "the direction of messages",
    RULES: "the evidence of rules",
    TOGETHER: "what the motifs show together",
}


@dataclass(frozen=True)
class Finding:
    """Whether a set refines one motif, and by which of the cases of ``docs/theory.md``.

    ``case`` is None if a search found the witness, and if the answer is unknown: ``searched`` then
    says what was tried. A finding with no motif is about a ``difference`` of two models:
    ``inverses``, ``flow``, ``rules``, or the ``motifs`` together. A no ``by_theorem`` has a
    witness that is too large to colour.
    """

    motif: Motif | None
    case: int | None
    covers: tuple[Cover, ...] = ()
    witness: Witness | None = None
    certificate: Certificate | None = None
    by_theorem: bool = False
    difference: str | None = None
    searched: str = ""

    @property
    def holds(self) -> bool | None:
        if self.covers:
            return True
        return False if self.witness or self.certificate or self.by_theorem else None

    @property
    def cover(self) -> Cover | None:
        """The first of the ``covers``, in the cases where one shows the motif itself."""
        return self.covers[0] if self.case in (1, 2, 7, 11) else None

    @property
    def label(self) -> str:
        return self.motif.label if self.motif else _DIFFERENCES[self.difference or ""]

    @property
    def reason(self) -> str:
        label, cover = self.label, self.cover
        if self.holds is None:
            searched = f"Searched: {self.searched}" if self.searched else "No search was needed"
            return f"no proof and no witness was found for {label}. {searched}"
        if not (self.holds or self.motif):
            return f"the two differ in {label}, and a search found a witness"
        if not self.holds:
            return _REFUTATIONS[5 if self.case == 6 else self.case].format(label)
        if cover and cover.by == self.motif and cover.by.label == label:
            return f"both have {label}"
        if cover and self.case == 2:
            return (
                f"a relation satisfies {label} exactly when it stands as {cover.relation} "
                f"in {cover.by.label}"
            )
        used = ", ".join(dict.fromkeys(cover.by.label for cover in self.covers))
        return _PROOFS.get(self.case or 0, "{0} is equivalent to {1}").format(label, used)

    def to_dict(self) -> dict[str, Any]:
        return {
            "motif": self.motif and str(self.motif),
            "name": self.motif and self.motif.name,
            "difference": self.difference,
            "case": self.case,
            "holds": self.holds,
            "reason": self.reason,
            "cover": self.cover and self.cover.to_dict(),
            "covers": [cover.to_dict() for cover in self.covers],
            "witness": self.witness and self.witness.to_dict(),
            "certificate": self.certificate and self.certificate.to_dict(),
            "by_theorem": self.by_theorem,
            "searched": self.searched or None,
        }
