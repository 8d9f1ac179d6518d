"""Facts that come as rows or columns already: lists, data frames, Parquet and PyKEEN."""

from collections.abc import Iterable, Iterator, Sized
from numbers import Integral
from pathlib import Path
from typing import Any

from motif_theory.errors import InputError, counted
from motif_theory.reading.headers import (
    header_columns,
    is_surely_a_header,
    role,
)
from motif_theory.text import nearest_file


def parquet_cells(path: Path) -> Iterator[list[str]]:
    from pyarrow import ArrowException, parquet

    if not path.exists():
        raise InputError(f"{path}: no such file.{nearest_file(path)}")
    try:
        table = parquet.read_table(path)
    except (ArrowException, OSError) as error:
        raise InputError(f"{path}: not a Parquet file that can be read: {error}") from None
    yield object_cells(table, str(path))


def object_cells(source: Any, origin: str = "The facts") -> list[str]:
    if hasattr(source, "mapped_triples"):  # PyKEEN, with names or with ids alone
        source = source.triples if hasattr(source, "entity_to_id") else source.mapped_triples
    if hasattr(source, "columns"):
        source = _frame_rows(source, origin)
    elif hasattr(source, "tolist"):
        source = source.tolist()
    if not isinstance(source, Iterable):
        raise InputError(
            f"Facts cannot be read from an object of the type {type(source).__name__}."
        )
    cells: list[str] = []
    header: list[str] = []
    for number, row in enumerate(source, 1):
        if isinstance(row, dict):
            row = [row[key] for key in _chosen(list(row), origin)]
        if isinstance(row, str) or not isinstance(row, Sized):
            raise InputError(
                f"{origin}, row {number}: {row!r} is not a head, a relation and a tail."
            )
        names = [cell.strip() if type(cell) is str else _name(cell, origin, number) for cell in row]  # type: ignore[attr-defined]
        if len(names) != 3 or "" in names:
            if any(names):
                raise InputError(f"{origin}, row {number}: {_fault(names)}")
        elif not cells and is_surely_a_header(names):
            header = names
        elif names != header:
            cells += names
    if header:
        cells[0::3], cells[1::3], cells[2::3] = [cells[c::3] for c in header_columns(header) or ()]
    return cells


def _frame_rows(frame: Any, origin: str) -> Iterable[tuple[Any, ...]]:
    labels = list(getattr(frame, "column_names", frame.columns))
    chosen = _chosen(
        [label for label in labels if not str(label).startswith("__index_level_")], origin
    )
    columns = [_values(frame[label]) for label in chosen]
    if isinstance(chosen[1], str) and role(chosen[1]) != 1 and chosen[1] in columns[1]:
        raise InputError(
            f"{origin}: the column {chosen[1]!r} is named after one of its values, so the first "
            "fact seems to have been read as a header."
        )
    return zip(*columns, strict=True)


def _values(column: Any) -> list[Any]:
    return list(column.to_pylist() if hasattr(column, "to_pylist") else column.to_list())


def _chosen(labels: list[Any], origin: str) -> list[Any]:
    """The labels of the head, the relation and the tail."""
    texts = list(map(str, labels))
    roles = list(map(role, texts))
    if len(set(labels)) == len(labels):
        if all(roles.count(wanted) == 1 for wanted in range(3)):
            return [labels[roles.index(wanted)] for wanted in range(3)]
        misplaced = any(found not in (None, i) for i, found in enumerate(roles))
        if len(labels) == 3 and not misplaced:
            return labels
    raise InputError(
        f"{origin}: the columns {', '.join(texts)} do not say which is the head, the relation and "
        "the tail. Give one of each those names."
    )


def _name(cell: Any, origin: str, number: int) -> str:
    if isinstance(cell, str | Integral):
        return str(cell).strip()
    if cell is None or str(cell) in ("nan", "<NA>"):
        return ""
    raise InputError(
        f"{origin}, row {number}: names must be text or integers, and {cell!r} is not."
    )


def _fault(names: list[str]) -> str:
    if len(names) != 3:
        return f"found {counted(len(names), 'cell')}, but a fact is a head, a relation and a tail."
    return (
        f"cell {names.index('') + 1} is empty. pandas keeps names such as NA and 007 only with "
        "dtype=str and keep_default_na=False."
    )
