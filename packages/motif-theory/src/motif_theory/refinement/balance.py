"""Integer combinations of gadgets that a motif set cannot tell from nothing (cases 5 and 6)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from motif_theory.lifting import lift
from motif_theory.motifs.canonical import has_interchangeable_relations, quotient_classes
from motif_theory.motifs.homomorphism import core, find_homomorphism
from motif_theory.motifs.motif import Motif
from motif_theory.motifs.sets import MotifSet
from motif_theory.refinement.pieces import disjoint_union
from motif_theory.refinement.solver import null_vector, smallest_solution
from motif_theory.refinement.theorems import SINGLE_FACT
from motif_theory.rows import Ints


class Term(NamedTuple):
    """Copies of a gadget: on side A if positive and on side B if negative, in rings or blocks."""

    gadget: Motif
    copies: int
    in_blocks: bool = False


@dataclass(frozen=True)
class Certificate:
    """The vector z of a ring witness.

    ``counts[P][i]`` is the number of non-constant tuples of the motif P in gadget i.
    """

    terms: tuple[Term, ...]
    counts: dict[Motif, tuple[int, ...]]

    def surplus(self, motif: Motif) -> int:
        """How many more non-constant tuples a relation has at each position on A than on B."""
        return _surplus(self.terms, self.counts[motif])

    def to_dict(self) -> dict[str, Any]:
        return {
            "gadgets": [str(term.gadget) for term in self.terms],
            "z": [term.copies for term in self.terms],
            "in_blocks": [term.in_blocks for term in self.terms],
            "counts": {str(motif): list(counts) for motif, counts in self.counts.items()},
        }


def ring_certificate(
    motifs: MotifSet, targets: Sequence[Motif], distinct: bool = False
) -> Certificate | None:
    """A small z with no surplus for any of ``motifs``, and one for the ``targets`` together.

    One exists whenever no target is unary or equivalent to one of the motifs. With ``distinct``,
    only the injective tuples of the targets count.
    """
    gadgets = _gadgets([*motifs, targets[0]])
    equal, own = tuple_counts(motifs, gadgets)[0], tuple_counts(targets, gadgets, distinct)[0]
    different = own.sum(axis=0)
    costs = [_ring_cost(gadget) for gadget in gadgets]
    anywhere = np.ones((2, len(gadgets)), np.bool_)
    z = smallest_solution(equal, [0] * len(motifs), costs, anywhere, positive=different)
    z = z or null_vector(equal, different, costs)
    if not z:
        return None
    counts = np.concatenate([own, equal])  # a target that is also in the set keeps the set's row
    return _certificate([(g, False) for g in gadgets], z, [*targets, *motifs], counts)


def constant_tuples(motifs: MotifSet, target: Motif) -> tuple[list[bool], list[bool]]:
    """In case 6, which motifs have their constant tuples on side A, and which on side B."""
    on_b = [find_homomorphism(motif, target) is not None for motif in motifs]
    on_a = [
        implied and not find_homomorphism(target, motif.merged())
        for motif, implied in zip(motifs, on_b, strict=True)
    ]
    return on_a, on_b


def unary_certificate(
    motifs: MotifSet, target: Motif, on_a: list[bool], on_b: list[bool]
) -> Certificate | None:
    """A z that makes up, on side A, for the constant tuples that only side B has.

    ``on_a`` and ``on_b`` say which of ``motifs`` have their constant tuples on that side.
    A gadget may stand on a side only if it adds none there.
    """
    gadgets = _gadgets(motifs)
    counts, constant = tuple_counts([*motifs, target], gadgets)
    allowed = _allowed_sides(constant, on_a, on_b)
    tiles = [i for i, gadget in enumerate(gadgets) if has_interchangeable_relations(gadget)]
    columns = [*range(len(gadgets)), *tiles]
    pieces = [(gadgets[i], place >= len(gadgets)) for place, i in enumerate(columns)]
    counts = counts[:-1, columns]
    z = smallest_solution(
        counts // np.array([g.arity if in_blocks else 1 for g, in_blocks in pieces], np.int64),
        [int(b) - int(a) for a, b in zip(on_a, on_b, strict=True)],
        [_ring_cost(gadget) for gadget, _ in pieces],
        allowed[:, columns],
    )
    return None if z is None else _certificate(pieces, z, motifs, counts)


def is_balanced(
    terms: Sequence[Term], motifs: MotifSet, targets: Sequence[Motif], distinct: bool
) -> bool:
    """Check a certificate in exact arithmetic, with every count made afresh."""
    gadgets, target = [term.gadget for term in terms], targets[0]
    if not all(has_interchangeable_relations(t.gadget) for t in terms if t.in_blocks):
        return False
    counts, constant = tuple_counts([*motifs, target], gadgets)
    surpluses = [_surplus(terms, row) for row in counts[:-1].tolist()]
    if target.arity > 1:
        own = tuple_counts(targets, gadgets, distinct)[0].tolist()
        return not any(surpluses) and sum(_surplus(terms, row) for row in own) != 0
    on_a, on_b = constant_tuples(motifs, target)
    allowed = _allowed_sides(constant, on_a, on_b)
    return (
        core(target) != SINGLE_FACT
        and surpluses == [int(b) - int(a) for a, b in zip(on_a, on_b, strict=True)]
        and all(allowed[int(term.copies < 0), i] for i, term in enumerate(terms))
    )


def _surplus(terms: Sequence[Term], counts: Sequence[int]) -> int:
    return sum(
        term.copies * (count // term.gadget.arity if term.in_blocks else count)
        for term, count in zip(terms, counts, strict=True)
    )


def _allowed_sides(
    constant: NDArray[np.bool_], on_a: list[bool], on_b: list[bool]
) -> NDArray[np.bool_]:
    """For each side, the gadgets that add no constant tuple. The last row is the target's."""
    return ~np.array(
        [constant[~np.array([*on_a, False])].any(0), constant[~np.array([*on_b, True])].any(0)]
    )


