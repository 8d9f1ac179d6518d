"""The ``motif-theory`` command."""

from pathlib import Path
from typing import Annotated

import typer

import motif_theory as theory
from motif_theory.cli.common import (
    CommandLine,
    GraphFile,
    JsonFlag,
    Overwrite,
    check_new_picture,
    print_json,
    print_table,
    reads_facts,
    show,
)
from motif_theory.colouring.advice import CANDIDATES
from motif_theory.errors import InputError, counted
from motif_theory.graphs.reading import ReadKeywords
from motif_theory.motifs import catalogue
from motif_theory.output.tables import Number
from motif_theory.refinement.report import describe
from motif_theory.text import printable

app = CommandLine("Decide what a set of motifs lets a knowledge-graph model tell apart.")

_SET_HELP = "Names, files and inline motifs joined by +, such as 'ultra + a(x,y),b(x,y)'."
MotifSet = Annotated[str, typer.Argument(metavar="S", help=_SET_HELP)]
Inverses = Annotated[
    bool, typer.Option("--inverses", help="Add the inverse of every fact, as trained models do.")
]
Distinct = Annotated[bool, typer.Option("--distinct", help="Drop tuples that repeat a relation.")]
Weighted = Annotated[bool, typer.Option("--weighted", help="With support and confidences.")]
Link = Annotated[tuple[str, str, str], typer.Option(metavar="HEAD RELATION TAIL")]


