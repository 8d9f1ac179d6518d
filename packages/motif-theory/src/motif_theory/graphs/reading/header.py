"""Which row of a table is its header, if any is."""

import re

import numpy as np

from motif_theory.errors import InputError, suggestion
from motif_theory.graphs.graph import Graph
from motif_theory.graphs.reading.labels import (
    LOOSE,
    USUAL,
    end_of,
    find_roles,
    has_column_word,
    words_of,
)
from motif_theory.graphs.reading.options import ReadOptions
from motif_theory.graphs.reading.table import Table, clean_name

_TITLE_ROWS = 10
_UNLIKELY = 0.03  # the chance of a fact like the first row, below which it may be a header


def find_header(table: Table, options: ReadOptions, graph: Graph | None) -> int | None:
    """The header's row. Those above it are a title. ``graph`` knows names that facts would have."""
    if options.header is False and not table.labelled:
        return None
    top = range(1 if table.labelled or table.in_order else min(len(table), _TITLE_ROWS))
    if names := [str(column) for column in options.chosen if not str(column).isdecimal()]:
        return _row_with(table, top, names)
    if table.labelled:
        return 0
    filled = np.count_nonzero(table.cells[:1000], axis=1)
    width = np.median(filled)
    for row in top:
        if _names_roles(table, row):
            if not options.header and row and filled[:row].max() == filled[row] == 3:
                raise table.fault(
                    row,
                    f"a header stands below {table.shown(int(filled[:row].argmax()))}, which could "
                    "be a title or a fact. Add --header if it is a title.",
                )
            return row
    first = next((row for row in top if filled[row] >= max(2, width - 1)), 0)
    if options.header:
        return first
    return first if not table.in_order and _stands_out(table, first, graph) else None


def column_named(labels: list[str], name: str) -> int | None:
    """The column with that label, in that letter case if there is one."""
    name = clean_name(name)
    for found in (
        [i for i, label in enumerate(labels) if label == name],
        [i for i, label in enumerate(labels) if label.lstrip("# ").casefold() == name.casefold()],
    ):
        if len(found) > 1:
            raise InputError(f"Two columns are called {name!r}. Give --columns their numbers.")
        if found:
            return found[0]
    return None


def _row_with(table: Table, top: range, names: list[str]) -> int:
    lacking = [[n for n in names if column_named(table.row(row), n) is None] for row in top]
    row = min(top, key=lambda row: len(lacking[row]))
    if lacking[row]:
        raise InputError(
            f"{table.origin}: no column is called {lacking[row][0]!r}. The header would be "
            f"{table.shown(row)}.{suggestion(lacking[row][0], table.row(row))}"
        )
    return row


def rows_below(table: Table, row: int) -> Table:
    """The rows below one, without a line drawn under it, or its repeats in joined files."""
    is_rule = row + 1 < len(table) and re.fullmatch("[-:=+]{6,}", "".join(table.row(row + 1)))
    body = table.take(slice(row + 1 + bool(is_rule), None))
    same = body.cells[:, 0] == table.cells[row, 0]
    same[same] = (body.cells[same] == table.cells[row]).all(axis=1)
    return body.take(~same) if same.any() else body


def _names_roles(table: Table, row: int) -> bool:
    """Whether a row has words for the head and the tail, and is no fact about such words."""
    roles = find_roles(table.row(row))
    if roles.certain and not any(map(str.isdigit, table.row(row)[roles.relations[0]])):
        return True
    if table.in_order or not roles.ends or not len(body := rows_below(table, row)):
        return False
    ends, codes = list(roles.ends[0]), table.cells[row]
    recurring = sum(codes[end] in body.cells[:, ends] for end in ends)
    others = roles.relations or [c for c in np.flatnonzero(codes) if c not in ends][:1]
    return not (
        recurring > bool(roles.relations or roles.end_rank < LOOSE)
        or any(codes[column] in body.cells[:, column] for column in others)
        or _is_numbered_alike(table.row(row), body)
    )


def _is_numbered_alike(labels: list[str], body: Table) -> bool:
    """Whether a cell such as ``e1`` has others such as ``e7`` below it."""
    for column, label in enumerate(labels):
        pattern = re.sub(r"\d+", "0", label)
        if "0" in pattern and pattern in {re.sub(r"\d+", "0", v) for v in body.values(column, 50)}:
            return True
    return False


def _stands_out(table: Table, row: int, graph: Graph | None) -> bool:
    """Whether a row of unknown words is a header: its cells occur nowhere else, and look unlike
    those below. Where a fact could be like that too, this asks.
    """
    labels, codes = table.row(row), table.cells[row]
    columns = [column for column, label in enumerate(labels) if label]
    body = table.take(slice(row + 1, None))
    if not len(body):
        return False
    numerals = [labels[column] for column in columns]
    if numerals in ([str(i + first) for i in range(len(columns))] for first in (0, 1)):
        indexed = not labels[0] and body.cells[:, 0].any()
        return bool(indexed) or not all(v.isdecimal() for c in columns for v in body.values(c))
    if graph and any(cell in graph.entity_ids or cell in graph.relation_ids for cell in labels):
        return False
    body = rows_below(table, row)
    if not len(body) or _is_numbered_alike(labels, body):
        return False
    everywhere = np.sum([body.counts(column) for column in columns], axis=0)
    roles, recurring = find_roles(labels), np.count_nonzero(everywhere[codes[columns]])
    if roles.relations and roles.relation_rank < USUAL:
        return int(recurring) < 2 and not everywhere[codes[roles.relations[0]]]
    if recurring:
        return False
    below = [body.values(column) for column in columns]
    on_numbers = sum(
        bool(words_of(labels[column])) and not any(map(words_of, values))
        for column, values in zip(columns, below, strict=True)
    )
    worded = sum(map(has_column_word, labels))
    if worded >= min(3, len(columns)) or (on_numbers >= 2 and len(body) > 1):
        return True
    of_roles = len(roles.relations) * (roles.relation_rank < LOOSE)
    of_roles += sum(len(label) > 3 and end_of(label) is not None for label in labels)
    chance = 0.2 ** max(worded, of_roles)
    for column, values in zip(columns, below, strict=True):
        looks = [_look(value) for value in values]
        if _look(labels[column]) not in looks:
            chance *= len(set(looks)) / (len(looks) + 1)
        elif _look(labels[column])[0]:
            return False  # an id among ids
    lone = everywhere[body.cells[:, columns]] == 1  # the cells that occur nowhere else
    by_column = (1 + lone.sum(axis=0)) / (1 + len(body))
    chance *= max(by_column.prod(), min(1, 10 * lone.all(axis=1).mean()))
    if chance < _UNLIKELY:
        raise table.question(
            f"{table.shown(row)} could be a header or a fact, since its names occur nowhere else",
            "--header or --no-header",
        )
    return False


def _look(name: str) -> tuple[bool, bool]:
    """Whether a name has a digit or a prefix, as ids do, and whether it starts with a capital."""
    return bool(re.search(r"\d|[:/]\w", name)), name[0].isupper()
