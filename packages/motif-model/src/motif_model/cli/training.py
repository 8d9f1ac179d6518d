"""The command that trains."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import motif_model
from motif_model.cli.options import MODEL_FORMS, Device, Filters, option
from motif_theory import motif_set
from motif_theory.cli.common import JsonFlag, given, print_json, reads_facts
from motif_theory.errors import counted
from motif_theory.graphs.reading import ReadKeywords
from motif_theory.output.progress import clear_line, is_first_process, stage
from motif_theory.output.tables import Number, Table
from motif_theory.text import printable

if TYPE_CHECKING:
    from motif_model.training.splits import SplitSizes
    from motif_model.training.summary import Gain

_MOST_RELATIONS = 10


@reads_facts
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
    filter_files: Filters = None,
    motifs: Annotated[str | None, option("The motif set. [default: path3]", "S")] = None,
    init: Annotated[str | None, option(f"Fine-tune 'default', {MODEL_FORMS}.", "M")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in DIR.")] = False,
    steps: Annotated[int | None, option("[default: about ten passes, 200 to 5000]")] = None,
    minutes: Annotated[float | None, option("In place of --steps: the time in all.", "M")] = None,
    relations: Annotated[
        list[str] | None,
        typer.Option("--relation", metavar="R", help="Train for this relation. Repeatable."),
    ] = None,
    seed: Annotated[int | None, option("[default: 0]")] = None,
    batch_size: Annotated[int | None, option("Facts a step, in all. [default: 16]")] = None,
    negatives: Annotated[int | None, option("For the adversarial loss. [default: 256]")] = None,
    learning_rate: Annotated[float | None, option("[default: the recipe's]", "X")] = None,
    accumulation: Annotated[int | None, option("Take a batch in N parts, in less memory.")] = None,
    hide: Annotated[
        str | None, option("facts, or pairs to hide all facts between their entities.", "WHAT")
    ] = None,
    validate_every: Annotated[int | None, option("Steps. [default: about half a pass]")] = None,
    architecture: Annotated[str | None, option("motif, ultra, ingram or weighted.", "NAME")] = None,
    relation_encoder: Annotated[str | None, option("In place of its own.", "NAME")] = None,
    message: Annotated[str | None, option("multiply, add, rotate or attend.", "NAME")] = None,
    aggregation: Annotated[str | None, option("sum or mean.", "NAME")] = None,
    width: Annotated[int | None, option("[default: 64]")] = None,
    layers: Annotated[int | None, option("In each encoder. [default: 6]")] = None,
    loss: Annotated[
        str | None, option("softmax, or adversarial with the paper's recipe.", "NAME")
    ] = None,
    decay: Annotated[
        bool | None, typer.Option("--decay/--no-decay", help="Let the learning rate fall to 0.")
    ] = None,
    subgraph_entities: Annotated[
        int | None, option("Train on subgraphs of up to N entities.")
    ] = None,
    whole_graphs: Annotated[
        bool, typer.Option("--whole-graphs", help="Take no subgraphs of a large graph.")
    ] = False,
    device: Device = None,
    as_json: JsonFlag = False,
    *,
    reading: ReadKeywords,
) -> None:
    """Train on one graph or several, and keep the model with the best validation MRR.

    Unless --valid gives them, a tenth of each graph's facts, up to 1,000, are held out to validate.
    """
    choices = given(
        architecture=architecture,
        motifs=None if motifs is None else motif_set(motifs),
        relation_encoder=relation_encoder,
        message=message,
        aggregation=aggregation,
        width=width,
        relation_layers=layers,
        entity_layers=layers,
        steps=steps,
        minutes=minutes,
        relations=relations,
        seed=seed,
        batch_size=batch_size,
        negatives=negatives,
        learning_rate=learning_rate,
        accumulation=accumulation,
        hide=hide,
        validate_every=validate_every,
        loss=loss,
        decay=decay,
        whole_shares=[1] * len(graph_files) if whole_graphs else None,
        subgraph_entities=subgraph_entities,
    )
    try:
        with stage("Training") as progress:
            result = motif_model.train(
                graph_files,
                out,
                validation=validation_files,
                validation_graphs=validation_graph_files,
                filters=filter_files or (),
                reading=reading,
                on_split=None if as_json else _print_sizes,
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
        splits = [sizes._asdict() for sizes in result.splits]
        kept = {"kept_starting_model": result.best_step == 0}
        more = {"planned_steps": result.planned_steps, "gains": [g._asdict() for g in result.gains]}
        print_json({"model": str(out), **summary, **kept, "splits": splits, **more})
        return
    _print_gains(result.gains, several=len(graph_files) > 1)
    if result.steps < result.planned_steps:
        print(f"The time ran out before step {result.planned_steps:,}. --resume goes on to there.")
    if result.best_step == 0:
        print(
            f"Kept the starting model, unchanged, in {out}: {counted(result.steps, 'step')} of "
            f"training did not beat its validation MRR of {result.mrr:.4f}."
        )
    else:
        print(
            f"Kept step {result.best_step:,} of {result.steps:,}, with validation MRR "
            f"{result.mrr:.4f}, in {out}"
        )


def _print_gains(gains: "tuple[Gain, ...]", several: bool) -> None:
    """Several graphs get a row each, and one graph also a row for each of its largest relations."""
    totals = [gain for gain in gains if gain.relation is None]
    listed = totals if several or len(gains) == 2 else gains[: 1 + _MOST_RELATIONS]
    columns = ["before"] * any(g.before is not None for g in gains) + ["after", "popularity"]
    rows = [
        [
            gain.graph if several else gain.relation or "all relations",
            Number(f"{gain.facts:,}"),
            *(Number(f"{getattr(gain, column):.3f}") for column in columns),
        ]
        for gain in listed
    ]
    unlisted = 0 if several else len(gains) - 1 - _MOST_RELATIONS
    notes = [f"--json also has the {counted(unlisted, 'smaller relation')}."] * (unlisted > 0)
    if rows:
        print(Table(["validation MRR", "facts", *columns], rows, notes=notes).terminal())


def _print_sizes(splits: "tuple[SplitSizes, ...]") -> None:
    clear_line()
    for name, training, validation, in_reverse in splits:
        seen = f", of which the graph holds {in_reverse:,} in reverse" * bool(in_reverse)
        line = f"{name}: {counted(training, 'fact')} to train on, {validation:,} to validate{seen}."
        print(printable(line), flush=True)
