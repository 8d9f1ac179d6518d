"""Text with a row on each line. The separator is found here, and libraries do the splitting."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from itertools import islice
from typing import NamedTuple

import numpy as np

from motif_theory.errors import InputError
from motif_theory.graphs.reading.labels import find_roles
from motif_theory.graphs.reading.options import ReadOptions
from motif_theory.graphs.reading.table import Codes, Table, new_codes, question

_ALIGNED = "  "  # columns padded with spaces, as in our own tables
_NAMES = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
_WORDS = {**{sign: f"{name}s" for name, sign in _NAMES.items()}, _ALIGNED: "runs of spaces"}
_SAMPLE_LINES, _TITLE_LINES = 200, 10
_LINES_WORTH_ARROW = 1_000_000


class _Fit(NamedTuple):
    """How well a separator suits the first lines. The fields are in order of weight."""

    has_header: bool
    share: float  # of the lines that have the most common number of cells
    is_wide: bool  # whether that number is at least three
    width: int


def delimited_table(origin: str, text: str, options: ReadOptions) -> Table:
    lines = text.split("\n")
    while len(lines) > 1 and not lines[-1]:
        lines.pop()
    filled = (line for line in lines if line.strip() and not line.lstrip().startswith("# "))
    sample = list(islice(filled, _SAMPLE_LINES))
    if options.separator is None:
        separator = _find_separator(origin, sample or lines[:_SAMPLE_LINES])
    else:
        separator = _given_separator(options.separator)
    about = {"separator": _WORDS.get(separator, repr(separator))}
    lines, delimiter = _with_one_delimiter(lines, separator)
    if "#" in text:
        width = _fit(sample, separator).width
        lines = ["" if "#" in row and _is_comment(row, delimiter, width) else row for row in lines]
    if '"' not in text or options.quotes is False:
        return _unquoted(origin, lines, delimiter, about)
    return _quoted(origin, lines, delimiter, about, options.quotes)


def _given_separator(separator: str) -> str:
    separator = _NAMES.get(separator.lower().removesuffix("s"), separator.replace(r"\t", "\t"))
    if not separator or re.search(r'["\r\n]', separator):
        raise InputError(f"--separator takes a sign, or one of {', '.join(_NAMES)}.")
    return separator


def _with_one_delimiter(lines: list[str], separator: str) -> tuple[list[str], str]:
    """The libraries split at one character."""
    if separator == " ":
        return [line.replace("\t", " ").strip() for line in lines], " "
    if len(separator) == 1:
        return lines, separator
    pattern = re.compile(" {2,}" if separator == _ALIGNED else re.escape(separator))
    return [pattern.sub("\t", line.strip(" ")) for line in lines], "\t"


def _rows(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    ended = (line + "\n" for line in lines)
    return csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _fit(sample: list[str], separator: str) -> _Fit:
    lines, delimiter = _with_one_delimiter([line[:50_000] for line in sample], separator)
    rows = [row for line in lines if any(row := next(_rows([line], delimiter), []))]
    widths = Counter(len(row) for row in rows if sum(map(bool, map(str.strip, row))) > 1)
    width, count = max(widths.items(), key=lambda w: (w[1], w[0] == 3), default=(1, 0))
    headers = (row for row in rows[:_TITLE_LINES] if len(row) == width)
    has_header = any(find_roles(row).ends for row in headers)
    return _Fit(has_header, count / max(len(rows), 1), width >= 3, width)


def _find_separator(origin: str, sample: list[str]) -> str:
    if 2 * sum("\t" in line.strip() for line in sample) > len(sample):
        return "\t"
    fits = {sign: _fit(sample, sign) for sign in ("\t", ";", "|", ",", _ALIGNED, " ")}
    common = [s for s in "\t;|," if 2 * sum(s in line for line in sample) >= len(sample)]
    signs = [s for s in "\t;|," if fits[s].has_header or (s in common and fits[s].share)]
    best = max(signs, key=lambda sign: fits[sign][:3], default=None)
    spaces = max(_ALIGNED, " ", key=lambda sign: (fits[sign].is_wide, *fits[sign][:2]))
    if best is None:
        return spaces if fits[spaces].share else max("\t;|,", key="".join(sample).count)
    # Names hold spaces far more often than signs, so spaces must fit much better.
    fit, by_spaces = fits[best], fits[spaces]
    if (by_spaces.has_header and not fit.has_header) or (
        by_spaces[1:] == (1, True, 3) and fit.share < 1 and not fit.is_wide
    ):
        return spaces
    equals = [sign for sign in signs if fits[sign][:3] == fit[:3]]
    if len(equals) > 1 and not re.search(r"\D,[^ ]|,[^ \d]", "\n".join(sample)):
        equals = [sign for sign in equals if sign != ","]  # as in "Smith, Jo" and "1,5"
    if len(equals) > 1 and equals[0] != "\t":
        names = [_WORDS[sign][:-1] for sign in equals]
        raise question(
            origin,
            f"its cells could be separated by {' or by '.join(map(_WORDS.__getitem__, equals))}",
            f"Its first lines are {' '.join(f'[{line[:100]}]' for line in sample[:3])}",
            " or ".join(f"--separator {name}" for name in names),
        )
    return equals[0]


def _is_comment(line: str, delimiter: str, width: int) -> bool:
    """A name may start with #, so a line that does is a comment only where it is no row."""
    if not line.lstrip(" ").startswith("#"):
        return False
    cells = [cell for cell in map(str.strip, next(_rows([line[:50_000]], delimiter))) if cell]
    if delimiter == " ":
        return cells[0] == "#" or len(cells) != width
    is_row = len(cells) >= min(width, 3) and (delimiter == "\t" or bool(find_roles(cells).ends))
    return len(cells) == 1 or (cells[0].partition(" ")[0] == "#" and not is_row)


