"""The ``motif-model`` command. It imports PyTorch only once the arguments have been checked."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import motif_model
from motif_model.progress import progress_bar
from motif_theory import InputError, read_graph, read_triples
from motif_theory.commands import CommandLine, JsonFlag, print_json, print_table

app = CommandLine("Predict missing links in any knowledge graph.")

_MODEL_FORMS = "a model folder, a Hugging Face id, or a .pth file of MOTIF's or ULTRA's authors"
GraphFile = Annotated[Path, typer.Argument(metavar="GRAPH", help="A file of facts.")]
Model = Annotated[str | None, typer.Option(metavar="M", help=f"The model: {_MODEL_FORMS}.")]
Device = Annotated[str | None, typer.Option(help="cpu, cuda, ... By default, the GPU if any.")]


@app.command()
def predict(
    graph_file: GraphFile,
    relation: Annotated[str, typer.Option(help="The relation of the query.")],
    head: Annotated[str | None, typer.Option(help="Ask for the tails of this entity.")] = None,
    tail: Annotated[str | None, typer.Option(help="Ask for the heads of this entity.")] = None,
    top: Annotated[int, typer.Option(min=1, metavar="K", help="How many answers.")] = 10,
    keep_known: Annotated[
        bool, typer.Option("--keep-known", help="Also list facts that the graph has.")
    ] = False,
    model: Model = None,
    device: Device = None,
    as_json: JsonFlag = False,
) -> None:
    """List the most likely answers to one query, with their logits."""
    if (head is None) == (tail is None):
        raise InputError(
            "Give --head to ask for tails, or --tail to ask for heads: one of the two."
        )
    graph = read_graph(graph_file)
    graph.entity_id(head or tail or "")
    graph.relation_id(relation)
    answers = motif_model.predict(
        _load(model, device),
        graph,
        relation=relation,
        head=head,
        tail=tail,
        top=top,
        keep_known=keep_known,
    )
    if as_json:
        print_json([answer._asdict() for answer in answers])
    else:
        rows = [[*answer[:3], f"{answer.score:7.3f}"] for answer in answers]
        print_table(["head", "relation", "tail", "  score"], rows)


@app.command()
def evaluate(
    graph_file: GraphFile,
    target_files: Annotated[
        list[Path], typer.Argument(metavar="TARGETS...", help="Files of facts to predict.")
    ],
    filter_files: Annotated[
        list[Path] | None,
        typer.Option("--filter", metavar="FILE", help="More true facts, not to count as rivals."),
    ] = None,
    tails_only: Annotated[bool, typer.Option("--tails-only", help="Do not rank heads.")] = False,
    model: Model = None,
    device: Device = None,
    as_json: JsonFlag = False,
) -> None:
    """Rank the head and tail of each target among all entities, and print filtered metrics."""
    graph = read_graph(graph_file)
    targets = [triple for path in target_files for triple in read_triples(path)]
    filters = [read_graph(path) for path in filter_files or []]
    network = _load(model, device)
    with progress_bar("Ranking") as progress:
        result = motif_model.evaluate(
            network, graph, targets, filters=filters, tails_only=tails_only, progress=progress
        )
    for count, fault in (
        (result.targets_in_graph, "are facts of the graph, so the model can see them"),
        (result.targets_with_unknown_names, "have a name that the graph lacks"),
    ):
        if count:
            print(f"Note: {count:,} of {len(targets):,} targets {fault}.", file=sys.stderr)
    if as_json:
        print_json(result.to_dict())
        return
    rows = [
        [ties, *(f"{value:.{1 if name == 'mr' else 4}f}" for name, value in metrics.items())]
        for ties in ("pessimistic", "realistic", "optimistic")
        for metrics in [result.metrics(ties)]
    ]
    print_table(["ties", "MRR", "Hits@1", "Hits@3", "Hits@10", "MR"], rows)
    print(f"{len(result.ranks.pessimistic):,} queries in {result.seconds:.2f} s")


def _load(model: str | None, device: str | None) -> "motif_model.MotifModel":
    if model is None:
        raise InputError(f"Give --model: {_MODEL_FORMS}.")
    return motif_model.load_model(model, device)
