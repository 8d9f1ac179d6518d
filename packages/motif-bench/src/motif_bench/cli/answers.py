"""The command that measures what users get from a model."""

from enum import StrEnum
from itertools import product
from statistics import fmean
from typing import Annotated, Any

import typer

from motif_bench.cli.options import Format, FormatOption, Seeds, print_tables
from motif_bench.datasets.catalogue import data_sets
from motif_bench.datasets.splits import Splits
from motif_model.cli.options import Device, Model, loaded_model
from motif_theory.cli.common import JsonFlag, reads_facts
from motif_theory.graphs.reading import ReadKeywords
from motif_theory.output.progress import stage
from motif_theory.output.tables import Number, Table


class Measure(StrEnum):
    probabilities = "probabilities"
    audit = "audit"
    tuning = "tuning"
    negatives = "negatives"
    edits = "edits"


@reads_facts
def answers(
    measure: Measure,
    names: Annotated[list[str], typer.Argument(metavar="DATASET...", help="Names or folders.")],
    model: Model = None,
    seeds: Seeds = None,
    minutes: Annotated[float, typer.Option(metavar="M", help="For each fine-tuning.")] = 2.0,
    device: Device = None,
    form: FormatOption = Format.terminal,
    as_json: JsonFlag = False,
    *,
    reading: ReadKeywords,
) -> None:
    """Measure probabilities, audits, fine-tuning, hard negatives, or the time of an edit."""
    cases = list(product(map(Splits, data_sets(names, reading)), seeds or [0]))
    network, runs = loaded_model(model, device), list[dict[str, Any]]()
    from motif_bench.experiments.answers import Trial

    with stage("Measuring") as progress:
        for splits, seed in cases:
            progress(len(runs), len(cases), splits.data_set.name)
            figures = getattr(Trial(splits, network, seed, minutes), measure)()
            runs.append({"dataset": splits.data_set.name, "seed": seed, **figures})
    groups = {run["dataset"]: [r for r in runs if r["dataset"] == run["dataset"]] for run in runs}
    rows = [
        [name, *(Number(f"{fmean(run[key] for run in own):.3f}") for key in figures)]
        for name, own in [*groups.items(), *[("mean", runs)] * (len(groups) > 1)]
    ]
    notes = [f"Seeds: {', '.join(map(str, seeds or [0]))}."]
    print_tables(
        [Table(["data set", *figures], rows, measure.capitalize(), notes)], runs, form, as_json
    )
