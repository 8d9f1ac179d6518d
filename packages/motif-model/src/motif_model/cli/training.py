"""The command that trains."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import motif_model
from motif_model.cli.options import MODEL_FORMS, Device, option
from motif_model.progress import is_first_process, progress_bar
from motif_theory import motif_set
from motif_theory.commands import JsonFlag, print_json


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
    motifs: Annotated[str | None, option("The motif set. [default: path3]", "S")] = None,
    init: Annotated[str | None, option(f"Fine-tune 'default', {MODEL_FORMS}.", "M")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in DIR.")] = False,
    steps: Annotated[int | None, option("[default: about ten passes, 200 to 5000]")] = None,
    seed: Annotated[int | None, option("[default: 0]")] = None,
    batch_size: Annotated[int | None, option("Facts a step, in all. [default: 16]")] = None,
    negatives: Annotated[int | None, option("For each fact. [default: 256]")] = None,
    learning_rate: Annotated[float | None, option("Of AdamW. [default: 0.0005]", "X")] = None,
    accumulation: Annotated[int | None, option("Take a batch in N parts, in less memory.")] = None,
    hide: Annotated[
        str | None, option("facts, or pairs to hide all facts between their entities.", "WHAT")
    ] = None,
    validate_every: Annotated[int | None, option("Steps. [default: about half a pass]")] = None,
    architecture: Annotated[str | None, option("motif, ultra, ingram or weighted.", "NAME")] = None,
    width: Annotated[int | None, option("[default: 64]")] = None,
    layers: Annotated[int | None, option("In each encoder. [default: 6]")] = None,
    loss: Annotated[
        str | None, option("adversarial, or softmax over all entities.", "NAME")
    ] = None,
    decay: Annotated[
        bool, typer.Option("--decay", help="Let the learning rate fall to 0.")
    ] = False,
    subgraph_entities: Annotated[
        int | None, option("Train on subgraphs of up to N entities.")
    ] = None,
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
        loss=loss,
        decay=decay or None,
        subgraph_entities=subgraph_entities,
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
