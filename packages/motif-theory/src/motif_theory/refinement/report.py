"""A comparison in a few lines of plain text."""

import textwrap
from collections.abc import Iterable

from motif_theory.errors import counted
from motif_theory.motifs.motif import Motif, notation
from motif_theory.refinement.verdict import Comparison, Finding, Verdict

_SHOWN_FACTS = 40
_SHOWN_MOTIFS = 6
_HEADLINES = {
    "equivalent": "{0} and {1} are equivalent",
    "first-stronger": "{0} is stronger than {1}",
    "second-stronger": "{1} is stronger than {0}",
    "incomparable": "{0} and {1} are incomparable",
    "unknown": "How {0} and {1} compare is unknown",
}


def describe(comparison: Comparison, first: str, second: str) -> str:
    """Say which set is stronger and why, calling the sets by the given names."""
    first, second = (f"[{name}]" if " " in name else name for name in (first, second))
    headline = _HEADLINES[comparison.relation].format(first, second)
    paragraphs = [headline + (" on graphs with inverse facts." if comparison.inverses else ".")]
    for verdict, names in (
        (comparison.first_refines_second, (first, second)),
        (comparison.second_refines_first, (second, first)),
    ):
        title, *details = _lines(verdict, *names, comparison.inverses)
        paragraphs.append("\n".join([title, *map(_indented, details)]))
    return "\n\n".join(paragraphs)


def _lines(verdict: Verdict, this: str, other: str, inverses: bool) -> list[str]:
    labels = _labels(finding.motif for finding in verdict.deciding)
    if finding := verdict.refutation:
        lines = [f"{this} does not refine {other}: it cannot express {labels}."]
        lines += [f"Why: {finding.reason}.", *_proof(finding, this)]
    elif verdict.holds:
        same = [f.motif for f in verdict.findings if f.cover and f.cover.by == f.motif]
        lines = [f"{this} refines {other}."]
        lines += [f"Both have {_labels(same)}."] if same else []
        lines += [f"Why: {f.reason}." for f in verdict.findings if f.motif not in same]
    else:
        lines = [f"Whether {this} refines {other} is unknown."]
        lines += [f"No proof and no witness was found for {labels}."]
    theorem = "Theorem 6.4 alone" + (" (for graphs without inverses)" if inverses else "")
    if ruled_out := verdict.ruled_out_by_theorem:
        lines.append(f"{theorem}: no, as no motif of {this} maps core-onto {_labels(ruled_out)}.")
    else:
        lines.append(f"{theorem}: undecided. Its condition holds, and is only a necessary one.")
    return lines


def _proof(finding: Finding, this: str) -> list[str]:
    if not (witness := finding.witness):
        terms = finding.certificate.terms if finding.certificate else ()
        return [
            "The witness is too large to build. Its integer certificate, as copies of gadgets:",
            *(f"{term.copies:+,} x {term.gadget}" for term in terms),
        ]
    first, second = (notation([link]) for link in witness.links)
    size = counted(len(witness.graph), "fact")
    claim = (
        f"Witness, checked by the colouring: {this} gives {first} and {second} one colour and "
        f"{finding.motif.label} gives them two, on a graph of {size}"
    )
    if len(witness.graph) > _SHOWN_FACTS:
        return [f"{claim}, which --json prints."]
    return [f"{claim}:", "  " + notation(witness.graph.triples())]


def _labels(motifs: Iterable[Motif]) -> str:
    labels = [motif.label for motif in motifs]
    if len(labels) > _SHOWN_MOTIFS:
        return f"{', '.join(labels[:2])} and {len(labels) - 2} more"
    return ", ".join(labels)


def _indented(line: str) -> str:
    return textwrap.fill(
        line, 96, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False
    )
