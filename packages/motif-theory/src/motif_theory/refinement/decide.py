"""The decision procedure: for each motif a proof, or else a construction, or else a search."""

from dataclasses import replace
from functools import partial

from motif_theory.architectures import Architecture, ArchitectureLike, as_architecture
from motif_theory.errors import LimitError
from motif_theory.motifs.motif import Motif
from motif_theory.output.progress import stage
from motif_theory.refinement.constructions import constructions
from motif_theory.refinement.cover import find_covers
from motif_theory.refinement.derivation import Prover
from motif_theory.refinement.differences import FLOW, INVERSES, TOGETHER, differences
from motif_theory.refinement.finding import Finding
from motif_theory.refinement.search import search
from motif_theory.refinement.shrinking import shrink
from motif_theory.refinement.theorems import refuting_case
from motif_theory.refinement.verdict import RELATIONS, Comparison, Verdict
from motif_theory.refinement.witness import Witness


def compare(
    first: ArchitectureLike, second: ArchitectureLike, inverses: bool = False
) -> Comparison:
    """Decide which of two motif sets or models is more expressive, with a proof each way.

    Args:
        first: A motif set with any prefixes, or a model, as ``as_architecture`` reads them.
        second: The other one.
        inverses: Whether graphs have the inverse of every fact, as trained models see them. A set
            that is compared with such a model has them anyway.

    Returns:
        A verdict in each direction, and the ``relation`` that follows from them.

    >>> compare("ultra", "path3").relation, compare("weighted:path2", "path3").relation
    ('second-stronger', 'incomparable')
    """
    one, other = side_by_side([first, second], inverses)
    are_bare_sets = not any(side.inverses or side.rounds for side in (one, other))
    later = partial(_relation_with_inverses, one, other) if are_bare_sets else None
    verdicts = refines(one, other), refines(other, one)
    return Comparison(*verdicts, one.inverses and other.inverses, later)


def refines(first: ArchitectureLike, second: ArchitectureLike, inverses: bool = False) -> Verdict:
    """Decide whether ``first`` separates every two links that ``second`` does.

    Args:
        first: A motif set with any prefixes, or a model, as ``as_architecture`` reads them.
        second: The other one.
        inverses: Whether graphs have the inverse of every fact, as in ``compare``.

    Returns:
        A verdict that ``holds`` with homomorphisms, fails with a ``witness``, or is unknown.

    >>> verdict = refines("h2h", "para")
    >>> verdict.holds, verdict.witness.links
    (False, (('u1', 'q', 'v1'), ('u2', 'q', 'v2')))
    """
    weaker, stronger = side_by_side([first, second], inverses)
    verdict = _verdict(weaker, stronger, explain=True)
    # The six cases for plain sets give witnesses of a known shape, which are kept whole.
    if not verdict.witness or not (
        weaker.inverses or stronger.inverses or weaker.prefix or stronger.prefix
    ):
        return verdict
    shrunk = shrink(verdict.witness, weaker, stronger)
    return replace(_with_witness(verdict, shrunk), shrunk=shrunk)


def side_by_side(sources: list[ArchitectureLike], inverses: bool) -> list[Architecture]:
    """Read what is to be compared. Sets get inverse facts if a model among them has them."""
    read = [as_architecture(source, inverses=inverses) for source in sources]
    inverses = any(model.inverses and model.rounds for model in read)
    return [m if m.rounds else as_architecture(m, inverses=inverses) for m in read]


def holds(weaker: Architecture, stronger: Architecture) -> bool | None:
    """The answer of ``refines`` alone, with no witness built where a theorem gives it."""
    return _verdict(weaker, stronger, explain=False).holds


def prover_for(model: Architecture) -> Prover:
    return Prover(model, partial(find_covers, model))


def _relation_with_inverses(first: Architecture, second: Architecture) -> str:
    one, other = side_by_side([first, second], inverses=True)
    return RELATIONS.get((holds(one, other), holds(other, one)), "unknown")


