"""The cases in which a no is proved in general, so that it needs no witness (4, 5 and 12)."""

from motif_theory.architectures import Architecture
from motif_theory.motifs.homomorphism import core, find_quotients
from motif_theory.motifs.motif import Motif
from motif_theory.refinement.reversal import reversals

SINGLE_FACT = Motif.parse("a(x,y)")


def refuting_case(weaker: Architecture, stronger: Architecture, target: Motif) -> int | None:
    """The case whose witness shows that ``weaker``, less any rules, misses the target."""
    if weaker.weighted or weaker.inverses != stronger.inverses:
        return None
    if stronger.weighted:
        return 12
    if core(target) == SINGLE_FACT:
        return None
    # The distinct lift merges no relations, except one with the inverse of another.
    merges = weaker.inverses or not weaker.distinct
    is_quotient = False
    for motif in sorted(weaker.motifs, key=lambda motif: motif.arity):
        is_wider = motif.arity > target.arity
        if motif.arity < target.arity or (is_wider and (is_quotient or not merges)):
            continue
        variants = (variant for _, variant in reversals(motif)) if weaker.inverses else [motif]
        if any(next(find_quotients(variant, target), None) for variant in variants):
            if not is_wider:
                return None
            is_quotient = True
    if not is_quotient:
        return 4
    return 5 if target.arity > 1 and not (weaker.distinct or stronger.distinct) else None
