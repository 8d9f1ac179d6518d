"""Tables of nodes, with ids, labels and types, and lists of names."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from motif_theory.errors import InputError, suggestion
from motif_theory.graphs.graph import Graph
from motif_theory.graphs.nodes import Nodes
from motif_theory.graphs.reading.labels import is_index, words_of
from motif_theory.graphs.reading.options import Column, ReadOptions
from motif_theory.graphs.reading.sources import FactSource, open_source
from motif_theory.graphs.reading.table import NOT_TEXT, Table, clean_name
from motif_theory.text import FilePath, file_label, read_text

NodeSource = FactSource | Mapping[Any, Any]

# The last word of a column's name, the likeliest first
_ID_WORDS = (
    "id",
    "identifier",
    "curie",
    "iri",
    "uri",
    "qid",
    "key",
    "code",
    "index",
    "node",
    "entity",
)
_LABEL_WORDS = "name", "title", "label", "text"
_TYPE_WORDS = "type", "types", "category", "categories", "kind", "class", "labels", "label", "group"
_ADVICE = (
    "--node-columns with the names or numbers of the id, the label and the type, such as 1,2,3"
)


def read_nodes(
    source: NodeSource, graph: Graph, columns: str | Sequence[Column] | None = None
) -> Nodes:
    """The ids are in the column with the most of the graph's names. The header tells the rest.

    ``columns`` are the id, the label and the type instead, with an empty name for one that is
    missing.
    """
    if isinstance(source, Mapping) and all(isinstance(label, str) for label in source.values()):
        source = [("id", "label"), *source.items()]
    table = open_source(source, "The nodes")(ReadOptions())
    if table.is_rdf:
        return table.nodes
    table = table.renamed(lambda name: name.removeprefix(NOT_TEXT))
    is_known = _known(table, graph)
    chosen = columns.split(",") if isinstance(columns, str) else list(columns or ())
    header = _header(table, is_known)
    body = table if header is None else table.take(slice(header + 1, None))
    labels = [] if header is None else table.row(header)
    if chosen:
        ids, *others = (
            _given(body, labels, str(column).strip()) for column in [*chosen, "", ""][:3]
        )
    else:
        ids, *others = _found(body, labels, is_known)
    if ids is None or not is_known[body.cells[:, ids]].any():
        start = f" It starts with {table.shown(0)}." if len(table) else ""
        raise InputError(
            f"{table.origin}: none of its ids is in the graph, whose entities are such as "
            f"{', '.join(graph.entities[:3])}.{start}"
        )
    body = body.take(is_known[body.cells[:, ids]])
    return Nodes(_values(body, ids, others[0], "\n"), _values(body, ids, others[1], "[;|]"))


def read_names(path: FilePath, graph: Graph) -> tuple[list[str], list[str]]:
    """From a name on each line, or a table's column of names: those that the graph has, by id, and
    those that it lacks. A first line such as ``name`` or ``id`` is a header.
    """
    names = [name for line in read_text(path).split("\n") if (name := clean_name(line))]
    names = [n[1:-1].replace('""', '"') if re.fullmatch('".+"', n) else n for n in names]
    if 2 * sum(map(graph.has_entity, names)) < len(names) and str(path) != "-":
        table = open_source(path)(ReadOptions())
        is_known = np.array([*map(graph.has_entity, table.names)])
        column = int(is_known[table.cells].sum(axis=0).argmax())
        if is_known[table.cells[:, column]].sum() > sum(map(graph.has_entity, names)):
            names = table.values(column, len(table))
    known = [graph.entities[graph.entity_id(name)] for name in names if graph.has_entity(name)]
    if not known:
        raise InputError(f"{file_label(path)}: it has no name of an entity of the graph.")
    has_header = _last_word(names[0]) in (*_ID_WORDS, *_LABEL_WORDS)
    return known, [name for name in names[has_header:] if not graph.has_entity(name)]


def _known(table: Table, graph: Graph) -> np.ndarray:
    return np.array(
        [name in graph.entity_ids or name in graph.relation_ids for name in table.names]
    )


def _header(table: Table, is_known: np.ndarray) -> int | None:
    """A row with column words above the graph's names, or else a first row with none of those."""
    words = {*_ID_WORDS, *_LABEL_WORDS, *_TYPE_WORDS}
    if table.labelled:
        return 0
    for row in range(min(len(table), 10)):
        named = sum(_last_word(cell) in words for cell in table.row(row))
        if is_known[table.cells[row]].any() and named < 2:
            return 0 if row else None
        if named and len(table.row(row)) > 1:
            return row
    return None


def _last_word(label: str) -> str:
    """Neo4j's ``:LABEL`` is a type, and its ``name:string`` a name."""
    if label.endswith(":LABEL"):
        return "type"
    return "".join(words_of(re.sub(r"\(.*\)$|:string(\[\])?$", "", label))[-1:])


def _given(body: Table, labels: list[str], column: str) -> int | None:
    if column in ("", "-"):
        return None
    if column in labels:
        return labels.index(column)
    if column.isdecimal() and 1 <= int(column) <= body.cells.shape[1]:
        return int(column) - 1
    raise InputError(f"{body.origin}: it has no column {column!r}.{suggestion(column, labels)}")


def _found(body: Table, labels: list[str], is_known: np.ndarray) -> list[int | None]:
    """The columns of the id, the label and the type."""
    words: dict[int | None, str] = dict(enumerate(map(_last_word, labels)))
    rest = body.filled_columns()

    def take(wanted: Iterable[str]) -> int | None:
        named = [column for word in wanted for column in rest if words.get(column) == word]
        return rest.pop(rest.index(named[0])) if named else None

    def distinct(column: int) -> int:
        return int(np.count_nonzero(body.counts(column)))

    hits = {column: int(is_known[np.unique(body.cells[:, column])].sum()) for column in rest}
    if not any(hits.values()):
        return [None, None, None]
    ids = max(rest, key=lambda c: (hits[c], words.get(c) in _ID_WORDS[:-3], -c))
    rest = [c for c in rest if c != ids and not (c < len(labels) and is_index(labels[c]))]
    if words.get(ids) in _LABEL_WORDS:  # the facts use the names already
        return [ids, None, take(_TYPE_WORDS)]
    label, kind = take(_LABEL_WORDS), take(_TYPE_WORDS)
    rest = sorted(
        (c for c in rest if words.get(c) not in _ID_WORDS[:-2]), key=lambda c: (distinct(c), -c)
    )
    if label is None and len(rest) + (kind is not None) > 2:
        raise body.question("any of several columns could hold the labels", _ADVICE)
    if label is None and rest and (len(rest) > 1 or 2 * distinct(rest[0]) > len(body)):
        label = rest.pop()
    if kind is None and len(rest) == 1 and words.get(label) not in _LABEL_WORDS:
        kind = rest.pop()
    if label is None and kind is None:
        raise body.question("no column seems to hold labels or types", _ADVICE)
    return [ids, label, kind]


def _values(body: Table, ids: int, column: int | None, split: str) -> dict[str, tuple[str, ...]]:
    """Each id's values, from all of its rows."""
    found: dict[str, dict[str, None]] = defaultdict(dict)
    for name, cell in () if column is None else body.cells[:, [ids, column]].tolist():
        for value in filter(None, map(str.strip, re.split(split, body.names[cell]))):
            found[body.names[name]][value] = None
    return {name: tuple(values) for name, values in found.items()}
