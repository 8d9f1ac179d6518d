"""Checks of a saved verdict. They search for no proof, and build no witness."""

from typing import Any

from motif_theory.architectures import Architecture
from motif_theory.motifs.motif import Motif
from motif_theory.refinement.balance import Term, is_balanced
from motif_theory.refinement.cover import Cover
from motif_theory.refinement.derivation import Prover
from motif_theory.refinement.differences import FLOW, differences
from motif_theory.refinement.reversal import with_reversals
from motif_theory.refinement.theorems import refuting_case
from motif_theory.refinement.witness import Witness


def check_yes(verdict: dict[str, Any], weaker: Architecture, stronger: Architecture) -> bool:
    """Apply the maps of each cover, and derive the verdict from those covers alone."""
    covers = [Cover.from_dict(c) for finding in verdict["findings"] for c in finding["covers"]]
    if not all(cover.is_sound() and cover.applies_to(weaker) for cover in covers):
        return False
    prover = Prover(weaker, lambda motif: (cover for cover in covers if cover.covered == motif))
    if any(name != FLOW or not prover.sees_inverses() for name in differences(weaker, stronger)):
        return False
    each = all(prover.prove(stronger, target) for target in stronger.motifs)
    return each or bool(prover.prove_together(stronger))


def check_no(verdict: dict[str, Any], weaker: Architecture, stronger: Architecture) -> bool | None:
    """Colour the witness. Without one, check a certificate, or else the condition of a theorem."""
    if verdict["witness"]:
        return Witness.from_dict(verdict["witness"]).proves(weaker, stronger)
    claims = [f for f in verdict["findings"] if f["certificate"] or f["by_theorem"]]
    if not claims:
        return None
    return not weaker.rules and all(_is_proved(claim, weaker, stronger) for claim in claims)


def _is_proved(finding: dict[str, Any], weaker: Architecture, stronger: Architecture) -> bool:
    if (target := Motif.parse(finding["motif"])) not in stronger.motifs:
        return False
    if not (saved := finding["certificate"]):
        return refuting_case(weaker, stronger, target) is not None
    applies = weaker.is_plain and not stronger.weighted and weaker.inverses == stronger.inverses
    if not applies or (stronger.distinct and stronger.inverses and target.arity > 1):
        return False
    rows = list(zip(saved["gadgets"], saved["z"], saved["in_blocks"], strict=True))
    if not all(isinstance(copies, int) for _, copies, _ in rows):
        return False
    terms = [Term(Motif.parse(gadget), copies, in_blocks) for gadget, copies, in_blocks in rows]
    motifs, targets = with_reversals(weaker.motifs, target, weaker.inverses)
    return is_balanced(terms, motifs, targets, stronger.distinct)
