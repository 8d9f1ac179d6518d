"""The one reader of facts: from files of any format, and from tables in memory.

Each format yields flat lists of cells: a head, a relation, a tail, the next head, and so on.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from motif_theory.errors import InputError
from motif_theory.graph import Graph, Triple
from motif_theory.reading.delimited import delimited_cells
from motif_theory.reading.rdf import SYNTAXES, rdf_cells
from motif_theory.reading.tabular import object_cells, parquet_cells
from motif_theory.text import FilePath

# Also a data frame of pandas or Polars, an Arrow table, or a triples factory of PyKEEN.
FactSource = FilePath | Iterable[Sequence[Any]]


def read_graph(source: FactSource) -> Graph:
    """The graph of a file or a table of facts. A repeated row is one fact."""
    return Graph.from_cells(_cells(source))


def read_triples(source: FactSource) -> list[Triple]:
    """Every ``(head, relation, tail)`` of a file or a table, in order and with repeats.

    A header may name the columns in any order; without one they are head, relation, tail.

    >>> read_triples([("Tail", "Head", "Relation"), (7, " Ada ", "likes")])
    [('Ada', 'likes', '7')]
    """
    blocks = _cells(source)
    return [row for c in blocks for row in zip(c[0::3], c[1::3], c[2::3], strict=True)]


def _cells(source: FactSource) -> Iterator[list[str]]:
    if not isinstance(source, str | os.PathLike):
        yield object_cells(source)
        return
    path, empty = Path(source), True
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    formats = {
        ".parquet": parquet_cells,
        ".pq": parquet_cells,
        **dict.fromkeys(SYNTAXES, rdf_cells),
    }
    try:
        for cells in formats.get(suffix, delimited_cells)(path):
            empty &= not cells
            yield cells
    except ModuleNotFoundError as error:
        raise InputError(
            f"{path}: reading this format needs the package {error.name}. Install it, or the "
            f"extra [{'rdf' if suffix in SYNTAXES else 'parquet'}]."
        ) from None
    if empty:
        raise InputError(f"{path}: the file holds no facts.")
