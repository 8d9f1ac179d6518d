"""The options that several commands have, and the printing that they choose."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from motif_theory.cli.common import print_json
from motif_theory.output.tables import Table

RESULTS = Path("motif-results")


class Format(StrEnum):
    terminal = "terminal"
    markdown = "markdown"
    latex = "latex"
    csv = "csv"
    json = "json"


DataSets = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[DATASET]...",
        help="Names, folders of splits, or groups: all, inductive, inductive-e, inductive-e-r, "
        "transductive, pretraining, on-disk.",
    ),
]
Models = Annotated[
    list[str] | None, typer.Option("--model", metavar="M", help="Repeat it to compare several.")
]
Seeds = Annotated[
    list[int] | None,
    typer.Option("--seed", min=0, max=2**63 - 1, help="Repeat it for several. [default: 0]"),
]
MaxSteps = Annotated[int | None, typer.Option(min=1, metavar="N", help="Cut each training short.")]
Results = Annotated[Path, typer.Option(metavar="DIR", help="Where runs are stored and resumed.")]
Shard = Annotated[str, typer.Option(metavar="I/N", help="Do every Nth run, from the Ith on.")]
FormatOption = Annotated[Format, typer.Option("--format", help="Of the tables.")]
Chart = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Also draw it: .svg or .png."),
]


def print_tables(tables: list[Table], value: Any, form: Format, as_json: bool) -> None:
    if as_json or form == Format.json:
        print_json(value)
    else:
        print("\n\n".join(getattr(table, form)() for table in tables))
