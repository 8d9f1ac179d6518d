"""The commands that ask a model about given entities and links."""

from pathlib import Path
from typing import Annotated, Any

import typer

import motif_model
from motif_model.calibration.limits import DEFAULT_MISSING_SHARE
from motif_model.cli.options import (
    CandidateFile,
    CsvFlag,
    Device,
    MinProbability,
    MissingShare,
    Model,
    Probabilities,
    Top,
    Types,
    candidate_names,
    check_names,
    loaded_model,
    option,
)
from motif_model.cli.printing import labels_of, note_no_probabilities, print_links
from motif_theory import InputError, read_graph, read_links
from motif_theory.cli.common import (
    GraphFile,
    JsonFlag,
    Overwrite,
    check_new_picture,
    note,
    print_json,
    reads_facts,
    show,
)
from motif_theory.graphs.reading import ReadKeywords
from motif_theory.output.progress import stage
from motif_theory.output.tables import Number, Table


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
    types: Types = None,
    candidates: CandidateFile = None,
    probabilities: Probabilities = None,
    min_probability: MinProbability = None,
    missing_share: MissingShare = DEFAULT_MISSING_SHARE,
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
    check_names(graph, head, relation, tail)
    asked = read_links(queries, graph, **reading) if queries else None
    options: dict[str, Any] = {
        "top": top,
        "keep_known": keep_known,
        "types": types,
        "candidates": candidate_names(candidates, graph),
        "probabilities": probabilities,
        "min_probability": min_probability,
        "missing_share": missing_share,
        "model": loaded_model(model, device),
    }
    if asked is None:
        answers = motif_model.predict(graph, head=head, relation=relation, tail=tail, **options)
        rows = [answer._asdict() for answer in answers]
    else:
        with stage("Answering") as progress:
            results = motif_model.predict_many(graph, asked, progress=progress, **options)
        errors = [f"Query {i}: {own.error}" for i, own in enumerate(results, 1) if own.error]
        if len(errors) == len(results):
            raise InputError(f"{queries}: no query can be asked. {errors[0]}")
        for error in errors:
            note(f"Skipped. {error}")
        rows = [{"query": i, **a._asdict()} for i, own in enumerate(results, 1) for a in own]
    note_no_probabilities(graph, rows, probabilities)
    print_links(graph, rows, motif_model.Prediction._fields, as_json, as_csv)


@reads_facts
def score(
    graph_file: GraphFile,
    link_file: Annotated[Path, typer.Argument(metavar="LINKS", help="A file of links to score.")],
    new_names: Annotated[
        bool, typer.Option("--new-names", help="Allow names that have no fact in the graph.")
    ] = False,
    probabilities: Probabilities = None,
    min_probability: MinProbability = None,
    missing_share: MissingShare = DEFAULT_MISSING_SHARE,
    model: Model = None,
    device: Device = None,
    as_json: JsonFlag = False,
    as_csv: CsvFlag = False,
    *,
    reading: ReadKeywords,
) -> None:
    """Score each given link. A fact of the graph is hidden before it is scored."""
    graph = read_graph(graph_file, **reading)
    links = read_links(link_file, graph, **reading)
    if new_names:
        graph = graph.with_names_of(links)
    try:
        graph.ids(links)
    except InputError as error:
        advice = " --new-names allows such names." * (not all(map(graph.has_names, links)))
        raise InputError(f"{link_file}: {error}{advice}") from None
    network = loaded_model(model, device)
    with stage("Scoring") as progress:
        scored = motif_model.score(
            graph,
            links,
            model=network,
            probabilities=probabilities,
            min_probability=min_probability,
            missing_share=missing_share,
            progress=progress,
        )
    rows = [link._asdict() for link in scored]
    note_no_probabilities(graph, rows, probabilities)
    print_links(graph, rows, motif_model.Prediction._fields, as_json, as_csv)


@reads_facts
def explain(
    graph_file: GraphFile,
    head: Annotated[str, option("The head of the link.", "H")],
    relation: Annotated[str, option("Its relation.", "R")],
    tail: Annotated[str, option("Its tail.", "T")],
    top: Top = 5,
    draw: Annotated[Path | None, option("Also draw the facts: .svg or .png.", "FILE")] = None,
    overwrite: Overwrite = False,
    probabilities: Probabilities = None,
    missing_share: MissingShare = DEFAULT_MISSING_SHARE,
    model: Model = None,
    device: Device = None,
    as_json: JsonFlag = False,
    *,
    reading: ReadKeywords,
) -> None:
    """List what speaks for a link, rule by rule, and how far its numbers fall without each."""
    check_new_picture(draw, overwrite)
    graph = read_graph(graph_file, **reading)
    check_names(graph, head, relation, tail)
    found = motif_model.explain(
        graph,
        head=head,
        relation=relation,
        tail=tail,
        model=loaded_model(model, device),
        top=top,
        probabilities=probabilities,
        missing_share=missing_share,
    )
    if draw:
        found.draw(graph, draw)
    report = found.to_dict()
    note_no_probabilities(graph, [report], probabilities)
    head, tail = graph.label(found.head), graph.label(found.tail)
    link = f"{head} -{graph.relation_label(found.relation)}-> {tail}"
    chance = (
        "" if found.probability is None else f"has the probability {found.probability:.3f}. It "
    )
    lines = [
        f"{link} {chance}scores {found.score:.3f} as a tail and {found.head_score:.3f} as a head, "
        f"or {found.mean_score:.3f} on average."
    ]
    header = ["probability without"] * bool(chance) + ["drop as a tail", "as a head", "reason"]
    rows = [
        [Number(f"{n:.3f}") for n in (r.probability_without, r.drop, r.head_drop) if n is not None]
        + [r.text]
        for r in found.reasons
    ]
    lines += Table(header, rows).terminal().split("\n") if rows else ["No fact near it raises it."]
    show(report | labels_of(graph, report), lines + found.notes, as_json)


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
