"""A table for the terminal, Markdown, LaTeX or CSV. In each, users' text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from motif_theory.text import escape_for_csv, printable

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"\textpm{}",
    "⁻": r"\textsuperscript{-}",
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[*"},  # or the \\ of the row above would take them
}


class Number(str):
    """A formatted number. It is aligned to the right, and a spreadsheet may read it as one."""


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    title: str = ""
    notes: Sequence[str] = ()

    def terminal(self) -> str:
        from rich.cells import cell_len

        table = [list(map(printable, row)) for row in (self.header, *self.rows)]
        widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
        columns = list(zip(widths, self._numeric(), strict=True))
        lines = [
            "  ".join(
                (str.rjust if numeric else str.ljust)(cell, width + len(cell) - cell_len(cell))
                for cell, (width, numeric) in zip(row, columns, strict=True)
            ).rstrip()
            for row in table
        ]
        return "\n".join(map(printable, filter(None, [self.title, *lines, *self.notes])))

    def markdown(self) -> str:
        def escaped(text: str) -> str:
            return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", printable(text))

        rule = ["---:" if numeric else "---" for numeric in self._numeric()]
        rows = [map(escaped, self.header), rule, *(map(escaped, row) for row in self.rows)]
        body = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        title = self.title and f"## {escaped(self.title)}"
        return "\n\n".join(filter(None, [title, body, *map(escaped, self.notes)]))

    def latex(self) -> str:
        def escaped(text: str) -> str:
            return printable(text).translate(str.maketrans(_LATEX))

        head, *body = (" & ".join(map(escaped, row)) + r" \\" for row in (self.header, *self.rows))
        return "\n".join(
            [
                r"\begin{table}",
                rf"\caption{{{escaped(' '.join([self.title + '.', *self.notes]))}}}",
                rf"\begin{{tabular}}{{{''.join('lr'[numeric] for numeric in self._numeric())}}}",
                *(r"\hline", head, r"\hline", *body, r"\hline"),
                r"\end{tabular}",
                r"\end{table}",
            ]
        )

    def csv(self) -> str:
        """Text is escaped, so that no spreadsheet takes it for a formula."""
        rows = (
            [cell if isinstance(cell, Number) else escape_for_csv(cell) for cell in row]
            for row in (self.header, *self.rows)
        )
        return _delimited(rows, ",").removesuffix("\n")

    def _numeric(self) -> list[bool]:
        columns = range(len(self.header))
        return [any(isinstance(row[i], Number) for row in self.rows) for i in columns]


def facts_as_tsv(triples: Iterable[Sequence[str]]) -> bytes:
    """A file of facts for programs to read, with a header and with every name exactly as it is."""
    return _delimited([("head", "relation", "tail"), *triples], "\t").encode()


def _delimited(rows: Iterable[Sequence[str]], delimiter: str) -> str:
    text = io.StringIO()
    plain, quoted = (
        csv.writer(text, delimiter=delimiter, lineterminator="\n", quoting=quoting)
        for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    )
    for row in rows:  # unquoted, a row that starts with # could be a comment
        (quoted if delimiter == "," and row[0].startswith("#") else plain).writerow(row)
    return text.getvalue()
