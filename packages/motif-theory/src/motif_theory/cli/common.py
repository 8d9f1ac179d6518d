"""What the command lines of all three packages share."""

import functools
import importlib
import inspect
import io
import json
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from motif_theory.cli.interrupts import prompt_interrupts
from motif_theory.errors import InputError
from motif_theory.output.drawing import picture_kind
from motif_theory.output.progress import shown_in_a_terminal
from motif_theory.output.tables import Table
from motif_theory.text import nearest_file, printable

GraphFile = Annotated[
    Path, typer.Argument(metavar="GRAPH", help="A file of facts, or - for standard input.")
]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON and nothing else.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace files that are there.")]

_READING_OPTIONS = {
    "columns": Annotated[
        str | None,
        typer.Option(metavar="H,R,T", help="The columns of the facts, by name or from 1."),
    ],
    "header": Annotated[bool | None, typer.Option(help="Whether the first row names the columns.")],
    "separator": Annotated[
        str | None, typer.Option(metavar="SIGN", help="Between cells, such as ; or tab or space.")
    ],
    "quotes": Annotated[
        bool | None, typer.Option(help="Whether double quotes wrap names, as in CSV.")
    ],
    "sheet": Annotated[str | None, typer.Option(metavar="NAME", help="Of a workbook.")],
    "nodes": Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of ids with labels and types.")
    ],
    "node_columns": Annotated[
        str | None, typer.Option(metavar="ID,LABEL,TYPE", help="Its columns, by name or from 1.")
    ],
}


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
        self.callback()(_import_parts)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        for stream in sys.stdout, sys.stderr:
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        try:
            with prompt_interrupts(), shown_in_a_terminal():
                return super().__call__(*args, **kwargs)
        except InputError as error:
            print(printable(f"Error: {error}"), file=sys.stderr)
            raise SystemExit(2) from None


def _import_parts(
    modules: Annotated[
        list[str] | None,
        typer.Option("--import", metavar="FILE", help="Python that defines parts of your own."),
    ] = None,
) -> None:
    for module in modules or ():
        path = Path(module)
        if path.suffix == ".py" and not path.is_file():
            raise InputError(f"{path}: no such file.{nearest_file(path)}")
        if path.suffix == ".py":
            sys.path.insert(0, str(path.resolve().parent))
        try:
            importlib.import_module(path.stem if path.suffix == ".py" else module)
        except ModuleNotFoundError as error:
            raise InputError(f"{module} cannot be imported: {error}.") from None


def reads_facts(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of ``read_graph``. It gets them as its keyword ``reading``."""

    @functools.wraps(command)
    def wrapped(**arguments: Any) -> None:
        reading = {name: arguments.pop(name) for name in _READING_OPTIONS}
        command(**arguments, reading=given(**reading))

    own = [p for p in inspect.signature(command).parameters.values() if p.name != "reading"]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in _READING_OPTIONS.items()
    ]
    wrapped.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
    wrapped.__annotations__ = {p.name: p.annotation for p in own + added}
    return wrapped


def given(**options: Any) -> Any:
    """The options that are not None."""
    return {name: value for name, value in options.items() if value is not None}


def check_new_file(path: Path, overwrite: bool) -> None:
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists already. Choose another name, or add --overwrite.")


def check_new_picture(path: Path | None, overwrite: bool) -> None:
    if path:
        picture_kind(path)
        check_new_file(path, overwrite)


def note(text: str) -> None:
    """Tell the user something beside the result."""
    print(printable(text), file=sys.stderr)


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
