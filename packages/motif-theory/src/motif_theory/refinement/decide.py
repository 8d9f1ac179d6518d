"""The decision procedure: six cases for each motif that is to be refined."""

from motif_theory.graphs.graph import Graph
from motif_theory.motifs.canonical import class_of
from motif_theory.motifs.homomorphism import core, find_homomorphism
from motif_theory.motifs.motif import Motif
from motif_theory.motifs.sets import MotifSet, MotifSetLike, motif_set
from motif_theory.output.progress import stage
from motif_theory.refinement.balance import ring_certificate, unary_certificate
from motif_theory.refinement.cover import find_cover
from motif_theory.refinement.free import free_witness
from motif_theory.refinement.reversal import reversal_closure, reversal_witness, reversals
from motif_theory.refinement.ring import ring_witness
from motif_theory.refinement.verdict import SINGLE_FACT, Comparison, Finding, Verdict
from motif_theory.refinement.witness import Witness

_SELF_LOOP = Motif.parse("a(x,x)")


def compare(first: MotifSetLike, second: MotifSetLike, inverses: bool = False) -> Comparison:
    """Decide which of two motif sets is more expressive, with a proof in each direction.

    Args:
        first: A motif set: names, files and inline motifs joined by ``+``, or a list of motifs.
        second: The other set.
        inverses: Whether graphs have the inverse of every fact, as trained models see them.

    Returns:
        A verdict in each direction, and the ``relation`` that follows from them.

    >>> compare("ultra", "path3").relation
    'second-stronger'
    """
    one, other = motif_set(first), motif_set(second)
    return Comparison(refines(one, other, inverses), refines(other, one, inverses), inverses)


@stage("Comparing motifs")
def refines(first: MotifSetLike, second: MotifSetLike, inverses: bool = False) -> Verdict:
    """Decide whether ``first`` separates every two links that ``second`` does.

    Args:
        first: A motif set: names, files and inline motifs joined by ``+``, or a list of motifs.
        second: The other set.
        inverses: Whether graphs have the inverse of every fact, as trained models see them.

    Returns:
        A verdict that ``holds`` with homomorphisms, fails with a ``witness``, or is unknown.

    >>> verdict = refines("h2h", "para")
    >>> verdict.holds, verdict.witness.links
    (False, (('u1', 'q', 'v1'), ('u2', 'q', 'v2')))
    """
    motifs = motif_set(first)
    findings = tuple(_decide(motifs, target, inverses) for target in motif_set(second))
    for finding in findings:
        if finding.witness and not finding.witness.proves(motifs, finding.motif, inverses=inverses):
            raise AssertionError(f"The colouring rejects the witness for {finding.motif.label}.")
    return Verdict(motifs, findings)


def _decide(motifs: MotifSet, target: Motif, inverses: bool) -> Finding:
    if cover := find_cover(motifs, target, inverses):
        return Finding(target, 2 if cover.relation else 1, cover=cover)
    if core(target) == SINGLE_FACT:
        graph = Graph.from_triples([("x", "a", "y"), ("u", "c", "v")], relations="abc")
        return Finding(target, 3, witness=Witness(graph, (("u", "a", "v"), ("u", "b", "v"))))
    closed = reversal_closure(motifs) if inverses else motifs
    if inverses and find_cover(closed, target, inverses=False):
        return Finding(target, None, witness=reversal_witness(motifs, core(target)))
    if witness := free_witness(closed, target):
        return Finding(target, 4, witness=witness)
    if target.arity == 1:
        return _decide_unary(closed, target)
    targets = [variant for _, variant in reversals(target, 0)] if inverses else [target]
    certificate = ring_certificate(closed, targets)
    witness = ring_witness(certificate, [_SELF_LOOP], [_SELF_LOOP])
    return Finding(target, 5, witness=witness, certificate=certificate)


def _decide_unary(motifs: MotifSet, target: Motif) -> Finding:
    """Side B's relations satisfy the target. Side A's satisfy all that it implies, but not it."""
    on_b = [find_homomorphism(motif, target) is not None for motif in motifs]
    on_a = [
        implied and not find_homomorphism(target, motif.merged())
        for motif, implied in zip(motifs, on_b, strict=True)
    ]
    if not (certificate := unary_certificate(motifs, target, on_a, on_b)):
        return Finding(target, 6)
    weaker = dict.fromkeys(class_of(m.merged()) for m, on in zip(motifs, on_a, strict=True) if on)
    witness = ring_witness(certificate, list(weaker), [core(target)])
    return Finding(target, 6, witness=witness, certificate=certificate)
