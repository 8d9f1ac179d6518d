"""The one form that every source takes before its header and its columns are found."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motif_theory.errors import InputError, counted
from motif_theory.graphs.nodes import Nodes
from motif_theory.rows import Ints
from motif_theory.text import normalised

Codes = NDArray[np.int32]

NOT_TEXT = "\0"  # starts the name of a cell that held something else, such as a float
_BLOCK_ROWS = 512
_SHOWN_ROWS, _SHOWN_CELLS, _SHOWN_LETTERS = 3, 16, 30


@dataclass(frozen=True)
class Table:
    """Rows of cells, each stored as its place in ``names``. Place 0 is the empty cell.

    Blank rows are left out, and ``numbers`` has the line or row of the source for each other one.
    """

    origin: str
    names: list[str]
    cells: Codes
    numbers: Ints
    separator: str | None = None  # of a text file, in words
    labelled: bool = False  # the first row is known to hold the columns' labels
    in_order: bool = False  # without a header, rows are known to be head, relation, tail
    is_rdf: bool = False
    entities: tuple[str, ...] = ()  # that the source lists, with or without a fact
    nodes: Nodes = field(default_factory=Nodes)

    @classmethod
    def of_rows(cls, origin: str, rows: Iterable[Sequence[str]], **about: Any) -> Table:
        """Rows may differ in length."""
        codes, rows = new_codes(), iter(rows)
        lengths, parts = [np.empty(0, np.int64)], [np.empty(0, np.int32)]
        while block := list(islice(rows, _BLOCK_ROWS)):
            lengths.append(np.fromiter(map(len, block), np.int64))
            parts.append(np.fromiter(map(codes.__getitem__, chain.from_iterable(block)), np.int32))
        sizes, flat = np.concatenate(lengths), np.concatenate(parts)
        width = int(sizes.max(initial=0))
        if len(sizes) * width > 20 * (len(flat) + len(sizes)) + 10**7:
            raise InputError(
                f"{origin}, row {sizes.argmax() + 1}: found {counted(width, 'cell')}, far more "
                "than in the other rows."
            )
        cells = np.zeros((len(sizes), width), np.int32)
        cells[np.arange(width) < sizes[:, None]] = flat
        return cls.of_codes(origin, list(codes), cells, **about)

    @classmethod
    def of_codes(cls, origin: str, names: list[str], cells: Codes, **about: Any) -> Table:
        """Cleans the names, and drops the rows that are then blank."""
        numbers = np.arange(1, len(cells) + 1)
        if about.get("separator") and "\n" in "".join(names):  # a quoted cell may span lines
            breaks = np.array([name.count("\n") for name in names])[cells].sum(axis=1)
            numbers += breaks.cumsum() - breaks
        table = cls(origin, names, cells, numbers, **about).renamed(clean_name)
        return (
            table
            if table.cells.all() and cells.size
            else table.take(np.flatnonzero(table.cells.any(axis=1)))
        )

    def __len__(self) -> int:
        return len(self.cells)

    def renamed(self, rename: Callable[[str], str]) -> Table:
        """The table with every name changed. Names that become equal are one."""
        names, codes = list(map(rename, self.names)), new_codes()
        if names == self.names and names.count("") == 1:
            return self
        new = np.fromiter(map(codes.__getitem__, names), np.int32)
        return replace(self, names=list(codes), cells=new[self.cells])

    def take(self, rows: slice | NDArray[Any]) -> Table:
        return replace(self, cells=self.cells[rows], numbers=self.numbers[rows])

    def row(self, row: int) -> list[str]:
        """A row's cells, up to the last that is filled."""
        return [self.names[code] for code in np.trim_zeros(self.cells[row], "b").tolist()]

    def values(self, column: int, most: int = 1000) -> list[str]:
        """The filled cells at the top of a column."""
        codes = self.cells[:most, column].tolist()
        return [self.names[code].removeprefix(NOT_TEXT) for code in codes if code]

    def counts(self, column: int) -> Ints:
        """How often a column has each name. Empty cells do not count."""
        counts = np.bincount(self.cells[:, column], minlength=len(self.names))
        counts[0] = 0
        return counts

    def filled_columns(self) -> list[int]:
        return [i for i, column in enumerate(self.cells.T) if column.any()]

    def fault(self, row: int, cause: str) -> InputError:
        unit = "line" if self.separator else "row"
        return InputError(f"{self.origin}, {unit} {self.numbers[row]}: {cause}")

    def shown(self, row: int) -> str:
        cells = [cell.removeprefix(NOT_TEXT) for cell in self.row(row)]
        short = [c[:_SHOWN_LETTERS] + "..." * (len(c) > _SHOWN_LETTERS) for c in cells]
        return f"[{' | '.join(short[:_SHOWN_CELLS] + ['...'] * (len(short) > _SHOWN_CELLS))}]"

    def question(self, doubt: str, answer: str) -> InputError:
        """The error for a table that has two readings."""
        rows = " ".join(map(self.shown, range(min(len(self), _SHOWN_ROWS))))
        split = f", split at {self.separator}," if self.separator else ""
        return question(self.origin, doubt, f"Its first rows{split} are {rows}", answer)


def question(origin: str, doubt: str, sample: str, answer: str) -> InputError:
    return InputError(
        f"{origin}: {doubt}. {sample}. Add {answer}. In Python, these are keywords of read_graph."
    )


def new_codes() -> dict[str, int]:
    """Gives a new name the next code."""
    return defaultdict(count(1).__next__, {"": 0})


def clean_name(cell: str) -> str:
    if cell.isascii():
        return cell.strip()
    return normalised(cell.replace("\N{NO-BREAK SPACE}", " ").strip().lstrip("\ufeff"))
