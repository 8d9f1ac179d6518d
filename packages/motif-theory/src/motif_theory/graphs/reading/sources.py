"""Opens a file or an object in whichever format it has."""

import io
import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from motif_theory.errors import InputError, suggestion
from motif_theory.graphs.reading.delimited import delimited_table
from motif_theory.graphs.reading.json_text import json_table, looks_like_json
from motif_theory.graphs.reading.labels import find_roles
from motif_theory.graphs.reading.options import ReadOptions
from motif_theory.graphs.reading.rdf import SYNTAXES, looks_like_turtle, rdf_table
from motif_theory.graphs.reading.records import network_table, object_table
from motif_theory.graphs.reading.table import Table
from motif_theory.text import FilePath, file_label, read_bytes, read_text

# Also a data frame, an Arrow table, a networkx graph, or a triples factory of PyKEEN.
FactSource = FilePath | Iterable[Sequence[Any]]
# A source is opened once, since standard input allows no more, and may be split in several ways.
Opened = Callable[[ReadOptions], Table]

_EXTRAS = {
    "pyarrow": "parquet",
    "pyoxigraph": "rdf",
    "python_calamine": "excel",
    "networkx": "graphml",
}


def open_source(source: FactSource, origin: str = "The facts") -> Opened:
    """``origin`` is what messages call a source that is no file."""
    if not isinstance(source, str | os.PathLike):
        return _fixed(object_table(source, origin))
    try:
        return _open_file(Path(source))
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        if package not in _EXTRAS:
            raise
        raise InputError(
            f"{file_label(source)}: reading this format needs the package {package}. Install it, "
            f"or the extra [{_EXTRAS[package]}]."
        ) from None


def _fixed(table: Table) -> Opened:
    return lambda _: table


def _open_file(path: Path) -> Opened:
    origin, suffix = file_label(path), Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (".parquet", ".pq"):
        return _fixed(_parquet_table(path))
    if suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        return partial(_chosen_sheet, origin, _sheets(path))
    if suffix == ".graphml":
        return _fixed(_graphml_table(origin, read_bytes(path)))
    text = read_text(path)
    if suffix in SYNTAXES or (suffix != ".tsv" and looks_like_turtle(text)):
        return _fixed(rdf_table(origin, text, SYNTAXES.get(suffix, "TURTLE")))
    if suffix in (".json", ".jsonl", ".ndjson") or looks_like_json(text):
        return _fixed(json_table(origin, text))
    start = text[:2000].lstrip().lower()
    if start.startswith(("<?xml", "<graphml", "<!doctype", "<html")):
        if "<graphml" in start:
            return _fixed(_graphml_table(origin, text.encode()))
        kind = "a web page" if "<html" in start else "XML, but no GraphML"
        raise InputError(f"{origin}: this is {kind}. The name of RDF/XML must end in .rdf.")
    return partial(delimited_table, origin, text)


def _parquet_table(path: Path) -> Table:
    from pyarrow import ArrowException, BufferReader, parquet

    try:  # a folder holds a table in parts
        table = parquet.read_table(path if path.is_dir() else BufferReader(read_bytes(path)))
    except (ArrowException, OSError) as error:
        raise InputError(f"{path}: not a Parquet file that can be read: {error}") from None
    return object_table(table, str(path))


def _graphml_table(origin: str, content: bytes) -> Table:
    import networkx

    try:
        network = networkx.read_graphml(io.BytesIO(content))
    except (ParseError, networkx.NetworkXError, KeyError, ValueError) as error:
        raise InputError(f"{origin}: not GraphML that can be read: {error}.") from None
    return network_table(network, origin)


def _sheets(path: Path) -> dict[str, Table]:
    """The sheets of a workbook that are not empty."""
    from python_calamine import CalamineError, CalamineWorkbook

    def text(cell: object) -> str:  # a workbook stores 7 as 7.0
        return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)

    sheets = {}
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(read_bytes(path))) as workbook:
            for name in workbook.sheet_names:
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
                rows = sheet.to_python(skip_empty_area=False)
                cells = ([*map(text, row)] for row in rows)
                sheets[name] = Table.of_rows(f"{path}, sheet {name}", cells)
    except CalamineError as error:
        raise InputError(f"{path}: not a workbook that can be read: {error}.") from None
    return {name: table for name, table in sheets.items() if len(table)}


def _chosen_sheet(origin: str, sheets: dict[str, Table], options: ReadOptions) -> Table:
    """The sheet that the user names, the only one, or the only one with a header of facts."""
    if options.sheet is not None:
        if options.sheet not in sheets:
            nearest = suggestion(options.sheet, sheets)
            raise InputError(f"{origin}: no filled sheet is called {options.sheet!r}.{nearest}")
        return sheets[options.sheet]
    headed = [
        table
        for table in sheets.values()
        if any(find_roles(table.row(row)).ends for row in range(min(len(table), 10)))
    ]
    if len(sheets) > 1 and len(headed) != 1:
        raise InputError(
            f"{origin}: the facts could be on any of the sheets {', '.join(sheets)}. Add --sheet "
            "with its name."
        )
    return next(iter([*headed, *sheets.values()]), Table.of_rows(origin, []))
