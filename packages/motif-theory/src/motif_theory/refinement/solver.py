"""Small integer solutions of linear equations. Every answer is checked in exact arithmetic."""

import math
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from motif_theory.rows import Ints

MAX_SEARCH_NODES = 300


def smallest_solution(
    matrix: Ints,
    totals: list[int],
    costs: list[int],
    allowed: NDArray[np.bool_],
    positive: Ints | None = None,
    *,
    scaled: bool = False,
) -> list[int] | None:
    """Search for a cheap integer z with ``matrix @ z == totals`` and ``positive @ z > 0``.

    ``allowed[0]`` and ``allowed[1]`` say which entries may be positive and negative. The solver
    works in floating point, so its answer counts only after an exact check. With ``scaled``, it
    solves in fractions and clears the denominators, which is faster and needs ``totals`` of 0.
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
    solver.changeColsIntegrality(size, columns, np.full(size, not scaled, np.uint8))
    bounds = [(row, float(total), float(total)) for row, total in zip(matrix, totals, strict=True)]
    for row, lower, upper in bounds + ([] if positive is None else [(positive, 1.0, np.inf)]):
        solver.addRow(lower, upper, size, columns, np.concatenate([row, -row]).astype(np.float64))
    solver.run()
    if not (solution := solver.getSolution()).value_valid:
        return None
    values = [Fraction(x).limit_denominator(1000 if scaled else 1) for x in solution.col_value]
    scale = math.lcm(*(value.denominator for value in values))
    on_a, on_b = np.array([int(value * scale) for value in values], object).reshape(allowed.shape)
    z = on_a - on_b
    exact = (matrix @ z).tolist() == totals and (positive is None or positive @ z > 0)
    return list(z) if exact else None


def null_vector(matrix: Ints, different: Ints, costs: list[int]) -> list[int] | None:
    """The cheapest vector of an exact basis of the null space on which ``different`` is not 0."""
    from sympy import ZZ
    from sympy.polys.matrices import DomainMatrix

    basis = DomainMatrix.from_list(matrix.tolist(), ZZ).nullspace().to_list()
    vectors = [np.array([int(x) // math.gcd(*v) for x in v], object) for v in basis]
    useful = [z for z in vectors if different @ z]
    return list(min(useful, key=lambda z: abs(z) @ costs)) if useful else None
