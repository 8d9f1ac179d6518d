"""The results of a comparison, with their proofs."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from motif_theory.motifs.homomorphism import core, find_core_onto
from motif_theory.motifs.motif import Motif
from motif_theory.motifs.sets import MotifSet
from motif_theory.refinement.balance import Certificate
from motif_theory.refinement.cover import Cover
from motif_theory.refinement.witness import Witness

SINGLE_FACT = Motif.parse("a(x,y)")

RELATIONS: dict[tuple[bool | None, bool | None], str] = {
    (True, True): "equivalent",
    (True, False): "first-stronger",
    (False, True): "second-stronger",
    (False, False): "incomparable",
}


@dataclass(frozen=True)
class Finding:
    """Whether a set refines one motif, and by which of the six cases.

    ``case`` is None for a motif that, with inverses, the set holds only in reversed form.
    """

    motif: Motif
    case: int | None
    cover: Cover | None = None
    witness: Witness | None = None
    certificate: Certificate | None = None

    @property
    def holds(self) -> bool | None:
        if self.cover:
            return True
        return False if self.witness or self.certificate else None

    @property
    def reason(self) -> str:
        label = self.motif.label
        if self.cover and self.cover.relation:
            return (
                f"a relation satisfies {label} exactly when it stands as {self.cover.relation} "
                f"in {self.cover.by.label}"
            )
        if self.cover:
            if self.cover.by == self.motif and self.cover.by.label == label:
                return f"both have {label}"
            return f"{label} is equivalent to {self.cover.by.label}"
        if self.holds is None:
            return f"no proof and no witness was found for {label}"
        return {
            3: f"no motif of the set shows whether a relation has a fact, as {label} does",
            4: f"{label} is no motif of the set, even with relations merged",
            None: f"the set matches {label} only on inverse relations",
        }.get(self.case, f"the set matches {label} only by merging relations, which it cannot see")

    def to_dict(self) -> dict[str, Any]:
        return {
            "motif": str(self.motif),
            "name": self.motif.name,
            "case": self.case,
            "holds": self.holds,
            "reason": self.reason,
            "cover": self.cover and self.cover.to_dict(),
            "witness": self.witness and self.witness.to_dict(),
            "certificate": self.certificate and self.certificate.to_dict(),
        }


@dataclass(frozen=True)
class Verdict:
    """Whether ``motifs`` refines another set, with a finding for each motif of that set."""

    motifs: MotifSet
    findings: tuple[Finding, ...]

    @property
    def holds(self) -> bool | None:
        """True or False with a proof, or None when it is unknown."""
        answers = {finding.holds for finding in self.findings}
        return False if False in answers else None if None in answers else True

    def __bool__(self) -> bool:
        if self.holds is None:
            raise ValueError("This verdict is unknown, so it is neither true nor false.")
        return self.holds

    @property
    def deciding(self) -> list[Finding]:
        """The findings that agree with the verdict."""
        holds = self.holds
        return [finding for finding in self.findings if finding.holds is holds]

    @property
    def refutation(self) -> Finding | None:
        """Of the findings that say no, the one with the smallest witness."""
        return min(
            (finding for finding in self.findings if finding.holds is False),
            key=lambda finding: len(finding.witness.graph) if finding.witness else float("inf"),
            default=None,
        )

    @property
    def witness(self) -> Witness | None:
        return self.refutation.witness if self.refutation else None

    @property
    def certificate(self) -> Certificate | None:
        return self.refutation.certificate if self.refutation else None

    @property
    def reason(self) -> str:
        findings = [self.refutation] if self.refutation else self.deciding
        return "; ".join(finding.reason for finding in findings) or "there is no motif to refine"

    @cached_property
    def ruled_out_by_theorem(self) -> MotifSet:
        """The non-trivial motifs that are no core-onto image, as Theorem 6.4 asks them to be."""
        return tuple(
            finding.motif
            for finding in self.findings
            if core(finding.motif) != SINGLE_FACT
            and not any(find_core_onto(motif, finding.motif) for motif in self.motifs)
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "holds": self.holds,
            "reason": self.reason,
            "witness": self.witness and self.witness.to_dict(),
            "certificate": self.certificate and self.certificate.to_dict(),
            "ruled_out_by_theorem_6_4": [str(motif) for motif in self.ruled_out_by_theorem],
            "findings": [finding.to_dict() for finding in self.findings],
        }


@dataclass(frozen=True)
class Comparison:
    """Refinement in both directions."""

    first_refines_second: Verdict
    second_refines_first: Verdict
    inverses: bool

    @property
    def relation(self) -> str:
        """equivalent, first-stronger, second-stronger, incomparable or unknown."""
        forward, backward = self.first_refines_second.holds, self.second_refines_first.holds
        return RELATIONS.get((forward, backward), "unknown")

    def to_dict(self) -> dict[str, Any]:
        return {
            "relation": self.relation,
            "inverses": self.inverses,
            "first_refines_second": self.first_refines_second.to_dict(),
            "second_refines_first": self.second_refines_first.to_dict(),
        }
