"""From a table to its facts. Files and data frames all come this way."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from motif_theory.errors import InputError, counted
from motif_theory.graphs.graph import Graph, Triple
from motif_theory.graphs.nodes import Nodes
from motif_theory.graphs.reading.columns import find_columns, given_columns
from motif_theory.graphs.reading.header import find_header, rows_below
from motif_theory.graphs.reading.labels import find_roles, is_index
from motif_theory.graphs.reading.options import ReadOptions
from motif_theory.graphs.reading.table import NOT_TEXT, Codes, Table
from motif_theory.output.progress import stage
from motif_theory.rows import Ints, by_first_appearance
from motif_theory.text import unescape_from_csv

ONLY_RELATION = "linked to"  # of a table with two columns
_OUR_LABELS = {"head", "relation", "tail", "score"}
_OUR_EXTRAS = {"query", "probability", "status", "competes_with", "suspicion", "likelier"}
_OUR_EXTRAS |= {
    f"{name}_label" for name in ("head", "relation", "tail", "likelier", "competes_with")
}


@dataclass(frozen=True)
class Reading:
    """The facts of a source, with repeats, and how they were found.

    ``rows`` index ``names``. ``columns`` are those of the head, any relation and the tail, counted
    from 0, and ``labels`` is the header, if there is one.
    """

    names: list[str]
    rows: Codes
    columns: list[int]
    labels: list[str]
    separator: str | None = None
    entities: tuple[str, ...] = ()
    nodes: Nodes = field(default_factory=Nodes)

    def triples(self) -> list[Triple]:
        return list(zip(*np.array(self.names, object)[self.rows.T].tolist(), strict=True))

    @stage("Reading facts")
    def graph(self) -> Graph:
        (entities, ends), (relations, middles) = map(
            self._numbered, (self.rows[:, ::2].ravel(), self.rows[:, 1])
        )
        facts = np.column_stack([ends[::2], middles, ends[1::2]])
        return Graph(dict.fromkeys([*entities, *self.entities]), relations, facts, self.nodes)

    def _numbered(self, codes: Codes) -> tuple[list[str], Ints]:
        """The distinct names in order of first appearance, and the id of each cell."""
        distinct, ids = by_first_appearance(codes, len(self.names))
        return [self.names[code] for code in distinct.tolist()], ids


def read_table(table: Table, options: ReadOptions, graph: Graph | None = None) -> Reading:
    """Find the header and the columns, and check every row. ``graph`` has the names to expect."""
    if len(table) <= table.labelled:
        return Reading([""], np.empty((0, 3), np.int32), [], [])
    whole = table

    def ask(doubt: str, orders: list[list[int]]) -> InputError:
        forms = [
            f"--columns {','.join(str(column + 1) for column in order)}"
            + " for a graph with one relation" * (len(order) == 2)
            for order in orders
        ]
        which = "with the names or numbers of the head, the relation and the tail"
        spaced = table.separator and len(table.row(0)) == 2 and " " in "".join(table.row(0))
        other = ", or --separator space if spaces separate the cells" if spaced else ""
        return whole.question(doubt, f"--columns {which}, such as {' or '.join(forms)}{other}")

    counts_rows = len(table) > 1 and table.row(0) == [str(len(table) - 1)]
    table = table.take(slice(1, None)) if counts_rows else table
    header = find_header(table, options, graph)
    labels = [] if header is None else table.row(header)
    body = table if header is None else rows_below(table, header)
    if not len(body):
        return Reading([""], np.empty((0, 3), np.int32), [], labels)
    if options.columns is not None:
        columns = given_columns(body, labels, options.chosen)
        body = _checked_widths(body, labels)[0] if labels else body
    elif counts_rows and not labels:
        doubt = "it starts with its number of rows, as OpenKE's files do, whose relation comes last"
        raise ask(doubt, [[0, 2, 1], [0, 1, 2]])
    else:
        body, used = _checked_widths(body, labels)
        columns = find_columns(body, labels, used, graph, ask)
    _check_cells(body, labels, columns, options)
    if options.columns is not None and NOT_TEXT in "".join(body.names):
        body = body.renamed(lambda name: name.removeprefix(NOT_TEXT))
    if body.separator == "commas" and _OUR_LABELS <= {*labels} <= _OUR_LABELS | _OUR_EXTRAS:
        body = body.renamed(unescape_from_csv)
    names, rows = body.names, body.cells[:, columns]
    if len(columns) == 2:
        names, rows = [*names, ONLY_RELATION], np.insert(rows, 1, len(names), axis=1)
    return Reading(names, rows, columns, labels, body.separator, body.entities, body.nodes)


def _checked_widths(body: Table, labels: list[str]) -> tuple[Table, list[int]]:
    """Refuse rows that are longer than the header or, without one, unlike most. Returns the rows
    without any indent, and the filled columns.
    """
    cells = body.cells
    if cells.all() and cells.shape[1] == max(len(labels) or cells.shape[1], 2):
        return body, list(range(cells.shape[1]))
    lengths = cells.shape[1] - (cells[:, ::-1] > 0).argmax(axis=1)
    tally = np.bincount(lengths, minlength=4)
    width = len(labels) or (3 if tally[3] == tally.max() or body.in_order else int(tally.argmax()))
    excess = lengths - width
    indented = np.flatnonzero((excess > 0) & ((cells > 0).argmax(axis=1) >= excess))
    if len(indented):
        cells, places = cells.copy(), np.arange(cells.shape[1]) + excess[indented, None]
        cells[indented] = np.take_along_axis(cells[indented], places % cells.shape[1], axis=1)
        body, excess[indented] = replace(body, cells=cells), 0
    used = body.filled_columns()
    odd = (excess > 0) | ((excess < 0) & (not labels and width <= 3))
    if odd.any() or len(used) < 2:
        raise _wrong_width(body, int(odd.argmax()), labels, width)
    return body, used


def _wrong_width(body: Table, row: int, labels: list[str], width: int) -> InputError:
    found = len(body.row(row))
    expected = "a fact is a head, a relation and a tail"
    if labels or (width > 3 and found != width):
        expected = f"{'the header has' if labels else 'most rows have'} {width}"
    if body.separator:
        expected += f", here separated by {body.separator}"
    advice = ""
    if found > width and body.separator not in (None, "tabs"):
        advice = f" Put a name that holds {body.separator} in double quotes."
    elif found == width and body.separator:
        advice = " Name any other separator with --separator."
    cause = f"found {counted(found, 'cell')} {body.shown(row)}, but {expected}.{advice}"
    return body.fault(row, cause)


def _check_cells(body: Table, labels: list[str], columns: list[int], options: ReadOptions) -> None:
    cells = body.cells[:, columns]
    if not cells.all():
        row, place = np.argwhere(cells == 0)[0].tolist()
        column = columns[place]
        label = f" ({labels[column]})" if column < len(labels) and labels[column] else ""
        advice = "A fact needs a head, a relation and a tail."
        if not body.separator:
            advice += " pandas keeps names such as NA only with dtype=str, keep_default_na=False."
        raise body.fault(row, f"cell {column + 1}{label} is empty in {body.shown(row)}. {advice}")
    if options.columns is not None:
        return
    if body.separator:
        firsts, lasts = (body.values(column, 20) for column in (min(columns), max(columns)))
        if all(first.startswith(("(", "[")) and not {*")]"} & {*first} for first in firsts) and all(
            last.endswith((")", "]")) for last in lasts
        ):
            raise body.fault(0, f"{body.shown(0)} is in brackets. Remove them, or save it as JSON.")
        return
    if (odd := np.array([name.startswith(NOT_TEXT) for name in body.names])[cells]).any():
        row, place = np.argwhere(odd)[0].tolist()
        name = body.names[cells[row, place]].removeprefix(NOT_TEXT)
        raise body.fault(row, f"names must be text or integers, and {name[:100]} is not.")
    if body.labelled and not find_roles(labels).relations:
        named = [c for c in columns if not is_index(labels[c]) and labels[c] in body.names]
        found = [c for c in named if body.names.index(labels[c]) in cells]
        if columns[1] in found or len(found) > 1:
            raise InputError(
                f"{body.origin}: the column {labels[found[0]]!r} is named after one of the values, "
                "so the first fact seems to have been read as a header."
            )
