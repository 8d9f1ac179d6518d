"""What inverse facts add: a motif then also matches with any of its relations turned round."""

from collections.abc import Iterator
from itertools import combinations

from motif_theory.motifs.canonical import class_of
from motif_theory.motifs.motif import Motif
from motif_theory.motifs.sets import MotifSet


def reversals(motif: Motif, fixed: int | None = None) -> Iterator[tuple[tuple[int, ...], Motif]]:
    """Each choice of relations, other than ``fixed``, with the motif that reversing them gives."""
    free = [r for r in range(motif.arity) if r != fixed]
    for size in range(len(free) + 1):
        for chosen in combinations(free, size):
            yield chosen, motif.reversed(chosen)


def reversal_closure(motifs: MotifSet) -> MotifSet:
    """One motif from each class that reversing relations can reach."""
    return tuple(dict.fromkeys(class_of(m) for motif in motifs for _, m in reversals(motif)))


def with_reversals(motifs: MotifSet, target: Motif, inverses: bool) -> tuple[MotifSet, MotifSet]:
    """What a ring witness must balance, and what counts at the target's first position."""
    if not inverses:
        return motifs, (target,)
    return reversal_closure(motifs), tuple(variant for _, variant in reversals(target, 0))
