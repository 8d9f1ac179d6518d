"""The free witness, for a motif that is no quotient of any in the set (case 4)."""

import numpy as np

from motif_theory.architectures import Architecture
from motif_theory.colouring import check_message_count
from motif_theory.lifting import Lift, lift
from motif_theory.motifs.homomorphism import core
from motif_theory.motifs.motif import Motif
from motif_theory.refinement.pieces import Piece, disjoint_union, folded, joined, placed, signed
from motif_theory.refinement.witness import Witness, two_sided_witness
from motif_theory.rows import rows_among


def free_witness(weaker: Architecture, target: Motif) -> Witness:
    """Side A is the target. Side B has the same lift under ``weaker``, from copies of its motifs.

    It lacks the target's own tuple unless one of those copies is equivalent to the target.
    """
    count = target.arity
    side_a = [core(target).facts]

    def lifted(side: list[Piece], *motifs: Motif) -> Lift:
        return lift(disjoint_union([joined(side)], [count])[0], weaker.only(*motifs))

    wanted = lifted(side_a, *weaker.motifs)
    check_message_count(wanted, 2)  # refuse now what cannot be checked later
    side_b: list[Piece] = []
    # Wide tuples first: their copies bring many others along, which keeps the witness small.
    for edges in sorted(wanted.hyperedges, key=lambda edges: -edges.motif.arity):
        missing = edges.tuples()
        widths = np.count_nonzero(np.diff(np.sort(missing % count, axis=1), axis=1), axis=1)
        missing = missing[np.argsort(-widths, kind="stable")]
        fresh = side_b
        while len(missing):
            present = lifted(fresh, edges.motif).hyperedges[0].tuples()
            if not len(missing := missing[~rows_among(missing, present)]):
                break
            fresh = [folded(placed(edges.motif, signed(missing[0], count).tolist()))]
            side_b, missing = side_b + fresh, missing[1:]
    return two_sided_witness(side_a, side_b)
