"""The commands that take models through many data sets, and the one that reports on them."""

import re
import sys
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from motif_bench.cli.options import (
    RESULTS,
    Chart,
    DataSets,
    Format,
    FormatOption,
    MaxSteps,
    Models,
    Results,
    Seeds,
    Shard,
    print_tables,
)
from motif_bench.datasets.catalogue import DataSet, data_sets
from motif_bench.datasets.splits import Splits
from motif_bench.experiments.store import Run, Store
from motif_bench.reporting import claims
from motif_bench.reporting import report as reports
from motif_model.cli.options import Device
from motif_theory import InputError
from motif_theory.cli.common import JsonFlag, Overwrite, check_new_picture, print_json, reads_facts
from motif_theory.errors import counted
from motif_theory.graphs.reading import ReadKeywords
from motif_theory.text import printable

if TYPE_CHECKING:
    from motif_bench.experiments.bench import Bench


@reads_facts
def zero_shot(
    names: DataSets = None,
    models: Models = None,
    results: Results = RESULTS,
    shard: Shard = "1/1",
    device: Device = None,
    form: FormatOption = Format.terminal,
    chart: Chart = None,
    overwrite: Overwrite = False,
    as_json: JsonFlag = False,
    *,
    reading: ReadKeywords,
) -> None:
    """Evaluate pretrained models as they are (Tables 2, 7 and 8)."""
    check_new_picture(chart, overwrite)
    chosen, bench = data_sets(names or (), reading), open_bench(results, device)
    cases = list(product(bench.named_models(models)))
    finish(*sweep(bench.zero_shot, chosen, cases, shard), form, chart, as_json)


@reads_facts
def finetune(
    names: DataSets = None,
    models: Models = None,
    paper_recipe: Annotated[
        bool, typer.Option("--paper-recipe", help="Use Table 16, in place of a model's own recipe.")
    ] = False,
    seeds: Seeds = None,
    max_steps: MaxSteps = None,
    results: Results = RESULTS,
    shard: Shard = "1/1",
    device: Device = None,
    form: FormatOption = Format.terminal,
    chart: Chart = None,
    overwrite: Overwrite = False,
    as_json: JsonFlag = False,
    *,
    reading: ReadKeywords,
) -> None:
    """Fine-tune on each data set by Table 17's schedule, and evaluate (Tables 2, 9 and 10)."""
    check_new_picture(chart, overwrite)
    chosen, bench = data_sets(names or (), reading), open_bench(results, device, max_steps)
    cases = list(product(bench.named_models(models), seeds or [0], [paper_recipe]))
    finish(*sweep(bench.finetune, chosen, cases, shard), form, chart, as_json)


@reads_facts
def end_to_end(
    names: DataSets = None,
    architectures: Annotated[
        list[str] | None,
        typer.Option("--architecture", help="motif, ultra, ingram or weighted. Repeatable."),
    ] = None,
    motifs: Annotated[str | None, typer.Option(metavar="S", help="In place of its own.")] = None,
    seeds: Seeds = None,
    max_steps: MaxSteps = None,
    results: Results = RESULTS,
    shard: Shard = "1/1",
    device: Device = None,
    form: FormatOption = Format.terminal,
    chart: Chart = None,
    overwrite: Overwrite = False,
    as_json: JsonFlag = False,
    *,
    reading: ReadKeywords,
) -> None:
    """Train a new model on each data set, and evaluate (Tables 3, 11 and 12)."""
    check_new_picture(chart, overwrite)
    from motif_model import ModelConfig

    chosen, cases = (
        data_sets(names or (), reading),
        list(product(architectures or ["motif"], [motifs], seeds or [0])),
    )
    for architecture, *_ in cases:  # a mistake is told once, and not for each data set
        ModelConfig.named(architecture, **({"motifs": motifs} if motifs else {}))
    bench = open_bench(results, device, max_steps)
    finish(*sweep(bench.end_to_end, chosen, cases, shard), form, chart, as_json)


def report(
    experiments: Annotated[
        list[str] | None, typer.Argument(metavar="[EXPERIMENT]...", help="[default: all]")
    ] = None,
    results: Results = RESULTS,
    form: FormatOption = Format.terminal,
    chart: Chart = None,
    overwrite: Overwrite = False,
    as_json: JsonFlag = False,
) -> None:
    """Print the tables of all stored runs, after what they say of the paper's claims.

    The chart is that of the first experiment.
    """
    check_new_picture(chart, overwrite)
    wanted = experiments or list(reports.EXPERIMENTS)
    if unknown := set(wanted) - set(reports.EXPERIMENTS):
        raise InputError(f"{min(unknown)!r} is none of {', '.join(reports.EXPERIMENTS)}.")
    found = {name: runs for name in wanted if (runs := Store(results).runs(name))}
    if not found:
        raise InputError(f"{results} holds no results of {', '.join(wanted)}.")
    if chart:
        reports.draw_chart(next(iter(found.values())), chart)
    judged = [] if experiments else claims.judge(found)
    has_claims = any("lead" in row for row in judged)
    if as_json or form == Format.json:
        value: dict[str, Any] = {name: reports.as_json(runs) for name, runs in found.items()}
        print_json(value | ({"claims": judged} if has_claims else {}))
        return
    if form == Format.markdown:
        print("# Results\n\n`motif-bench report --format markdown` made this from stored runs.\n")
    tables = [table for runs in found.values() for table in reports.tables(runs)]
    print_tables([claims.table(judged)] * has_claims + tables, None, form, as_json)


def pack(results: Results = RESULTS) -> None:
    """Move the stored runs into one sorted table for each experiment."""
    for experiment in reports.EXPERIMENTS:
        if count := Store(results).pack(experiment):
            print(printable(f"Packed {counted(count, 'run')} into {results / experiment}.csv"))


def open_bench(results: Path, device: str | None, max_steps: int | None = None) -> "Bench":
    from motif_bench.experiments.bench import Bench
    from motif_model import choose_device

    return Bench(Store(results), choose_device(device), max_steps)


def sweep(
    experiment: Callable[..., Run], chosen: list[DataSet], cases: Sequence[Any], shard: str
) -> tuple[list[Run], list[str]]:
    """Call ``experiment(splits, *case)`` for this shard. Returns the runs, and what failed."""
    match = re.fullmatch(r"([1-9]\d*)/(\d+)", shard)
    if not match or int(match[1]) > int(match[2]):
        raise InputError(f"A shard is I/N with I from 1 to N, such as 2/4, and not {shard!r}.")
    runs, failures, loaded = [], [], lru_cache(1)(lambda place: Splits(chosen[place]))
    for place, case in list(product(range(len(chosen)), cases))[int(match[1]) - 1 :: int(match[2])]:
        try:
            runs.append(experiment(loaded(place), *case))
        except Exception as error:  # out of memory, say: the other data sets may still run
            cause = error if isinstance(error, InputError) else repr(error)
            failures.append(f"{chosen[place].name}: {cause}")
    return runs, list(dict.fromkeys(failures))


def finish(
    runs: list[Run], failures: list[str], form: Format, chart: Path | None, as_json: bool
) -> None:
    """Print what ran. The exit status is 1 if something else did not, and 2 if nothing ran."""
    for failure in failures[not runs :]:
        print(printable(f"Failed: {failure}"), file=sys.stderr)
    if not runs:
        raise InputError(failures[0] if failures else "This shard has no run.")
    print_tables(reports.tables(runs), reports.as_json(runs)["results"], form, as_json)
    if chart:
        reports.draw_chart(runs, chart)
    raise typer.Exit(int(bool(failures)))
