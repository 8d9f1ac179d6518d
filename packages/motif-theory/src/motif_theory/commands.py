"""What the command lines of all three packages share."""

import io
import json
import re
import sys
from typing import Annotated, Any

import typer

from motif_theory.errors import InputError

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
            print(f"Error: {error}", file=sys.stderr)
            raise SystemExit(2) from None


def print_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False))


def print_table(header: list[str], rows: list[list[str]]) -> None:
    """Print aligned columns. Control characters in users' text are shown, never obeyed."""
    from rich.cells import cell_len, set_cell_size

    table = [
        [re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda c: repr(c[0])[1:-1], cell) for cell in row]
        for row in (header, *rows)
    ]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    for row in table:
        print("  ".join(map(set_cell_size, row, widths)).rstrip())
