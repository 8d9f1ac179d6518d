"""What the command lines of all three packages share."""

import io
import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from motif_theory.errors import InputError
from motif_theory.tables import Table
from motif_theory.text import printable

GraphFile = Annotated[Path, typer.Argument(metavar="GRAPH", help="A file of facts.")]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON and nothing else.")]


class CommandLine(typer.Typer):
    """A group of commands that answers bad input with one message and the exit status 2."""

    def __init__(self, purpose: str) -> None:
        super().__init__(
            help=purpose,
            add_completion=False,
            no_args_is_help=True,
            rich_markup_mode=None,
            pretty_exceptions_enable=False,
            context_settings={"help_option_names": ["-h", "--help"]},
        )
        self.callback()(lambda: None)  # or a lone command would lose its name

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().__call__(*args, **kwargs)
        except InputError as error:
            print(printable(f"Error: {error}"), file=sys.stderr)
            raise SystemExit(2) from None


def print_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False))


def print_table(header: list[str], rows: list[list[str]]) -> None:
    print(Table(header, rows).terminal())


def show(value: Any, lines: Iterable[str], as_json: bool) -> None:
    """Print a result as JSON or as lines of text."""
    if as_json:
        print_json(value)
    else:
        print("\n".join(map(printable, lines)))
