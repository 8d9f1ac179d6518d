"""Which witnesses to build for a motif that no proof covers (cases 3 to 6, 12 and 13)."""

from collections.abc import Iterator
from dataclasses import replace

from motif_theory.architectures import Architecture
from motif_theory.colouring import check_message_count
from motif_theory.graphs.graph import Graph
from motif_theory.lifting import lift
from motif_theory.motifs.canonical import class_of, quotient_classes
from motif_theory.motifs.homomorphism import core
from motif_theory.motifs.motif import Motif
from motif_theory.motifs.sets import MotifSet
from motif_theory.refinement.balance import constant_tuples, ring_certificate, unary_certificate
from motif_theory.refinement.counting import counting_witnesses
from motif_theory.refinement.finding import Finding
from motif_theory.refinement.free import free_witness
from motif_theory.refinement.reversal import with_reversals
from motif_theory.refinement.ring import ring_witness
from motif_theory.refinement.theorems import SINGLE_FACT, refuting_case
from motif_theory.refinement.witness import Witness, two_sided_witness

_SELF_LOOP = Motif.parse("a(x,x)")


def constructions(
    weaker: Architecture, stronger: Architecture, target: Motif, case: int | None
) -> Iterator[Finding]:
    """Findings whose witnesses the colouring has yet to check. ``case`` is the refuting one.

    A certificate is a proof by itself.
    """
    if case == 12:
        for motif in core(target.merged()), target:
            _check_size([target, *weaker.motifs], motif)
            yield Finding(target, 12, witness=two_sided_witness([motif.facts], [motif.facts] * 2))
        return
    if core(target) == SINGLE_FACT:
        graph = Graph.from_triples([("x", "a", "y"), ("u", "c", "v")], relations="abc")
        yield Finding(target, 3, witness=Witness(graph, (("u", "a", "v"), ("u", "b", "v"))))
    if weaker.weighted:
        for witness in counting_witnesses(weaker, stronger, target):
            yield Finding(target, 13, witness=witness)
    elif case == 4:
        _check_size([target], core(target))
        yield Finding(target, 4, witness=free_witness(weaker, target))
    elif weaker.distinct:
        yield from _by_quotients(weaker, stronger, target)
    elif case == 5 or stronger.distinct or target.arity == 1:
        motifs, targets = with_reversals(weaker.motifs, target, weaker.inverses)
        if target.arity == 1:
            yield from _unary(motifs, target)
        else:
            yield from _rings(motifs, targets, stronger)


def _check_size(motifs: list[Motif], piece: Motif) -> None:
    """Refuse now a piece whose witness could not be coloured later."""
    check_message_count(lift(piece.graph, motifs), 2)


def _by_quotients(weaker: Architecture, stronger: Architecture, target: Motif) -> Iterator[Finding]:
    """The plain lift of the target has the tuples of its quotients. The set may miss one."""
    for quotient in () if stronger.distinct else quotient_classes([target])[:0:-1]:
        if (case := refuting_case(weaker, stronger, quotient)) or quotient == SINGLE_FACT:
            for finding in constructions(weaker, stronger, quotient, case):
                yield replace(finding, motif=target, case=14)


def _rings(motifs: MotifSet, targets: MotifSet, stronger: Architecture) -> Iterator[Finding]:
    target = targets[0]
    for motif in motifs:
        _check_size([motif], motif)
    if certificate := ring_certificate(motifs, targets, stronger.distinct):
        witness = ring_witness(certificate, [_SELF_LOOP], [_SELF_LOOP])
        is_proof = not (stronger.distinct and stronger.inverses)
        yield Finding(target, 5, witness=witness, certificate=certificate if is_proof else None)
    if stronger.distinct:  # one side has constant tuples in place of injective ones
        for finding in _unary(motifs, target.merged()):
            yield Finding(target, 14, witness=finding.witness)


def _unary(motifs: MotifSet, target: Motif) -> Iterator[Finding]:
    """Side B's relations satisfy the target. Side A's satisfy all that it implies, but not it."""
    on_a, on_b = constant_tuples(motifs, target)
    if core(target) != SINGLE_FACT and (found := unary_certificate(motifs, target, on_a, on_b)):
        weaker = (class_of(m.merged()) for m, on in zip(motifs, on_a, strict=True) if on)
        witness = ring_witness(found, list(dict.fromkeys(weaker)), [core(target)])
        yield Finding(target, 6, witness=witness, certificate=found)
