"""The commands that search a whole graph."""

from typing import Annotated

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
    Top,
    Types,
    candidate_names,
    check_names,
    loaded_model,
    option,
)
from motif_model.cli.printing import note_no_probabilities, print_links
from motif_theory import read_graph
from motif_theory.cli.common import GraphFile, JsonFlag, note, reads_facts
from motif_theory.graphs.reading import ReadKeywords
from motif_theory.output.progress import stage

Relation = Annotated[str | None, option("Only facts of this relation.", "R")]
InAMinute = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="[default: what fits in a minute]")
]


@reads_facts
def missing(
    graph_file: GraphFile,
    relation: Relation = None,
    top: Top = 10,
    per_relation: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="The most to list of one relation.")
    ] = None,
    types: Types = None,
    candidates: CandidateFile = None,
    min_probability: MinProbability = None,
    missing_share: MissingShare = DEFAULT_MISSING_SHARE,
    max_queries: InAMinute = None,
    model: Model = None,
    device: Device = None,
    as_json: JsonFlag = False,
    as_csv: CsvFlag = False,
    *,
    reading: ReadKeywords,
) -> None:
    """List the facts that a graph most likely lacks, with their probabilities."""
    graph = read_graph(graph_file, **reading)
    check_names(graph, None, relation, None)
    names, network = candidate_names(candidates, graph), loaded_model(model, device)
    with stage("Searching") as progress:
        found = motif_model.missing_facts(
            graph,
            relation=relation,
            model=network,
            top=top,
            per_relation=per_relation,
            min_probability=min_probability,
            missing_share=missing_share,
            types=types,
            candidates=names,
            max_queries=max_queries,
            progress=progress,
        )
    if found.asked < found.possible:
        note(
            f"Note: asked the {found.asked:,} most promising of {found.possible:,} queries "
            f"({found.asked / found.possible:.1%}). --max-queries asks more."
        )
    rows = [link._asdict() for link in found]
    note_no_probabilities(graph, rows, None)
    print_links(graph, rows, motif_model.MissingFact._fields, as_json, as_csv)


@reads_facts
def audit(
    graph_file: GraphFile,
    relation: Relation = None,
    top: Top = 10,
    max_facts: InAMinute = None,
    model: Model = None,
    device: Device = None,
    as_json: JsonFlag = False,
    as_csv: CsvFlag = False,
    *,
    reading: ReadKeywords,
) -> None:
    """List the facts that are most likely wrong, each with a likelier tail."""
    graph = read_graph(graph_file, **reading)
    check_names(graph, None, relation, None)
    network = loaded_model(model, device)
    with stage("Auditing") as progress:
        found = motif_model.audit(
            graph, relation=relation, model=network, top=top, max_facts=max_facts, progress=progress
        )
    if found.checked < found.possible:
        note(
            f"Note: checked a random {found.checked:,} of {found.possible:,} facts "
            f"({found.checked / found.possible:.1%}). --max-facts checks more."
        )
    rows = [fact._asdict() for fact in found]
    print_links(graph, rows, motif_model.Suspect._fields, as_json, as_csv)
