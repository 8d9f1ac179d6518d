"""The command that times the model."""

from collections.abc import Collection
from importlib.util import find_spec
from itertools import product
from typing import Annotated, Any

import typer

from motif_bench.cli.options import DataSets, Format, FormatOption, print_tables
from motif_bench.datasets.catalogue import data_sets
from motif_bench.datasets.downloads import fetch_missing
from motif_bench.experiments.store import environment
from motif_bench.synthetic.shapes import SHAPES
from motif_bench.timing.scaling import COMMANDS, time_scaling
from motif_model.cli.options import Device, Model, loaded_model
from motif_theory import InputError
from motif_theory.cli.common import JsonFlag, reads_facts
from motif_theory.graphs.reading import ReadKeywords
from motif_theory.output.progress import stage
from motif_theory.output.tables import Number, Table

_WORKS = "lift", "prediction", "evaluation", "inference-batch", "training-step", "table-4"
_WITH_BASELINE = "inference-batch", "training-step"


@reads_facts
def speed(
    names: DataSets = None,
    works: Annotated[
        list[str] | None, typer.Option("--work", help=f"Only these of {', '.join(_WORKS)}.")
    ] = None,
    shapes: Annotated[
        list[str] | None,
        typer.Option("--shape", help=f"Time commands on one of {', '.join(SHAPES)}, or on all."),
    ] = None,
    commands: Annotated[
        list[str] | None, typer.Option("--command", help=f"Only these of {', '.join(COMMANDS)}.")
    ] = None,
    scale: Annotated[float, typer.Option(min=0, metavar="X", help="Of the shapes' sizes.")] = 1.0,
    model: Model = None,
    batch_size: Annotated[int, typer.Option(min=1, metavar="N")] = 16,
    device: Device = None,
    form: FormatOption = Format.terminal,
    as_json: JsonFlag = False,
    *,
    reading: ReadKeywords,
) -> None:
    """Time each kind of work, beside ULTRA in plain PyG, and print Table 4 for the last data set.

    The data sets default to WN-v1, FB-v1, WN18RR and FB15k237. With --shape, whole commands are
    timed instead, at two sizes, and the exit status is 1 if one grows faster than the facts.
    """
    if shapes or commands:
        shapes = [*SHAPES] if shapes in (None, ["all"]) else shapes
        return _scaling(shapes or [], commands or [*COMMANDS], model, device, scale, form, as_json)
    chosen, works = (
        data_sets(names or ["WN-v1", "FB-v1", "WN18RR", "FB15k237"], reading),
        works or [*_WORKS],
    )
    _check_names(works, _WORKS)
    for data_set in chosen:
        fetch_missing(data_set)
    from motif_bench.timing.speed import TABLE_4, Workload, measure, table_4_row
    from motif_model import load_model

    place, timings, table_4 = load_model(model, device).device, [], []
    wanted = [(data_set, work) for data_set in chosen for work in works if work != "table-4"]
    with stage("Timing") as progress:
        for done, (data_set, work) in enumerate(wanted):
            progress(done, len(wanted), f"{data_set.name}, {work}")
            workload, method = Workload(data_set, model, place, batch_size), work.replace("-", "_")
            compared = work in _WITH_BASELINE and find_spec("torch_geometric")
            baseline = measure(workload, f"baseline_{method}")["seconds"] if compared else None
            ours = measure(workload, method)
            timings.append(
                {"dataset": data_set.name, "work": work, **ours, "pyg_seconds": baseline}
            )
        for done, (architecture, motifs) in enumerate(TABLE_4 if "table-4" in works else ()):
            progress(done, len(TABLE_4), f"Table 4, {motifs}")
            table_4.append(table_4_row(chosen[-1], architecture, motifs, place, batch_size))
    about = environment(place)
    note = f"{about['hardware']}. Batches of {batch_size}."
    tables = [_timings(timings, note), _table_4(table_4, list(TABLE_4.values()), note)]
    value = {"timings": timings, "table_4": table_4, "batch_size": batch_size, "environment": about}
    return print_tables([table for table in tables if table.rows], value, form, as_json)


def _check_names(names: list[str], known: Collection[str]) -> None:
    if unknown := set(names) - set(known):
        raise InputError(f"{min(unknown)!r} is none of {', '.join(known)}.")


def _scaling(
    shapes: list[str],
    commands: list[str],
    model: str | None,
    device: str | None,
    scale: float,
    form: Format,
    as_json: bool,
) -> None:
    _check_names(shapes, SHAPES)
    _check_names(commands, COMMANDS)
    place, rows, wanted = loaded_model(model, device).device, [], list(product(shapes, commands))
    with stage("Timing") as progress:
        for done, (shape, command) in enumerate(wanted):
            progress(done, len(wanted), f"{shape}, {command}")
            rows.append(time_scaling(shape, command, model or "default", str(place), scale))
    lines = [
        [
            *(row[key] for key in ("shape", "command")),
            _number(row["facts"][1]),
            *(_number(seconds) or "unfinished" for seconds in row["seconds"]),
            _number(row["peak_bytes"], 1e9),
            "beyond linear" * row["beyond_linear"],
        ]
        for row in rows
    ]
    header = ["shape", "command", "facts", "seconds for a tenth", "seconds", "peak GB", "growth"]
    table = Table(header, lines, "Scaling", [f"{environment(place)['hardware']}."])
    print_tables([table], rows, form, as_json)
    raise typer.Exit(int(any(row["beyond_linear"] for row in rows)))


def _number(value: float | None, unit: float = 1) -> str:
    if value is None:
        return ""
    return Number(f"{value:,}" if isinstance(value, int) and unit == 1 else f"{value / unit:.3g}")


def _timings(rows: list[dict[str, Any]], note: str) -> Table:
    lines = [
        [
            row["dataset"],
            row["work"],
            _number(row["seconds"]),
            _number(row["peak_bytes"], 1e9),
            _number(row["pyg_seconds"]),
            _number(row["pyg_seconds"], row["seconds"]),
        ]
        for row in rows
    ]
    header = ["data set", "work", "seconds", "peak GB", "ULTRA in PyG, seconds", "ratio"]
    return Table(header, lines, "Speed", [note])


def _table_4(rows: list[dict[str, Any]], published: list[tuple[float, ...]], note: str) -> Table:
    keys = "parameters", "hyperedges", "training_seconds", "inference_seconds", "training_bytes"
    titles = "parameters", "hyperedges", "training s", "inference s", "GB"
    lines = [
        [row["architecture"], row["motifs"]]
        + [
            cell
            for key, theirs in zip(keys, paper, strict=True)
            for cell in (_number(row[key], 1e9 if "bytes" in key else 1), Number(f"{theirs:,}"))
        ]
        for row, paper in zip(rows, published, strict=False)
    ]
    header = ["model", "motifs", *(cell for title in titles for cell in (title, "paper"))]
    notes = [note, "The paper's figures are for FB15k237 on an H100, probably with batches of 64."]
    return Table(header, lines, f"Cost on {rows[0]['dataset']} (Table 4)" if rows else "", notes)
