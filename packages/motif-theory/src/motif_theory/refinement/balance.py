"""Integer combinations of gadgets that a motif set cannot tell from nothing (cases 5 and 6)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from motif_theory.graphs.graph import Graph
from motif_theory.lifting import lift
from motif_theory.motifs.canonical import has_interchangeable_relations, quotient_classes
from motif_theory.motifs.motif import Motif
from motif_theory.motifs.sets import MotifSet
from motif_theory.refinement.witness import placed_facts
from motif_theory.rows import Ints

MAX_SEARCH_NODES = 300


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
        return sum(
            term.copies * (count // term.gadget.arity if term.in_blocks else count)
            for term, count in zip(self.terms, self.counts[motif], strict=True)
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "gadgets": [str(term.gadget) for term in self.terms],
            "z": [term.copies for term in self.terms],
            "in_blocks": [term.in_blocks for term in self.terms],
            "counts": {str(motif): list(counts) for motif, counts in self.counts.items()},
        }


def ring_certificate(motifs: MotifSet, targets: Sequence[Motif]) -> Certificate:
    """A small z with no surplus for any of ``motifs``, and one for the ``targets`` together.

    One exists whenever no target is unary or equivalent to one of the motifs.
    """
    gadgets = _gadgets([*motifs, targets[0]])
    counts, _ = _tuple_counts([*motifs, *targets], gadgets)
    equal, different = counts[: len(motifs)], counts[len(motifs) :].sum(axis=0)
    costs = [_ring_cost(gadget) for gadget in gadgets]
    anywhere = np.ones((2, len(gadgets)), np.bool_)
    z = _smallest_solution(equal, [0] * len(motifs), costs, anywhere, positive=different)
    z = z or _null_vector(equal, different, costs)
    return _certificate([(g, False) for g in gadgets], z, [*motifs, *targets], counts)


def unary_certificate(
    motifs: MotifSet, target: Motif, on_a: list[bool], on_b: list[bool]
) -> Certificate | None:
    """A z that makes up, on side A, for the constant tuples that only side B has.

    ``on_a`` and ``on_b`` say which of ``motifs`` have their constant tuples on that side.
    A gadget may stand on a side only if it adds none there.
    """
    gadgets = _gadgets(motifs)
    counts, constant = _tuple_counts([*motifs, target], gadgets)
    allowed = ~np.array(
        [constant[~np.array([*on_a, False])].any(0), constant[~np.array([*on_b, True])].any(0)]
    )
    tiles = [i for i, gadget in enumerate(gadgets) if has_interchangeable_relations(gadget)]
    columns = [*range(len(gadgets)), *tiles]
    pieces = [(gadgets[i], place >= len(gadgets)) for place, i in enumerate(columns)]
    counts = counts[:-1, columns]
    z = _smallest_solution(
        counts // np.array([g.arity if in_blocks else 1 for g, in_blocks in pieces], np.int64),
        [int(b) - int(a) for a, b in zip(on_a, on_b, strict=True)],
        [_ring_cost(gadget) for gadget, _ in pieces],
        allowed[:, columns],
    )
    return None if z is None else _certificate(pieces, z, motifs, counts)


def _gadgets(motifs: Sequence[Motif]) -> list[Motif]:
    return sorted((m for m in quotient_classes(motifs) if m.arity > 1), key=_ring_cost)


def _ring_cost(gadget: Motif) -> int:
    """What one more ring of a gadget adds: relations, for its offset differences, and facts."""
    return gadget.arity * (gadget.arity - 1) + len(gadget.facts)


def _tuple_counts(motifs: Sequence[Motif], gadgets: list[Motif]) -> tuple[Ints, NDArray[np.bool_]]:
    """For each motif and gadget: the non-constant tuples, and whether there is a constant one."""
    owner = np.repeat(np.arange(len(gadgets)), [gadget.arity for gadget in gadgets])
    side = [(gadget, np.flatnonzero(owner == i).tolist()) for i, gadget in enumerate(gadgets)]
    relations = [f"r{i + 1}" for i in range(len(owner))]
    union = Graph.from_triples(placed_facts(side, "r", "x"), relations=relations)
    totals, constants = {}, {}
    for edges in lift(union, motifs).hyperedges:
        tuples = edges.tuples()
        constant = (tuples == tuples[:, :1]).all(axis=1)
        totals[edges.motif] = np.bincount(owner[tuples[~constant, 0]], minlength=len(gadgets))
        constants[edges.motif] = np.bincount(owner[tuples[constant, 0]], minlength=len(gadgets)) > 0
    return np.array([totals[m] for m in motifs]), np.array([constants[m] for m in motifs])


def _smallest_solution(
    matrix: Ints,
    totals: list[int],
    costs: list[int],
    allowed: NDArray[np.bool_],
    positive: Ints | None = None,
) -> list[int] | None:
    """Search for a cheap integer z with ``matrix @ z == totals`` and ``positive @ z > 0``.

    ``allowed[0]`` and ``allowed[1]`` say which entries may be positive and negative. The solver
    works in floating point, so its answer counts only after an exact check.
    """
    import highspy

    solver = highspy.Highs()
    solver.silent()
    solver.setOptionValue("mip_max_nodes", MAX_SEARCH_NODES)
    solver.setOptionValue("mip_rel_gap", 0.3)  # small will do; proving it smallest is slow
    size = allowed.size
    columns = np.arange(size, dtype=np.int32)
    solver.addVars(size, np.zeros(size), np.where(allowed.ravel(), np.inf, 0.0))
    solver.changeColsCost(size, columns, np.array(costs * 2, np.float64))
    solver.changeColsIntegrality(size, columns, np.ones(size, np.uint8))
    bounds = [(row, float(total), float(total)) for row, total in zip(matrix, totals, strict=True)]
    for row, lower, upper in bounds + ([] if positive is None else [(positive, 1.0, np.inf)]):
        solver.addRow(lower, upper, size, columns, np.concatenate([row, -row]).astype(np.float64))
    solver.run()
    if not (solution := solver.getSolution()).value_valid:
        return None
    on_a, on_b = np.rint(solution.col_value).astype(np.int64).reshape(allowed.shape)
    z = (on_a - on_b).astype(object)
    exact = (matrix @ z).tolist() == totals and (positive is None or positive @ z > 0)
    return list(z) if exact else None


def _null_vector(matrix: Ints, different: Ints, costs: list[int]) -> list[int]:
    """The cheapest vector of an exact basis of the null space on which ``different`` is not 0."""
    from sympy import ZZ
    from sympy.polys.matrices import DomainMatrix

    basis = DomainMatrix.from_list(matrix.tolist(), ZZ).nullspace().to_list()
    vectors = [np.array([int(x) // math.gcd(*v) for x in v], object) for v in basis]
    return list(min((z for z in vectors if different @ z), key=lambda z: abs(z) @ costs))


def _certificate(
    pieces: list[tuple[Motif, bool]], z: list[int], motifs: Sequence[Motif], counts: Ints
) -> Certificate:
    used = [i for i, copies in enumerate(z) if copies]
    return Certificate(
        tuple(Term(pieces[i][0], z[i], pieces[i][1]) for i in used),
        {motif: tuple(row[used].tolist()) for motif, row in zip(motifs, counts, strict=True)},
    )
