"""A comparison in a few lines of plain text."""

import textwrap
from collections.abc import Iterable

from motif_theory.architectures import Architecture
from motif_theory.errors import counted
from motif_theory.motifs.motif import Motif, notation
from motif_theory.refinement.finding import Finding
from motif_theory.refinement.verdict import Comparison, Verdict

_SHOWN_FACTS = 40
_SHOWN_MOTIFS = 7
_HEADLINES = {
    "equivalent": "{0} and {1} are equivalent",
    "first-stronger": "{0} is stronger than {1}",
    "second-stronger": "{1} is stronger than {0}",
    "incomparable": "{0} and {1} are incomparable",
    "unknown": "How {0} and {1} compare is unknown",
}


def describe(comparison: Comparison, first: str, second: str) -> str:
    """Say which set is stronger and why, calling the sets by the given names."""
    first, second = map(bracketed, (first, second))
    headline = _HEADLINES[comparison.relation].format(first, second)
    paragraphs = [
        [
            headline + (" on graphs with inverse facts." if comparison.inverses else "."),
            *_scope(comparison, first, second),
        ],
        _lines(comparison.first_refines_second, first, second),
        _lines(comparison.second_refines_first, second, first),
    ]
    return "\n\n".join("\n".join([title, *map(indented, rest)]) for title, *rest in paragraphs)


def bracketed(name: str) -> str:
    return f"[{name}]" if " " in name else name


def indented(line: str) -> str:
    return textwrap.fill(
        line, 96, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False
    )


def _scope(comparison: Comparison, first: str, second: str) -> list[str]:
    """What the verdict is about, and whether it carries over."""
    if other := comparison.relation_with_inverses:
        if other == "unknown":
            return ["With inverse facts, as models have them, the answer is unknown (--inverses)."]
        if other == comparison.relation:
            return ["This also holds with inverse facts, as models have them (--inverses)."]
        changed = _HEADLINES[other].format(first, second)
        return [f"With inverse facts, as models have them, this changes: {changed} (--inverses)."]
    verdict = comparison.first_refines_second
    named = {first: verdict.first, second: verdict.second}
    if not any(model.rounds for model in named.values()):
        return []
    lines = [
        f"{name}: {_labels(model.motifs)}, with {model.traits}." for name, model in named.items()
    ]
    lines.append("This is about all weights and depths. One model may tell fewer links apart.")
    if verdict.first.head_queries != verdict.second.head_queries:
        lines.append("It is about queries for tails. The two treat queries for heads differently.")
    return lines


def _lines(verdict: Verdict, this: str, other: str) -> list[str]:
    labels = _labels(verdict.deciding)
    if finding := verdict.refutation:
        lines = [
            f"{this} does not refine {other}"
            + f": it cannot express {labels}" * bool(finding.motif)
            + "."
        ]
        finding = _shown_by_witness(verdict) or finding
        lines += [f"Why: {finding.reason}.", *_proof(verdict, finding, this, other)]
    elif verdict.holds:
        same = [f for f in verdict.findings if f.cover and f.cover.by == f.motif]
        lines = [f"{this} refines {other}."]
        lines += [f"Both have {_labels(same)}."] if same else []
        lines += [f"Why: {f.reason}." for f in verdict.findings if f not in same]
    else:
        lines = [f"Whether {this} refines {other} is unknown."]
        lines.append(f"No proof and no witness was found for {labels}.")
        lines += dict.fromkeys(f"Searched: {finding.searched}." for finding in verdict.deciding)
        lines.append("If you know a witness, the command check tests it.")
    if not _is_the_papers(verdict.first) or not _is_the_papers(verdict.second):
        return lines
    theorem = "Theorem 6.4 alone" + (" (for graphs without inverses)" * verdict.first.inverses)
    if ruled_out := verdict.ruled_out_by_theorem:
        lines.append(f"{theorem}: no, as no motif of {this} maps core-onto {_labels(ruled_out)}.")
    else:
        lines.append(f"{theorem}: undecided. Its condition holds, and is only a necessary one.")
    return lines


def _is_the_papers(model: Architecture) -> bool:
    return not (model.prefix or model.rules)


def _shown_by_witness(verdict: Verdict) -> Finding | None:
    """Shrinking may leave a witness for another finding than the one that it began with."""
    if not (witness := verdict.shrunk):
        return None
    ordered = sorted(verdict.deciding, key=lambda finding: finding is not verdict.refutation)
    parts = ((f, verdict.second.only(f.motif)) for f in ordered if f.motif)
    return next((finding for finding, part in parts if witness.separated_by(part)), None)


def _proof(verdict: Verdict, finding: Finding, this: str, other: str) -> list[str]:
    if not (witness := verdict.witness):
        if not finding.certificate:
            return [f"The witness is too large to build. It exists by case {finding.case}."]
        return [
            "The witness is too large to colour. Its integer certificate, as copies of gadgets:",
            *(f"{term.copies:+,} x {term.gadget}" for term in finding.certificate.terms),
        ]
    first, second = (notation([link]) for link in witness.links)
    size = counted(len(witness.graph), "fact")
    claim = (
        f"Witness, checked by the colouring: {this} gives {first} and {second} one colour and "
        f"{other if verdict.shrunk else finding.label} gives them two, on a graph of {size}"
    )
    if len(witness.graph) > _SHOWN_FACTS:
        return [f"{claim}, which --json prints."]
    return [f"{claim}:", "  " + notation(witness.graph.triples())]


def _labels(items: Iterable[Motif | Finding]) -> str:
    labels = [item.label for item in items]
    if len(labels) > _SHOWN_MOTIFS:
        return f"{', '.join(labels[:2])} and {len(labels) - 2} more"
    return ", ".join(labels) or "no motif"
