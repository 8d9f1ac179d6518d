"""The one reader of triple files."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from motif_theory.errors import InputError, counted
from motif_theory.graph import Graph, Triple
from motif_theory.text import FilePath, read_lines

# The earlier is less likely to be part of a name, so it wins a tie.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_SAMPLE_LINES = 200
_TITLE_ROWS = 10
_COLUMN_WORDS = (
    "head|subject|subj|sub|source|src|from|start|left|entity1|entitya|node1|e1|h|s",
    "relation|relationship|predicate|pred|property|edge|rel|link|type|label|r|p",
    "tail|object|obj|target|destination|dest|dst|to|end|right|entity2|entityb|node2|e2|t|o",
)
_COLUMN_SUFFIXES = "id|name|label|entity|node|type|uri|s"


def read_graph(path: FilePath) -> Graph:
    """The graph of a triple file. A repeated line is one fact."""
    return Graph.from_triples(_triples(Path(path)))


def read_triples(path: FilePath) -> list[Triple]:
    """Every ``(head, relation, tail)`` of a file, in order and with repeats.

    Cells are separated by tabs, commas, semicolons, bars or spaces, and may be quoted. A header
    may name the columns in any order; without one they are head, relation, tail.
    """
    return list(_triples(Path(path)))


def _triples(path: Path) -> Iterator[Triple]:
    lines = [line.replace("\N{NO-BREAK SPACE}", " ") for line in read_lines(path)]
    separator = _separator(lines)
    header_line, header, (head, relation, tail) = _header(path, lines, separator)
    empty = True
    for number, cells in _rows(lines, separator, header_line):
        if len(cells) != 3 or "" in cells:
            raise InputError(f"{path}, line {number}: {_fault(cells, separator)}")
        if cells != header:
            empty = False
            yield cells[head], cells[relation], cells[tail]
    if empty:
        raise InputError(f"{path}: the file holds no facts.")


def _rows(lines: list[str], separator: str, skip: int = 0) -> Iterator[tuple[int, list[str]]]:
    """The line number and cells of each row that is neither blank nor a comment."""
    for number, line in enumerate(islice(lines, skip, None), skip + 1):
        if '"' in line:
            cells = _quoted_cells(line, separator)
        elif separator == " ":
            cells = line.split()
        else:
            cells = list(map(str.strip, line.split(separator)))
        if len(cells) != 3 or "" in cells or cells[0] == "#":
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
        if len(cells) != 3 or not ((columns := _columns(cells)) or _names_relation_column(cells)):
            continue
        # Words such as "s" or "type" can be names too, and then other facts are likely to use them.
        beyond_doubt = columns and None not in map(_role, cells) and _names_relation_column(cells)
        facts_above = [row for _, row in top[:place] if len(row) == 3 and "" not in row]
        rest = (row for _, row in _rows(lines, separator, number) if row != cells)
        if not beyond_doubt and (facts_above or _recurs(cells, rest)):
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


def _columns(cells: list[str]) -> list[int] | None:
    """Where a header puts head, relation and tail. In that order, two of the words are enough."""
    roles = [_role(cell) for cell in cells]
    if set(roles) == {0, 1, 2}:
        return [roles.index(role) for role in range(3)]
    in_place = sum(role == i and len(cells[i]) > 3 for i, role in enumerate(roles))
    return [0, 1, 2] if in_place == 2 and None in roles else None


def _role(cell: str) -> int | None:
    word = re.sub(r"[\W_]", "", cell.casefold())
    for role, words in enumerate(_COLUMN_WORDS):
        suffix = f"({_COLUMN_SUFFIXES})*" if len(word) > 3 else ""
        if re.fullmatch(f"({words}){suffix}", word):
            return role
    return None


def _names_relation_column(cells: list[str]) -> bool:
    return any(_role(cell) == 1 and re.match("(?i)relation|predicate", cell) for cell in cells)


def _recurs(cells: list[str], rest: Iterator[list[str]]) -> bool:
    """Whether other rows have the relation of this one, or both of its entities."""
    middle = (_columns(cells) or [0, 1, 2])[1]
    unseen = {cell for i, cell in enumerate(cells) if i != middle}
    for row in rest:
        unseen.difference_update(row)
        if row[middle : middle + 1] == [cells[middle]] or not unseen:
            return True
    return False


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
