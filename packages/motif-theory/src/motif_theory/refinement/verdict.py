"""The results of a comparison, with their proofs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from motif_theory.architectures import Architecture
from motif_theory.motifs.homomorphism import core, find_core_onto
from motif_theory.motifs.sets import MotifSet
from motif_theory.refinement.balance import Certificate
from motif_theory.refinement.finding import Finding
from motif_theory.refinement.theorems import SINGLE_FACT
from motif_theory.refinement.witness import Witness

RELATIONS: dict[tuple[bool | None, bool | None], str] = {
    (True, True): "equivalent",
    (True, False): "first-stronger",
    (False, True): "second-stronger",
    (False, False): "incomparable",
}


@dataclass(frozen=True)
class Verdict:
    """Whether ``first`` refines ``second``, with a finding for each motif of the second and for
    each other difference.
    """

    first: Architecture
    second: Architecture
    findings: tuple[Finding, ...]
    shrunk: Witness | None = None

    @property
    def motifs(self) -> MotifSet:
        return self.first.motifs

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
        return self.shrunk or (self.refutation.witness if self.refutation else None)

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
            target
            for target in self.second.motifs
            if target not in self.motifs
            and core(target) != SINGLE_FACT
            and not any(find_core_onto(motif, target) for motif in self.motifs)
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
    _decide_with_inverses: Callable[[], str] | None = field(default=None, repr=False, compare=False)

    @cached_property
    def relation_with_inverses(self) -> str | None:
        """For two sets without inverse facts, the relation with them. It is decided when asked."""
        return self._decide_with_inverses() if self._decide_with_inverses else None

    @property
    def relation(self) -> str:
        """equivalent, first-stronger, second-stronger, incomparable or unknown."""
        forward, backward = self.first_refines_second.holds, self.second_refines_first.holds
        return RELATIONS.get((forward, backward), "unknown")

    def to_dict(self) -> dict[str, Any]:
        return {
            "relation": self.relation,
            "inverses": self.inverses,
            "relation_with_inverses": self.relation_with_inverses,
            "first": self.first_refines_second.first.to_dict(),
            "second": self.first_refines_second.second.to_dict(),
            "first_refines_second": self.first_refines_second.to_dict(),
            "second_refines_first": self.second_refines_first.to_dict(),
        }
