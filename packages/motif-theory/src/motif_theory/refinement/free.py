"""The free witness, for a motif that is no quotient of any in the set (case 4)."""

import numpy as np

from motif_theory.colouring import check_message_count
from motif_theory.graphs.graph import Graph
from motif_theory.lifting import lift
from motif_theory.motifs.homomorphism import core, find_homomorphism
from motif_theory.motifs.motif import Motif
from motif_theory.motifs.sets import MotifSet
from motif_theory.refinement.witness import Placement, Witness, two_sided_witness
from motif_theory.rows import rows_among


def free_witness(motifs: MotifSet, target: Motif) -> Witness | None:
    """Side A is the target; side B has the same lift under ``motifs`` and lacks its tuple.

    Returns None when the target is equivalent to a quotient of one of the motifs.
    """
    target = core(target)
    identity = dict(zip(target.relations, target.relations, strict=True))
    check_message_count(lift(target.graph, target), 2)  # refuse now what cannot be checked later
    wanted = lift(target.graph, motifs)
    check_message_count(wanted, 2)
    side_b: list[Placement] = []
    # Wide tuples first: their copies bring many others along, which keeps the witness small.
    for edges in sorted(wanted.hyperedges, key=lambda edges: -edges.motif.arity):
        missing = edges.tuples()
        widths = np.count_nonzero(np.diff(np.sort(missing, axis=1), axis=1), axis=1)
        missing = missing[np.argsort(-widths, kind="stable")]
        fresh = side_b
        while len(missing):
            present = lift(_graph_of(fresh, target), edges.motif).hyperedges[0].tuples()
            if not len(missing := missing[~rows_among(missing, present)]):
                break
            copy = _copy(edges.motif, [target.relations[r] for r in missing[0]])
            if copy.arity == target.arity and find_homomorphism(target, copy, relations=identity):
                return None
            fresh = [(copy, [target.relations.index(name) for name in copy.relations])]
            side_b, missing = side_b + fresh, missing[1:]
    return two_sided_witness([(target, range(target.arity))], side_b)


def _copy(motif: Motif, relations: list[str]) -> Motif:
    """The core of a motif whose relations are renamed, and so perhaps merged."""
    return core(Motif.from_triples((str(h), relations[r], str(t)) for h, r, t in motif.facts))


def _graph_of(side: list[Placement], target: Motif) -> Graph:
    return Graph.from_triples(
        (
            (f"{i} {head}", relation, f"{i} {tail}")
            for i, (copy, _) in enumerate(side)
            for head, relation, tail in copy.triples()
        ),
        relations=target.relations,
    )
