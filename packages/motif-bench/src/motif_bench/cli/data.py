"""The commands that describe and generate data sets."""

from pathlib import Path
from typing import Annotated

import typer

from motif_bench.cli.options import DataSets, Format, FormatOption, print_tables
from motif_bench.datasets.catalogue import DataSet, data_folder, data_sets
from motif_bench.datasets.splits import COUNT_NAMES, Splits
from motif_bench.reporting.summary import Row, grouped
from motif_bench.synthetic.large_graphs import GENERATORS, write_large_graph
from motif_theory import InputError
from motif_theory.cli.common import JsonFlag, reads_facts
from motif_theory.graphs.reading import ReadKeywords
from motif_theory.output.tables import Number, Table

_TITLES = {
    "inductive-e-r": "New entities and relations (Table 13)",
    "inductive-e": "New entities (Table 14)",
    "transductive": "Transductive (Table 15)",
    "own": "Own data sets",
}


@reads_facts
def datasets(
    names: DataSets = None,
    form: FormatOption = Format.terminal,
    as_json: JsonFlag = False,
    *,
    reading: ReadKeywords,
) -> None:
    """Count the data sets, beside Tables 13 to 15. Sets that you name are downloaded."""
    rows = [
        _row(data_set, bool(names) or data_set.on_disk)
        for data_set in data_sets(names or (), reading)
    ]
    by_table = grouped(rows, lambda row: row["group"].replace("pretraining", "transductive"))
    notes = [f"A set that is not on disk has the paper's counts. The folder is {data_folder()}."]
    tables = [
        Table(
            ["data set", *COUNT_NAMES[group].split(", "), "the paper's counts"],
            list(map(_line, by_table[group])),
            title,
            notes * any(row["counts"] is None for row in by_table[group]),
        )
        for group, title in _TITLES.items()
        if group in by_table
    ]
    print_tables(tables, rows, form, as_json)


def generate(
    name: Annotated[str, typer.Argument(metavar="NAME", help=f"{' or '.join(GENERATORS)}.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for it.")],
) -> None:
    """Write a large random data set, to time the model on."""
    if name not in GENERATORS:
        raise InputError(f"{name!r} is none of {', '.join(GENERATORS)}.")
    if out.exists():
        raise InputError(f"{out} exists already. Choose another folder.")
    write_large_graph(name, out)


def _row(data_set: DataSet, count: bool) -> Row:
    names = COUNT_NAMES[data_set.group].split(", ")
    return {
        "dataset": data_set.name,
        "group": data_set.group,
        "licence": data_set.licence,
        "counts": Splits(data_set).counts() if count else None,
        "paper_counts": dict(zip(names, data_set.counts, strict=True)) if data_set.counts else None,
    }


def _line(row: Row) -> list[str]:
    ours, theirs = row["counts"], row["paper_counts"]
    if ours and theirs:
        verdict = ", ".join(f"{k} {n:,}" for k, n in theirs.items() if ours[k] != n) or "the same"
    else:
        verdict = "" if ours else "not on disk"
    return [row["dataset"], *(Number(f"{n:,}") for n in (ours or theirs).values()), verdict]
