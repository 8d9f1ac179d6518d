"""The commands about a motif set on one graph."""

from typing import Annotated

import typer

import motif_theory as theory
from motif_theory.architectures import as_architecture
from motif_theory.cli.common import GraphFile, JsonFlag, print_json, print_table, reads_facts, show
from motif_theory.cli.options import Distinct, Inverses, Link, MotifSet, Weighted
from motif_theory.colouring.advice import CANDIDATES
from motif_theory.errors import counted
from motif_theory.graphs.reading import ReadKeywords
from motif_theory.output.tables import Number
from motif_theory.text import normalised, printable

_WORTH_TELLING = 0.02  # of the hidden facts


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
    """Say what each motif tells apart on a graph, what its rules recover, and what it costs."""
    graph = theory.read_graph(graph_file, **reading)
    advice = theory.advise(graph, candidates or CANDIDATES, base=base, inverses=inverses)
    if as_json:
        return print_json(advice.to_dict())
    with_inverses = advice.relations > len(graph.relations)
    relations = counted(advice.relations, "relation") + " with inverses" * with_inverses
    print(printable(f"{base} tells {advice.classes:,} of the {relations} apart."))
    rows = [
        [
            c.motifs,
            *(Number(f"{n:,}") for n in (c.gain, c.most_for_a_query, c.hyperedges)),
            Number(f"{c.bytes / 1e6:,.2f}"),
            Number("" if c.recovered is None else f"{c.recovered:+.1%}"),
        ]
        for c in advice.candidates
        if c.bytes is not None
    ]
    header = ["added", "more told apart", "most for a query", "hyperedges", "MB", "recovered"]
    print_table(header, rows)
    lines = [f"{c.motifs} was not tried. {c.refusal}" for c in advice.candidates if c.refusal]
    if advice.best:
        lines.append(
            f"{advice.best.motifs} tells most apart, and of equals costs least. That alone is no "
            "sign of better predictions."
        )
    elif rows:
        lines.append("None of these tells more relations apart here.")
    if useful := [c for c in advice.candidates if (c.recovered or 0) >= _WORTH_TELLING]:
        most = max(useful, key=lambda c: c.recovered or 0)
        lines.append(
            f"The rules of {most.motifs} recover {most.recovered:.0%} more of the facts that were "
            "hidden. To use them, take the pretrained model or --architecture weighted."
        )
    return show(None, lines, as_json)


@reads_facts
def separate(
    graph_file: GraphFile,
    motifs: MotifSet,
    first: Link,
    second: Link,
    inverses: Inverses = False,
    distinct: Distinct = False,
    weighted: Weighted = False,
    new_names: Annotated[
        bool, typer.Option("--new-names", help="Allow entities that the graph lacks.")
    ] = False,
    as_json: JsonFlag = False,
    *,
    reading: ReadKeywords,
) -> None:
    """Say whether a motif set or a model can tell two links of a graph apart, and at which round.

    The links need not be facts. Their relations need no fact either.
    """
    graph, links = theory.read_graph(graph_file, **reading), (first, second)
    model = as_architecture(motifs, inverses=inverses, distinct=distinct, weighted=weighted)
    known = (graph.with_inverses() if model.inverses else graph).relation_ids
    new = [name for _, name, _ in links if normalised(name) not in known]
    graph = graph.with_names_of((graph.entities[0], name, graph.entities[0]) for name in new)
    if new_names:
        graph = graph.with_names_of((head, graph.relations[0], tail) for head, _, tail in links)
    result = theory.separate(graph, model, first, second)
    lines = [f"The relation {name!r} has no fact in this graph." for name in dict.fromkeys(new)]
    if result:
        lines.append(
            f"Told apart, after {counted(result.relation_rounds or 0, 'round')} on relations and "
            f"{counted(result.entity_rounds or 0, 'round')} on entities."
        )
        if model.rounds:
            one, other = theory.colour_links(
                graph, model, links, relation_rounds=model.rounds[0], entity_rounds=model.rounds[1]
            )
            lines.append(
                f"{motifs} has too few layers for that, and gives both the same score."
                if one == other
                else f"{motifs} has the layers for that. Whether it does so depends on its weights."
            )
    elif model.rounds:
        lines.append(f"Never told apart: {motifs} gives both the same score, whatever its weights.")
    else:
        lines += [
            f"Never told apart by a model with these motifs and {model.traits}.",
            "Another model may tell them apart. To ask about one, name it in place of the set.",
        ]
    show(result._asdict(), lines, as_json)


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
    model = as_architecture(motifs, inverses=inverses, distinct=distinct, weighted=weighted)
    hypergraph = theory.lift(theory.read_graph(graph_file, **reading), model)
    result, lines = [], []
    for edges in hypergraph.hyperedges:
        named = [[hypergraph.relations[r] for r in row] for row in edges.tuples(show_most).tolist()]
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
