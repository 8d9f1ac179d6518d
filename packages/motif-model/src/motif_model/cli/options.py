"""The options that several commands have."""

from pathlib import Path
from typing import Annotated, Any

import typer

import motif_model
from motif_theory import Graph
from motif_theory.cli.common import note
from motif_theory.errors import counted
from motif_theory.graphs.reading import read_names
from motif_theory.output.progress import stage

MODEL_FORMS = "a model folder, a Hugging Face id, or a .pth file of MOTIF's or ULTRA's authors"
Model = Annotated[
    str | None, typer.Option(metavar="M", help=f"In place of the pretrained model: {MODEL_FORMS}.")
]
Device = Annotated[str | None, typer.Option(help="cpu, cuda, ... By default, the GPU if any.")]
Seed = Annotated[int, typer.Option(min=0, metavar="N", help="Decides which facts are held out.")]
Filters = Annotated[
    list[Path] | None,
    typer.Option("--filter", metavar="FILE", help="More true facts, not to count as rivals."),
]
Top = Annotated[int, typer.Option(min=1, metavar="K", help="How many to list.")]
CsvFlag = Annotated[bool, typer.Option("--csv", help="Print CSV.")]
Types = Annotated[
    list[str] | None,
    typer.Option("--type", metavar="T", help="Only answers of this type. Repeatable."),
]
CandidateFile = Annotated[
    Path | None,
    typer.Option("--candidates", metavar="FILE", help="Only these answers, one on each line."),
]
Probabilities = Annotated[
    bool | None,
    typer.Option(
        "--probabilities/--no-probabilities", help="[default: if they take a few seconds]"
    ),
]
MinProbability = Annotated[
    float | None, typer.Option(min=0, max=1, metavar="P", help="Leave out less likely links.")
]
MissingShare = Annotated[
    float, typer.Option(metavar="SHARE", help="Of all true facts, how many the graph lacks.")
]


def option(purpose: str, metavar: str = "N") -> Any:
    return typer.Option(help=purpose, metavar=metavar)


@stage("Loading the model")
def loaded_model(source: str | None, device: str | None) -> "motif_model.MotifModel":
    return motif_model.load_model(source, device)


def check_names(graph: Graph, head: str | None, relation: str | None, tail: str | None) -> None:
    """Refuse an unknown name before PyTorch is loaded."""
    if head is not None:
        graph.entity_id(head)
    middle = None if relation is None else graph.relation_id(relation)
    if tail is not None:
        graph.entity_id(tail, middle)


def candidate_names(path: Path | None, graph: Graph) -> list[str] | None:
    if path is None:
        return None
    known, unknown = read_names(path, graph)
    if unknown:
        note(f"Note: the graph lacks {counted(len(unknown), 'candidate')}, such as {unknown[0]!r}.")
    return known
