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
from motif_theory.refinement.differences import FLOW, differences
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
    later = (
        None
        if one.inverses or other.inverses or one.rounds or other.rounds
        else partial(_relation_with_inverses, one, other)
    )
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
    refutation, is_basic = verdict.refutation, not (weaker.prefix or stronger.prefix)
    if not (refutation and refutation.witness) or (
        is_basic and refutation.case and not weaker.inverses
    ):
        return verdict
    return _with_witness(verdict, shrink(refutation.witness, weaker, stronger))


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
    # One witness settles the verdict, so the search ends with the first. Settings come first.
    for place in sorted(range(len(findings)), key=lambda place: bool(findings[place].motif)):
        if verdict.holds is None and (finding := findings[place]).holds is None:
            witness, searched = search(weaker, verdict.part(finding), links_only=not finding.motif)
            searched = "; ".join(filter(None, [finding.searched, searched]))
            findings[place] = replace(
                finding, witness=witness, searched="" if witness else searched
            )
            verdict = replace(verdict, findings=tuple(findings))
    return verdict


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
    if proved:
        raise AssertionError(f"The colouring rejects the witness for {target.label}.")
    searched = "sums of small graphs for equal weights" if weaker.weighted else ""
    return Finding(target, None, searched=searched)


def _checked(witness: Witness, weaker: Architecture, stronger: Architecture) -> Witness | None:
    """The links of a construction lead along facts, and messages may run against those."""
    if stronger.flow == "tail-to-head":
        witness = witness.turned()
    return witness if witness.proves(weaker, stronger) else None


def _with_witness(verdict: Verdict, witness: Witness) -> Verdict:
    """Give the witness to the verdict, and to each finding that it proves and that had none."""

    def updated(finding: Finding) -> Finding:
        is_open = (finding.motif and finding.holds is None) or (
            finding.witness and not finding.case
        )
        if is_open and witness.separated_by(verdict.part(finding)):
            return replace(finding, witness=witness, searched="")
        return finding

    return replace(verdict, findings=tuple(map(updated, verdict.findings)), shrunk=witness)
