"""The ``motif-model`` command. It imports PyTorch only once the arguments have been checked."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import motif_model
from motif_model.progress import is_first_process, progress_bar
from motif_theory import InputError, motif_set, read_graph, read_triples
from motif_theory.commands import CommandLine, JsonFlag, print_json, print_table

app = CommandLine("Predict missing links in any knowledge graph.")

_MODEL_FORMS = "a model folder, a Hugging Face id, or a .pth file of MOTIF's or ULTRA's authors"
GraphFile = Annotated[Path, typer.Argument(metavar="GRAPH", help="A file of facts.")]
Model = Annotated[str | None, typer.Option(metavar="M", help=f"The model: {_MODEL_FORMS}.")]
Device = Annotated[str | None, typer.Option(help="cpu, cuda, ... By default, the GPU if any.")]


def _option(purpose: str, metavar: str = "N") -> Any:
    return typer.Option(help=purpose, metavar=metavar)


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
            network,
            graph,
            targets,
            filters=filters,
            tails_only=tails_only,
            progress=progress,
            sharded=True,
        )
    if not is_first_process():
        return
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


@app.command()
def train(
    graph_files: Annotated[
        list[Path], typer.Argument(metavar="GRAPH...", help="Files of facts, one for each graph.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the model and the run.")],
    validation_files: Annotated[
        list[Path] | None,
        typer.Option("--valid", metavar="FILE", help="Validation facts, once for each graph."),
    ] = None,
    validation_graph_files: Annotated[
        list[Path] | None,
        typer.Option("--valid-graph", metavar="FILE", help="Predict those on this other graph."),
    ] = None,
    motifs: Annotated[str | None, _option("The motif set. [default: path3]", "S")] = None,
    init: Annotated[str | None, _option(f"Fine-tune {_MODEL_FORMS}.", "M")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in DIR.")] = False,
    steps: Annotated[int | None, _option("[default: about ten passes, 200 to 5000]")] = None,
    seed: Annotated[int | None, _option("[default: 0]")] = None,
    batch_size: Annotated[int | None, _option("Facts a step, in all. [default: 16]")] = None,
    negatives: Annotated[int | None, _option("For each fact. [default: 256]")] = None,
    learning_rate: Annotated[float | None, _option("Of AdamW. [default: 0.0005]", "X")] = None,
    accumulation: Annotated[int | None, _option("Take a batch in N parts, in less memory.")] = None,
    hide: Annotated[
        str | None, _option("facts, or pairs to hide all facts between their entities.", "WHAT")
    ] = None,
    validate_every: Annotated[int | None, _option("Steps. [default: about half a pass]")] = None,
    architecture: Annotated[str | None, _option("motif, ultra or ingram.", "NAME")] = None,
    width: Annotated[int | None, _option("[default: 64]")] = None,
    layers: Annotated[int | None, _option("In each encoder. [default: 6]")] = None,
    device: Device = None,
    as_json: JsonFlag = False,
) -> None:
    """Train on one graph or several, and keep the model with the best validation MRR.

    Unless --valid gives them, a tenth of each graph's facts, up to 1,000, are held out to validate.
    """
    choices = _given(
        architecture=architecture,
        motifs=None if motifs is None else motif_set(motifs),
        width=width,
        relation_layers=layers,
        entity_layers=layers,
        steps=steps,
        seed=seed,
        batch_size=batch_size,
        negatives=negatives,
        learning_rate=learning_rate,
        accumulation=accumulation,
        hide=hide,
        validate_every=validate_every,
    )
    try:
        with progress_bar("Training") as progress:
            result = motif_model.train(
                graph_files,
                out,
                validation=validation_files,
                validation_graphs=validation_graph_files,
                init=init,
                resume=resume,
                device=device,
                progress=progress,
                **choices,
            )
    except KeyboardInterrupt:
        print(
            "Stopped. The same command with --resume goes on from the last checkpoint.",
            file=sys.stderr,
        )
        raise typer.Exit(130) from None
    if not is_first_process():
        return
    if as_json:
        summary = {"steps": result.steps, "best_step": result.best_step, "mrr": result.mrr}
        print_json({"model": str(out), **summary})
    else:
        print(
            f"Kept step {result.best_step:,} of {result.steps:,}, with validation MRR "
            f"{result.mrr:.4f}, in {out}"
        )


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _load(model: str | None, device: str | None) -> "motif_model.MotifModel":
    if model is None:
        raise InputError(f"Give --model: {_MODEL_FORMS}.")
    return motif_model.load_model(model, device)
