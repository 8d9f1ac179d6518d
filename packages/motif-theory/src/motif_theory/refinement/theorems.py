"""The cases in which a no is proved in general, so that it needs no witness (4, 5, 12 and 13)."""

from motif_theory.architectures import Architecture
from motif_theory.motifs.homomorphism import core, find_quotients
from motif_theory.motifs.motif import Motif
from motif_theory.refinement.reversal import reversals

SINGLE_FACT = Motif.parse("a(x,y)")


def refuting_case(weaker: Architecture, stronger: Architecture, target: Motif) -> int | None:
    """The case whose witness shows that ``weaker``, less any rules, misses the target."""
    if weaker.inverses != stronger.inverses:
        return None
    if stronger.weighted and not weaker.weighted:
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
        if merges_into(motif, target, weaker.inverses):
            if not is_wider:
                return None
            is_quotient = True
    if not is_quotient:
        return 13 if weaker.weighted else 4
    return 5 if target.arity > 1 and weaker.is_plain and stronger.is_plain else None


def merges_into(motif: Motif, target: Motif, inverses: bool) -> bool:
    """Whether the target is equivalent to a quotient of the motif or, with inverses, a reversal."""
    variants = (variant for _, variant in reversals(motif)) if inverses else [motif]
    return any(next(find_quotients(variant, target), None) for variant in variants)
