"""Text files with a fact on each line."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, repeat
from pathlib import Path

from motif_theory.errors import InputError, counted
from motif_theory.reading.headers import (
    header_columns,
    is_surely_a_header,
    names_relation_column,
    recurs,
)
from motif_theory.text import read_text

# The earlier is less likely to be part of a name, so it wins a tie.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_SAMPLE_LINES = 200
_TITLE_ROWS = 10
_BLOCK_LINES = 2048


def delimited_cells(path: Path) -> Iterator[list[str]]:
    lines = read_text(path).replace("\N{NO-BREAK SPACE}", " ").rstrip("\n").split("\n")
    separator = _separator(lines)
    header_line, header, columns = _header(path, lines, separator)
    for start in range(header_line, len(lines), _BLOCK_LINES):
        block = lines[start : start + _BLOCK_LINES]
        if not (cells := _plain_cells(block, separator, header)):
            for number, row in _rows(block, separator, start + 1):
                if len(row) != 3 or "" in row:
                    raise InputError(f"{path}, line {number}: {_fault(row, separator)}")
                cells += row * (row != header)
        cells[0::3], cells[1::3], cells[2::3] = [cells[column::3] for column in columns]
        yield cells


def _plain_cells(lines: list[str], separator: str, header: list[str]) -> list[str]:
    """All cells at once, or none if any line needs a closer look."""
    text = separator.join(lines)
    if '"' in text or set(map(str.count, lines, repeat(separator))) != {2}:
        return []
    cells = list(map(str.strip, text.split(separator)))
    firsts = cells[::3]
    plain = all(cells) and "\n#" not in "\n".join(["", *firsts]) and not {*header[:1]} & {*firsts}
    return cells if plain and (separator != " " or cells == text.split()) else []


def _rows(lines: Iterable[str], separator: str, first: int = 1) -> Iterator[tuple[int, list[str]]]:
    """The line number and cells of each row that is neither blank nor a comment."""
    for number, line in enumerate(lines, first):
        if '"' in line:
            cells = _quoted_cells(line, separator)
        elif separator == " ":
            cells = line.split()
        else:
            cells = list(map(str.strip, line.split(separator)))
        if len(cells) != 3 or "" in cells or cells[0].startswith("#"):
            while cells and not cells[-1]:
                cells.pop()
            while len(cells) > 3 and not cells[0]:
                del cells[0]
            if not cells or _is_comment(cells, separator):
                continue
        yield number, cells


def _is_comment(cells: list[str], separator: str) -> bool:
    """A name may start with #, so a row that does is a comment only where it is no fact."""
    if separator == " ":
        return cells[0] == "#" or (cells[0].startswith("#") and len(cells) != 3)
    if len(cells) == 3 and all(cells) and cells[0] != "#":
        return cells[0].startswith("# ") and separator != "\t" and not header_columns(cells)
    return cells[0].startswith("# ") or (cells[0].startswith("#") and len(cells) == 1)


def _quoted_cells(line: str, separator: str) -> list[str]:
    """Split as CSV does, except that quotes which do not wrap a whole cell are part of a name."""
    between = r"\s+" if separator == " " else re.escape(separator)
    pattern = re.compile(rf' *"((?:[^"]|"")*)" *?({between}|$)|(.*?)({between}|$)')
    line = line.strip() if separator == " " else line
    cells = []
    for quoted, after_quoted, plain, after_plain in pattern.findall(line):
        cells.append((quoted.replace('""', '"') or plain).strip())
        if not (after_quoted or after_plain):
            break
    return cells


def _separator(lines: list[str]) -> str:
    """The separator that gives most of the first lines three cells, or failing that, several."""
    sample = list(islice(filter(str.strip, lines), _SAMPLE_LINES))
    if 2 * sum("\t" in line.strip() for line in sample) > len(sample):
        return "\t"

    def fit(separator: str) -> tuple[bool, int]:
        sizes = [len(cells) for _, cells in _rows(sample, separator)]
        return separator != " " and 1 not in sizes[-3:] and 3 in sizes, sizes.count(3)

    best = max(_SEPARATORS, key=fit)
    return best if fit(best)[1] else next((s for s in _SEPARATORS if s in "".join(sample)), " ")


def _header(path: Path, lines: list[str], separator: str) -> tuple[int, list[str], list[int]]:
    """The line and cells of the header, or 0 and none, and the columns of the three roles."""
    top = list(islice(_rows(lines, separator), _TITLE_ROWS))
    for place, (number, cells) in enumerate(top):
        if len(cells) != 3 or not (
            (columns := header_columns(cells)) or names_relation_column(cells)
        ):
            continue
        facts_above = [row for _, row in top[:place] if len(row) == 3 and "" not in row]
        rest = (row for _, row in _rows(islice(lines, number, None), separator) if row != cells)
        if not is_surely_a_header(cells) and (facts_above or recurs(cells, rest)):
            break
        if not columns:
            raise InputError(
                f"{path}, line {number}: {', '.join(cells)} looks like a header, but does not say "
                "which column is the head and which the tail. Call them head, relation and tail."
            )
        if facts_above:
            raise InputError(
                f"{path}, line {number}: a header stands below {', '.join(facts_above[0])}, which "
                "could be a title or a fact. Move the header to the first line."
            )
        return number, cells, columns
    return 0, [], [0, 1, 2]


def _fault(cells: list[str], separator: str) -> str:
    if len(cells) == 3:
        return f"cell {cells.index('') + 1} is empty. A fact needs a head, a relation and a tail."
    shown = ", ".join(repr(cell[:40]) for cell in cells[:5])
    advice = ""
    if len(cells) > 3 and separator != "\t":
        advice = f" Put a name that holds {_SEPARATORS[separator]} in double quotes."
    return (
        f"found {counted(len(cells), 'cell')} ({shown}), but a fact is a head, a relation and a "
        f"tail, here separated by {_SEPARATORS[separator]}.{advice}"
    )