@app.command()
def compare(
    first: Annotated[str, typer.Argument(metavar="S1", help=_SET_HELP)],
    second: Annotated[str, typer.Argument(metavar="S2", help="The other set.")],
    inverses: Inverses = False,
    witness: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save the proof, with graphs and pictures.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Decide which of two motif sets is more expressive, with a proof.

    Named sets: none, ultra, ingram, rmpi, pathN, starN. Named motifs: h2h, t2t, h2t, t2h, tfh, tft,
    hft, hfh, para, loop, triangle, K-star.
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


@app.command()
def verify(
    path: Annotated[Path, typer.Argument(metavar="DIR", help="What compare --witness wrote.")],
    as_json: JsonFlag = False,
) -> None:
    """Check a saved proof with the colouring. Exits with 1 unless all of it holds."""
    checks = theory.verify(path)
    words = {True: "checked", False: "WRONG", None: "not checked, as it has no witness graph"}
    verified = all(check.passed for check in checks)
    result = {"verified": verified, "checks": [check._asdict() for check in checks]}
    show(result, [f"{claim}: {words[passed]}." for claim, passed in checks], as_json)
    raise typer.Exit(int(not verified))


@app.command()
def minimize(motifs: MotifSet, inverses: Inverses = False, as_json: JsonFlag = False) -> None:
    """Drop the motifs that add nothing."""
    result = theory.minimize(motifs, inverses)
    lines = [" + ".join(motif.name or str(motif) for motif in result.kept) or "none"]
    lines += [f"Dropped {finding.motif.label}: {finding.reason}." for finding in result.dropped]
    show(result.to_dict(), lines + ["No motif can be dropped."] * (not result.dropped), as_json)


@app.command()
def order(
    sets: Annotated[list[str], typer.Argument(metavar="S1 S2 ...", help=_SET_HELP)],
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


@app.command()
@reads_facts
def advise(
    graph_file: GraphFile,
    candidates: Annotated[
        list[str] | None,
        typer.Argument(metavar="[S]...", help=f"To try. [default: {' '.join(CANDIDATES)}]"),
    ] = None,
    base: Annotated[str, typer.Option(metavar="S", help="The set to add them to.")] = "ultra",
    inverses: Annotated[bool, typer.Option(help="Add inverse facts, as models do.")] = True,
    as_json: JsonFlag = False,
    *,
    reading: ReadKeywords,
) -> None:
    """Say how many more relations each motif tells apart on a graph, and what it costs."""
    graph = theory.read_graph(graph_file, **reading)
    advice = theory.advise(graph, candidates or CANDIDATES, base=base, inverses=inverses)
    if as_json:
        return print_json(advice.to_dict())
    relations = counted(advice.relations, "relation") + " with inverses" * inverses
    print(printable(f"{base} tells {advice.classes:,} of the {relations} apart."))
    rows = [
        [
            c.motifs,
            *(Number(f"{n:,}") for n in (c.gain, c.most_for_a_query, c.hyperedges)),
            Number(f"{c.bytes / 1e6:,.2f}"),
        ]
        for c in advice.candidates
        if c.bytes is not None
    ]
    print_table(["added", "more told apart", "most for a query", "hyperedges", "MB"], rows)
    lines = [f"{c.motifs} was not tried. {c.refusal}" for c in advice.candidates if c.refusal]
    if advice.best:
        lines.append(f"Add {advice.best.motifs}: it gains most, and of equals costs least.")
    elif rows:
        lines.append("Nothing would be gained: none of these tells more relations apart here.")
    return show(None, lines, as_json)


@app.command()
@reads_facts
def separate(
    graph_file: GraphFile,
    motifs: MotifSet,
    first: Link,
    second: Link,
    inverses: Inverses = False,
    distinct: Distinct = False,
    weighted: Weighted = False,
    as_json: JsonFlag = False,
    *,
    reading: ReadKeywords,
) -> None:
    """Say whether a motif set tells two links of a graph apart, and at which round.

    The links need not be facts. Their relations need no fact either.
    """
    graph, links = theory.read_graph(graph_file, **reading), (first, second)
    new = [name for _, name, _ in links if name not in graph.relation_ids]
    graph = graph.with_names_of((graph.entities[0], name, graph.entities[0]) for name in new)
    options = {"inverses": inverses, "distinct": distinct, "weighted": weighted}
    result = theory.separate(graph, motifs, first, second, **options)
    lines = [f"The relation {name!r} has no fact in this graph." for name in dict.fromkeys(new)]
    if result:
        lines.append(
            f"Told apart, after {counted(result.relation_rounds or 0, 'round')} on relations and "
            f"{counted(result.entity_rounds or 0, 'round')} on entities."
        )
    else:
        lines.append("Never told apart: every model with these motifs gives both the same score.")
    show(result._asdict(), lines, as_json)


@app.command()
@reads_facts
def lift(
    graph_file: GraphFile,
    motifs: MotifSet,
    inverses: Inverses = False,
    distinct: Distinct = False,
    weighted: Weighted = False,
    show_most: Annotated[
        int, typer.Option("--show", min=0, metavar="N", help="Hyperedges to list for each motif.")
    ] = 10,
    as_json: JsonFlag = False,
    *,
    reading: ReadKeywords,
) -> None:
    """Count the tuples of relations that match each motif, and list the first."""
    chosen, graph = theory.motif_set(motifs), theory.read_graph(graph_file, **reading)
    graph = graph.with_inverses() if inverses else graph
    result, lines = [], []
    for edges in theory.lift(graph, chosen, distinct=distinct, weighted=weighted).hyperedges:
        named = [[graph.relations[r] for r in row] for row in edges.tuples(show_most).tolist()]
        weights = (
            {k: w[:show_most].tolist() for k, w in edges.weights._asdict().items()}
            if edges.weights
            else {}
        )
        result.append(
            {**edges.motif.to_dict(), "hyperedges": len(edges), "tuples": named, **weights}
        )
        lines.append(f"{edges.motif.label}: {counted(len(edges), 'hyperedge')}")
        for i, row in enumerate(named):
            lines.append("  " + " | ".join(row))
            if weights:
                sure = " ".join(f"{value:.2f}" for value in weights["confidences"][i])
                lines[-1] += f"   support {weights['support'][i]:,.0f}, confidences {sure}"
        lines += ["  ..."] * (0 < len(named) < len(edges))
    show(result, lines, as_json)


@app.command("list")
def list_motifs(
    motifs: Annotated[str | None, typer.Argument(metavar="[S]", help="List this set's.")] = None,
    classes: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="List all motifs of up to N facts.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """List the named motifs and sets."""
    found = [*theory.motif_set(motifs or ()), *(theory.motif_classes(classes) if classes else ())]
    sets = (
        {}
        if motifs or classes
        else {name: members.split() for name, members in catalogue.SETS.items()}
    )
    found = found if not sets else list(theory.motif_set(catalogue.MOTIFS))
    if as_json:
        return print_json({"motifs": [motif.to_dict() for motif in found], "sets": sets})
    rows = [[motif.name or "", str(motif)] for motif in found]
    rows += [[name, " + ".join(members) or "no motif"] for name, members in sets.items()]
    return print_table(
        ["name", "is"], rows + [list(row) for row in catalogue.FAMILIES.items() if sets]
    )


@app.command()
def core(motifs: MotifSet, as_json: JsonFlag = False) -> None:
    """Print the core of each motif: the fewest of its facts that match the same tuples."""
    cores = {motif: str(theory.core(motif)) for motif in theory.motif_set(motifs)}
    show([{**m.to_dict(), "core": text} for m, text in cores.items()], cores.values(), as_json)


@app.command()
def hom(
    source: Annotated[str, typer.Argument(metavar="P", help="A motif.")],
    target: Annotated[str, typer.Argument(metavar="Q", help="The motif to map it into.")],
    relation_preserving: Annotated[
        bool, typer.Option("--relation-preserving", help="A bijection on relations.")
    ] = False,
    core_onto: Annotated[bool, typer.Option("--core-onto", help="Onto the core of Q.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Find a homomorphism from one motif to another."""
    if relation_preserving and core_onto:
        raise InputError("Give --relation-preserving or --core-onto, not both.")
    one, other = _one_motif(source), _one_motif(target)
    if core_onto:
        found = theory.find_core_onto(one, other)
    else:
        found = theory.find_homomorphism(one, other, relation_preserving=relation_preserving)
    lines = [
        f"{kind}: {', '.join(f'{name} -> {image}' for name, image in maps.items())}"
        for kind, maps in (found.to_dict() if found else {}).items()
    ]
    result = {"exists": bool(found), "homomorphism": found and found.to_dict()}
    show(result, lines or ["There is no such homomorphism."], as_json)


@app.command()
def draw(
    motifs: MotifSet,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The picture: .svg or .png.")],
    missed_by: Annotated[
        str | None, typer.Option(metavar="S", help="Draw the witness that this set misses S.")
    ] = None,
    inverses: Inverses = False,
    overwrite: Overwrite = False,
) -> None:
    """Draw the motifs of a set, or a witness."""
    check_new_picture(out, overwrite)
    if missed_by is None:
        return theory.draw(motifs, out)
    verdict = theory.refines(missed_by, motifs, inverses)
    if not verdict.witness:
        cause = "it is too large to build" if verdict.holds is False else verdict.reason
        raise InputError(f"There is no witness to draw: {cause}.")
    return theory.draw(verdict.witness, out)


def _one_motif(text: str) -> theory.Motif:
    if len(motifs := theory.motif_set(text)) != 1:
        raise InputError(f"{text!r} has {counted(len(motifs), 'motif')}, and this needs one.")
    return motifs[0]
