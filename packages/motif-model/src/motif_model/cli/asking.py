"""The commands that ask a model about a graph."""

from pathlib import Path
from typing import Annotated, Any

import typer

import motif_model
from motif_model.cli.options import Device, Model, loaded_model, option
from motif_theory import Graph, InputError, read_graph, read_links
from motif_theory.cli.common import GraphFile, JsonFlag, note, print_json, reads_facts, show
from motif_theory.graphs.reading import ReadKeywords
from motif_theory.output.progress import stage
from motif_theory.output.tables import Number, Table

Top = Annotated[int, typer.Option(min=1, metavar="K", help="How many to list.")]
CsvFlag = Annotated[bool, typer.Option("--csv", help="Print CSV.")]


@reads_facts
def predict(
    graph_file: GraphFile,
    head: Annotated[str | None, option("The head of the query.", "H")] = None,
    relation: Annotated[str | None, option("Its relation.", "R")] = None,
    tail: Annotated[str | None, option("Its tail.", "T")] = None,
    queries: Annotated[
        Path | None, option("Many queries: rows of facts, each with ? for one name.", "FILE")
    ] = None,
    top: Top = 10,
    keep_known: Annotated[
        bool, typer.Option("--keep-known", help="Also list facts that the graph has.")
    ] = False,
    model: Model = None,
    device: Device = None,
    as_json: JsonFlag = False,
    as_csv: CsvFlag = False,
    *,
    reading: ReadKeywords,
) -> None:
    """Give two of head, relation and tail, and get the most likely values of the third."""
    if (head, relation, tail).count(None) != (3 if queries else 1):
        raise InputError("Give two of --head, --relation and --tail, or else --queries.")
    graph = read_graph(graph_file, **reading)
    options: dict[str, Any] = {"top": top, "keep_known": keep_known}
    if not queries:
        _check_names(graph, head, relation, tail)
        options["model"] = loaded_model(model, device)
        answers = motif_model.predict(graph, head=head, relation=relation, tail=tail, **options)
        return _print_links([answer._asdict() for answer in answers], as_json, as_csv)
    asked = read_links(queries, graph, **reading)
    options["model"] = loaded_model(model, device)
    with stage("Answering") as progress:
        results = motif_model.predict_many(graph, asked, progress=progress, **options)
    rows = [{"query": i, **a._asdict()} for i, answers in enumerate(results, 1) for a in answers]
    return _print_links(rows, as_json, as_csv)


@reads_facts
def missing(
    graph_file: GraphFile,
    relation: Annotated[str | None, option("Only facts of this relation.", "R")] = None,
    top: Top = 10,
    max_queries: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="[default: what fits in a minute]")
    ] = None,
    model: Model = None,
    device: Device = None,
    as_json: JsonFlag = False,
    as_csv: CsvFlag = False,
    *,
    reading: ReadKeywords,
) -> None:
    """List the facts that a graph most likely lacks."""
    graph = read_graph(graph_file, **reading)
    _check_names(graph, None, relation, None)
    network = loaded_model(model, device)
    with stage("Searching") as progress:
        found = motif_model.missing_facts(
            graph,
            relation=relation,
            model=network,
            top=top,
            max_queries=max_queries,
            progress=progress,
        )
    if found.asked < found.possible:
        note(
            f"Note: asked the {found.asked:,} most promising of {found.possible:,} queries "
            f"({found.asked / found.possible:.1%}). --max-queries asks more."
        )
    _print_links([link._asdict() for link in found], as_json, as_csv)


@reads_facts
def score(
    graph_file: GraphFile,
    link_file: Annotated[Path, typer.Argument(metavar="LINKS", help="A file of links to score.")],
    new_names: Annotated[
        bool, typer.Option("--new-names", help="Allow names that have no fact in the graph.")
    ] = False,
    model: Model = None,
    device: Device = None,
    as_json: JsonFlag = False,
    as_csv: CsvFlag = False,
    *,
    reading: ReadKeywords,
) -> None:
    """Print the logit of each given link. A fact of the graph is hidden before it is scored."""
    graph = read_graph(graph_file, **reading)
    links = read_links(link_file, graph, **reading)
    if new_names:
        graph = graph.with_names_of(links)
    try:
        graph.ids(links)
    except InputError as error:
        raise InputError(f"{link_file}: {error} --new-names allows such names.") from None
    network = loaded_model(model, device)
    with stage("Scoring") as progress:
        scored = motif_model.score(graph, links, model=network, progress=progress)
    _print_links([link._asdict() for link in scored], as_json, as_csv)


@reads_facts
def explain(
    graph_file: GraphFile,
    head: Annotated[str, option("The head of the link.", "H")],
    relation: Annotated[str, option("Its relation.", "R")],
    tail: Annotated[str, option("Its tail.", "T")],
    top: Top = 5,
    model: Model = None,
    device: Device = None,
    as_json: JsonFlag = False,
    *,
    reading: ReadKeywords,
) -> None:
    """List the paths that carry a link, and how far its score falls without any of their facts."""
    graph = read_graph(graph_file, **reading)
    _check_names(graph, head, relation, tail)
    network = loaded_model(model, device)
    found = motif_model.explain(
        graph, head=head, relation=relation, tail=tail, model=network, top=top
    )
    lines = [f"{head} -{relation}-> {tail} scores {found.score:.3f}."]
    if found.paths:
        rows = [[Number(f"{path.drop:.3f}"), found.route(path)] for path in found.paths]
        lines += Table(["drop", "path"], rows).terminal().split("\n")
    else:
        lines.append("No short path raises it: it rests on the two entities' own facts.")
    show(found.to_dict(), lines, as_json)


@reads_facts
def embed(
    graph_file: GraphFile,
    relation: Annotated[str, option("The query relation.", "R")],
    model: Model = None,
    device: Device = None,
    as_json: JsonFlag = False,
    *,
    reading: ReadKeywords,
) -> None:
    """Print the embedding of every relation given a query relation, as CSV."""
    graph = read_graph(graph_file, **reading)
    states = motif_model.embed_relations(graph, relation, model=loaded_model(model, device))
    if as_json:
        return print_json({name: state.tolist() for name, state in states.items()})
    rows = [[name, *map(Number, state)] for name, state in states.items()]
    return print(Table(["relation", *map(str, range(len(rows[0]) - 1))], rows).csv())


def _check_names(graph: Graph, head: str | None, relation: str | None, tail: str | None) -> None:
    for name, look_up in (
        (head, graph.entity_id),
        (relation, graph.relation_id),
        (tail, graph.entity_id),
    ):
        if name is not None:
            look_up(name)


def _print_links(links: list[dict[str, Any]], as_json: bool, as_csv: bool) -> None:
    if as_json:
        return print_json(links)
    digits = 6 if as_csv else 3
    rows = [
        [*map(str, rest), Number(f"{logit:.{digits}f}")] for *rest, logit in map(dict.values, links)
    ]
    table = Table(list(links[0]) if links else ["head", "relation", "tail", "score"], rows)
    return print(table.csv() if as_csv else table.terminal())