@stage("Comparing motifs")
def _verdict(weaker: Architecture, stronger: Architecture, explain: bool) -> Verdict:
    findings, prover = [], prover_for(weaker)
    for target in stronger.motifs:
        findings.append(_decide(prover, stronger, target, explain))
        if findings[-1].holds is False and not explain:
            break
    is_open = Verdict(weaker, stronger, tuple(findings)).holds is None
    if is_open and (proofs := prover.prove_together(stronger)):
        findings = [Finding(m, *proof) for m, proof in zip(stronger.motifs, proofs, strict=True)]
    for name in differences(weaker, stronger):
        proof = prover.sees_inverses() if name == FLOW else None
        findings.append(replace(Finding(None, *proof or (None,)), difference=name))
    verdict = Verdict(weaker, stronger, tuple(findings))
    return verdict if verdict.holds is not None else _searched(verdict)


def _searched(verdict: Verdict) -> Verdict:
    """One search for all that is open, since one witness settles the verdict."""
    open_ones = verdict.deciding
    targets = tuple(finding.motif for finding in open_ones if finding.motif)
    witness, searched = search(verdict.first, verdict.second, targets)
    if not witness:
        findings = (
            replace(f, searched="; ".join(filter(None, [f.searched, searched])))
            if f.holds is None
            else f
            for f in verdict.findings
        )
        return replace(verdict, findings=tuple(findings))
    if open_ones[-1].difference:  # which may be what the witness shows, whatever the motifs
        findings = (
            replace(f, witness=witness) if f is open_ones[-1] else f for f in verdict.findings
        )
        return replace(verdict, findings=tuple(findings))
    if (verdict := _with_witness(verdict, witness)).holds is False:
        return verdict
    together = Finding(None, None, witness=witness, difference=TOGETHER)
    return replace(verdict, findings=(*verdict.findings, together))


def _decide(prover: Prover, stronger: Architecture, target: Motif, explain: bool) -> Finding:
    weaker, proved = prover.model, None
    if weaker.inverses != stronger.inverses:
        return Finding(target, None)
    try:
        if proof := prover.prove(stronger, target):
            return Finding(target, *proof)
        if (case := refuting_case(weaker, stronger, target)) and not weaker.rules:
            proved = Finding(target, case, by_theorem=True)
            if not explain:
                return proved
        for finding in constructions(weaker, stronger, target, case):
            if finding.certificate and not weaker.rules:
                proved = replace(finding, witness=None)
            if finding.witness:
                if witness := _checked(finding.witness, weaker, stronger.only(target)):
                    return replace(finding, witness=witness)
            elif proved:
                return proved
    except LimitError as error:
        return proved or Finding(target, None, searched=f"a construction stopped ({error})")
    if proved and case != 13:  # whose pieces are far smaller than those of its proof
        raise AssertionError(f"The colouring rejects the witness for {target.label}.")
    searched = "sums of small graphs for equal weights" if weaker.weighted else ""
    return proved or Finding(target, None, searched=searched)


def _checked(witness: Witness, weaker: Architecture, stronger: Architecture) -> Witness | None:
    """The links of a construction lead along facts, and messages may run against those."""
    if stronger.flow == "tail-to-head":
        witness = witness.turned()
    return witness if witness.proves(weaker, stronger) else None


def _with_witness(verdict: Verdict, witness: Witness) -> Verdict:
    """Give a witness of the verdict to each finding that it proves, unless a case settled that."""

    # Where stage two differs as well, that may be what the witness shows.
    blurred = any(f.difference in (INVERSES, FLOW) and not f.holds for f in verdict.findings)

    def updated(finding: Finding) -> Finding:
        if finding.motif and not finding.case:
            is_shown = not blurred and witness.separated_by(verdict.second.only(finding.motif))
        else:
            is_shown = not finding.case and finding.holds is False
        return replace(finding, witness=witness, searched="") if is_shown else finding

    return replace(verdict, findings=tuple(map(updated, verdict.findings)))