def _gadgets(motifs: Sequence[Motif]) -> list[Motif]:
    return sorted((m for m in quotient_classes(motifs) if m.arity > 1), key=_ring_cost)


def _ring_cost(gadget: Motif) -> int:
    """What one more ring of a gadget adds: relations, for its offset differences, and facts."""
    return gadget.arity * (gadget.arity - 1) + len(gadget.facts)


def tuple_counts(
    motifs: Sequence[Motif], gadgets: Sequence[Motif], distinct: bool = False
) -> tuple[Ints, NDArray[np.bool_]]:
    """For each motif and gadget: the non-constant tuples, and whether there is a constant one."""
    union, owner = disjoint_union([g.facts for g in gadgets], [g.arity for g in gadgets])
    totals, constants = {}, {}
    for edges in lift(union, motifs, distinct=distinct).hyperedges:
        tuples = edges.tuples()
        constant = (tuples == tuples[:, :1]).all(axis=1)
        totals[edges.motif] = np.bincount(owner[tuples[~constant, 0]], minlength=len(gadgets))
        constants[edges.motif] = np.bincount(owner[tuples[constant, 0]], minlength=len(gadgets)) > 0
    shape = len(motifs), len(gadgets)
    return (
        np.array([totals[m] for m in motifs], np.int64).reshape(shape),
        np.array([constants[m] for m in motifs], np.bool_).reshape(shape),
    )


def _certificate(
    pieces: list[tuple[Motif, bool]], z: list[int], motifs: Sequence[Motif], counts: Ints
) -> Certificate:
    used = [i for i, copies in enumerate(z) if copies]
    return Certificate(
        tuple(Term(pieces[i][0], z[i], pieces[i][1]) for i in used),
        {motif: tuple(row[used].tolist()) for motif, row in zip(motifs, counts, strict=True)},
    )
