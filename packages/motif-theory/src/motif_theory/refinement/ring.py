"""Builds the graph of an integer certificate: sides on which all relations look alike."""

import math
from collections.abc import Sequence

import numpy as np

from motif_theory.motifs.motif import Motif
from motif_theory.refinement.balance import Certificate, Term
from motif_theory.refinement.pieces import Piece, placed
from motif_theory.refinement.witness import MAX_WITNESS_FACTS, Witness, two_sided_witness


def ring_witness(
    certificate: Certificate, own_a: Sequence[Motif], own_b: Sequence[Motif]
) -> Witness | None:
    """The witness, or None if it would be too large.

    Every relation of a side gets its own copy of each unary motif in ``own_a`` or ``own_b``.
    """
    side_a = ring_side([term for term in certificate.terms if term.copies > 0], own_a)
    side_b = ring_side([term for term in certificate.terms if term.copies < 0], own_b)
    if side_a is None or side_b is None:
        return None
    witness = two_sided_witness(side_a, side_b)
    return witness if len(witness.graph) <= MAX_WITNESS_FACTS else None


def ring_side(terms: list[Term], own: Sequence[Motif]) -> list[Piece] | None:
    """The relations are the points of a grid: one axis for all rings, and one for each block."""
    if _least_facts(terms) > MAX_WITNESS_FACTS:
        return None
    rings = [t.gadget for t in terms if not t.in_blocks for _ in range(abs(t.copies))]
    blocks = [t.gadget for t in terms if t.in_blocks for _ in range(abs(t.copies))]
    length, offsets = _difference_family([gadget.arity for gadget in rings])
    shape = length, *(gadget.arity for gadget in blocks)
    grid = np.arange(math.prod(shape)).reshape(shape)

    side = [placed(motif, [r]) for r in range(grid.size) for motif in own]
    for line in grid.reshape(length, -1).T.tolist():
        for gadget, steps in zip(rings, offsets, strict=True):
            side += [placed(gadget, [line[(i + s) % length] for s in steps]) for i in range(length)]
    for axis, gadget in enumerate(blocks, 1):
        lines = np.moveaxis(grid, axis, -1).reshape(-1, gadget.arity)
        side += [placed(gadget, line) for line in lines.tolist()]
    return side


def _least_facts(terms: list[Term]) -> float:
    relations, facts_each = 1.0, 0.0
    for gadget, copies, in_blocks in terms:
        facts_each += abs(copies) * len(gadget.facts) / (gadget.arity if in_blocks else 1)
        relations += 0 if in_blocks else abs(copies) * gadget.arity * (gadget.arity - 1)
    for gadget, copies, in_blocks in terms:
        relations *= gadget.arity ** min(abs(copies), 64) if in_blocks else 1
    return relations * facts_each


def _difference_family(sizes: list[int]) -> tuple[int, list[list[int]]]:
    """A modulus, and sets of offsets of the given sizes whose differences are all distinct."""
    length = 1 + sum(size * (size - 1) for size in sizes)
    while True:
        used = {0}
        offsets = [_offsets(size, length, used) for size in sizes]
        if list(map(len, offsets)) == sizes:
            return length, offsets
        length += 1 + length // 32


def _offsets(size: int, length: int, used: set[int]) -> list[int]:
    """Greedily, up to ``size`` offsets whose differences are new. They are added to ``used``."""
    offsets = [0]
    for candidate in range(1, length):
        if len(offsets) == size:
            break
        new = {sign * (candidate - offset) % length for offset in offsets for sign in (1, -1)}
        if len(new) == 2 * len(offsets) and used.isdisjoint(new):
            used |= new
            offsets.append(candidate)
    return offsets
