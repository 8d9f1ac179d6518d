"""The commands about what motif sets can tell apart on any graph."""

from pathlib import Path
from typing import Annotated

import typer

import motif_theory as theory
from motif_theory.architectures import as_architecture
from motif_theory.cli.common import (
    GraphFile,
    JsonFlag,
    Overwrite,
    check_new_picture,
    reads_facts,
    show,
)
from motif_theory.cli.options import (
    SET_HELP,
    FirstSet,
    Inverses,
    MotifSet,
    SecondSet,
)
from motif_theory.graphs.reading import ReadKeywords
from motif_theory.motifs.motif import notation
from motif_theory.refinement.report import bracketed, describe


def compare(
    first: FirstSet,
    second: SecondSet,
    inverses: Inverses = False,
    witness: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save the proof, with graphs and pictures.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Decide which of two motif sets or models is more expressive, with a proof.

    Named sets: none, ultra, ingram, rmpi, pathN, starN. Named motifs: h2h, t2t, h2t, t2h, tfh, tft,
    hft, hfh, para, loop, triangle, N-star, N-outstar, N-path, N-cycle.
    """
    comparison = theory.compare(first, second, inverses)
    lines = describe(comparison, first, second).split("\n")
    if witness:
        lines += [
            "",
            "Wrote",
            *(f"  {path}" for path in theory.save_certificate(comparison, witness)),
        ]
    show(comparison.to_dict(), lines, as_json)


@reads_facts
def check(
    first: FirstSet,
    second: SecondSet,
    graph_file: GraphFile,
    links_file: Annotated[
        Path | None,
        typer.Argument(metavar="[LINKS]", help="A file of two links. [default: all are tried]"),
    ] = None,
    inverses: Inverses = False,
    as_json: JsonFlag = False,
    *,
    reading: ReadKeywords,
) -> None:
    """Check your own witness: two links that S2 tells apart and S1 cannot. Exits with 1 if not."""
    graph = theory.read_graph(graph_file, **reading)
    links = theory.read_links(links_file, graph, **reading) if links_file else None
    result = theory.check_witness(first, second, graph, links, inverses)
    first, second = map(bracketed, (first, second))
    if result.witness:
        both = " and ".join(notation([link]) for link in result.witness.links)
        colours = {True: "two colours", False: "one colour"}
        lines = [
            f"A witness: {first} does not refine {second}." if result else "Not a witness.",
            f"{first} gives {both} {colours[bool(result.first_separates)]}, and {second} gives "
            f"them {colours[bool(result.second_separates)]}.",
        ]
        names = (name for link in result.witness.links for name in link)
        new = dict.fromkeys(n for n in names if n not in graph.entity_ids | graph.relation_ids)
        lines += [f"With no fact in the graph: {', '.join(new)}."] if new else []
    else:
        lines = [f"Not a witness: {first} tells apart every two links here that {second} does."]
    show(result.to_dict(), lines, as_json)
    raise typer.Exit(int(not result))


def verify(
    path: Annotated[Path, typer.Argument(metavar="DIR", help="What compare --witness wrote.")],
    as_json: JsonFlag = False,
) -> None:
    """Check a saved proof. Exits with 1 unless all of it holds."""
    checks = theory.verify(path)
    words = {True: "checked", False: "WRONG", None: "not checked, as it comes with no proof"}
    verified = all(check.passed for check in checks)
    result = {"verified": verified, "checks": [check._asdict() for check in checks]}
    show(result, [f"{claim}: {words[passed]}." for claim, passed in checks], as_json)
    raise typer.Exit(int(not verified))


def minimize(motifs: MotifSet, inverses: Inverses = False, as_json: JsonFlag = False) -> None:
    """Drop the motifs that add nothing."""
    result = theory.minimize(motifs, inverses)
    kept = " + ".join(motif.name or str(motif) for motif in result.kept) or "none"
    lines = [as_architecture(motifs).prefix + kept]
    lines += [f"Dropped {finding.label}: {finding.reason}." for finding in result.dropped]
    if needed := ", ".join(motif.label for motif in result.needed_if_directed):
        lines.append(
            f"ULTRA's own encoder passes messages one way along a pair, so keep {needed} for it. "
            "Write directed: before a set to minimize it for that encoder."
        )
    show(result.to_dict(), lines + ["No motif can be dropped."] * (not result.dropped), as_json)


def order(
    sets: Annotated[list[str], typer.Argument(metavar="S1 S2 ...", help=SET_HELP)],
    inverses: Inverses = False,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw it: .svg or .png.")] = None,
    overwrite: Overwrite = False,
    as_json: JsonFlag = False,
) -> None:
    """Order motif sets by their power, as a Hasse diagram."""
    check_new_picture(out, overwrite)
    result = theory.order(sets, inverses)
    if out:
        theory.draw(result, out)
    names, lines = [" = ".join(names) for names in result.classes], []
    for j in reversed(range(len(names))):
        below = [names[i] for i, upper in result.edges if upper == j]
        lines.append(f"{names[j]}  >  {'  |  '.join(below)}" if below else names[j])
    lines += [f"Unknown: whether {one} refines {other}." for one, other in result.unknown]
    show(result.to_dict(), lines, as_json)