def _unquoted(origin: str, lines: list[str], delimiter: str, about: dict[str, str]) -> Table:
    if all(lines):
        large = len(lines) > _LINES_WORTH_ARROW and delimiter != " " and find_spec("pyarrow")
        with suppress(ValueError):  # these two are the faster, but need rows of one length
            split = _split_by_arrow if large else _split_by_numpy
            names, cells = split(lines, delimiter)
            return Table.of_codes(origin, names, cells, **about)
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, quoting=csv.QUOTE_NONE)
    try:
        return Table.of_rows(origin, rows, **about)
    except csv.Error as error:
        raise InputError(f"{origin}, line {rows.line_num}: {error}.") from None


def _split_by_numpy(lines: list[str], delimiter: str) -> tuple[list[str], Codes]:
    codes, split_at = new_codes(), None if delimiter == " " else delimiter
    cells = np.loadtxt(lines, np.int32, None, split_at, codes.__getitem__, ndmin=2, encoding=None)
    return list(codes), cells


def _split_by_arrow(lines: list[str], delimiter: str) -> tuple[list[str], Codes]:
    import pyarrow as pa
    from pyarrow import compute

    rows = compute.split_pattern(pa.array(lines, pa.large_string()), delimiter)
    if len(rows.value_lengths().unique()) > 1:
        raise ValueError
    encoded = rows.values.dictionary_encode()
    cells = encoded.indices.to_numpy().reshape(len(lines), -1) + 1
    return ["", *encoded.dictionary.to_pylist()], cells


def _quoted(
    origin: str, lines: list[str], delimiter: str, about: dict[str, str], certain: bool | None
) -> Table:
    """Quotes are CSV's, unless the file breaks CSV's rules. Then they are part of the names."""
    sign = re.escape(delimiter)
    padding = re.compile(rf'(?<=") +(?={sign}|$)')  # which strict CSV has no room for
    checked = _rows((padding.sub("", line) for line in lines), delimiter, strict=True)
    try:
        for _ in checked:
            pass
        table, doubt = Table.of_rows(origin, _rows(lines, delimiter), **about), ""
    except csv.Error as error:
        table, doubt = None, f"line {checked.line_num} breaks CSV's rules for quotes ({error})"  # type: ignore[attr-defined]
        if certain:
            raise InputError(f"{origin}: {doubt}.") from None
    spans_lines = table is not None and any("\n" in name for name in table.names)
    if table is not None and (certain or not (delimiter == "\t" or spans_lines)):
        return table
    literal = _unquoted(origin, lines, delimiter, about)
    wrapped = {name[1:-1] for name in literal.names if re.fullmatch('".+"', name)}
    if table is None and not wrapped:
        return literal
    if table is not None:
        if spans_lines and literal.cells.all():
            doubt = "a quote is closed only on a later line"
        elif delimiter == "\t" and (both := wrapped.intersection(literal.names)):
            doubt = f"it has {min(both)!r} both with quotes and without"
        else:
            return table
    answer = "--no-quotes if quotes are part of the names"
    raise literal.question(doubt, f"{answer}, or else {'--quotes' if table else 'mend that line'}")
