"""Tables from what comes as rows or columns already: lists, data frames, PyKEEN and networkx."""

import re
from collections.abc import Iterable, Mapping, Sequence, Sized
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np

from motif_theory.errors import InputError
from motif_theory.graphs.reading.facts import ONLY_RELATION
from motif_theory.graphs.reading.labels import find_roles
from motif_theory.graphs.reading.table import NOT_TEXT, Table, clean_name, new_codes


def is_network(source: Any) -> bool:
    return hasattr(source, "is_multigraph")


def object_table(source: Any, origin: str = "The facts") -> Table:
    if is_network(source):
        return network_table(source, origin)
    if hasattr(source, "mapped_triples"):  # PyKEEN, with names or with ids alone
        source = source.triples if hasattr(source, "entity_to_id") else source.mapped_triples
    if hasattr(source, "columns"):
        labels = list(getattr(source, "column_names", source.columns))
        if hasattr(source, "iloc"):  # pandas allows a label twice
            columns = [source.iloc[:, i].to_list() for i in range(len(labels))]
        else:
            to_list = "to_pylist" if hasattr(source, "column_names") else "to_list"  # Arrow, Polars
            columns = [getattr(source[label], to_list)() for label in labels]
        return column_table(labels, columns, origin)
    if isinstance(source, Mapping):
        return mapping_table(source, origin)
    if hasattr(source, "tolist"):
        source = source.tolist()
    if not isinstance(source, Iterable):
        raise InputError(
            f"Facts cannot be read from an object of the type {type(source).__name__}."
        )
    return row_table(source, origin, in_order=True)


def row_table(source: Iterable[Any], origin: str, in_order: bool = False) -> Table:
    """From rows that are all sequences, or all dicts."""
    rows = list(source)
    keyed = bool(rows) and isinstance(rows[0], Mapping)
    for kind in set(map(type, rows)):
        if (
            issubclass(kind, str)
            or not issubclass(kind, Sized)
            or issubclass(kind, Mapping) != keyed
        ):
            number, row = next((i, row) for i, row in enumerate(rows, 1) if type(row) is kind)
            raise InputError(
                f"{origin}, row {number}: {repr(row)[:100]} is not a head, a relation and a tail"
                f"{', as keys like those of row 1' * keyed}."
            )
    if keyed:
        labels = list(dict.fromkeys(chain.from_iterable(rows)))
        return column_table(labels, [[row.get(key) for row in rows] for key in labels], origin)
    if set(map(type, chain.from_iterable(rows))) - {str}:
        rows = [list(map(as_text, row)) for row in rows]
    return Table.of_rows(origin, rows, in_order=in_order)


def mapping_table(source: Mapping[Any, Any], origin: str) -> Table:
    """From a list or a dict of values for each label, as ``DataFrame.to_dict`` gives them."""
    columns = list(source.values())
    if all(isinstance(column, Mapping) for column in columns):
        keys = dict.fromkeys(chain.from_iterable(columns))
        columns = [[column.get(key) for key in keys] for column in columns]
    sizes = {len(c) if isinstance(c, Sized) and not isinstance(c, str) else -1 for c in columns}
    if len(sizes) != 1 or -1 in sizes:
        raise InputError(
            f"{origin}: expected a list of facts, or columns of one length. Found the keys "
            f"{', '.join(map(str, list(source)[:10])) or 'of an empty object'}."
        )
    return column_table(list(source), columns, origin)


def column_table(labels: list[Any], columns: Sequence[Any], origin: str, **about: Any) -> Table:
    """Labels that only number the columns from 0 are no header."""
    kept = [i for i, label in enumerate(labels) if not str(label).startswith("__index_level_")]
    texts, codes = [str(labels[i]) for i in kept], new_codes()
    labelled = texts != [str(i) for i in range(len(kept))]
    cells = np.zeros((len(columns[0]) + labelled if kept else 0, len(kept)), np.int32)
    for place, i in enumerate(kept):
        values = columns[i] if set(map(type, columns[i])) <= {str} else map(as_text, columns[i])
        cells[:, place] = [codes[cell] for cell in chain([texts[place]] * labelled, values)]
    table = Table.of_codes(origin, list(codes), cells, labelled=labelled, **about)
    table.numbers[:] -= labelled
    return table


def network_table(network: Any, origin: str) -> Table:
    """A row for each edge of a networkx graph, and for an undirected one two.

    Its columns are ``source``, ``target`` and the edges' attributes. If none of those is text or
    called the relation, the graph has one relation.
    """
    names = {node: clean_name(str(node)) for node in network}
    if len(set(names.values())) < len(names):
        raise InputError(f"{origin}: two nodes have the same name as text.")
    defaults, edges = network.graph.get("edge_default", {}), []
    keyed = {"keys": True} if network.is_multigraph() else {}
    for u, v, *key, data in network.edges(data=True, **keyed):
        name = key[0] if key else data.get("id")  # which is how GraphML stores a key
        is_name = isinstance(name, str) and not re.fullmatch(r"e?\d+", name)
        edges.append((u, v, {**({"key": name} if is_name else {}), **defaults, **data}))
    if not network.is_directed():
        edges += [(v, u, data) for u, v, data in edges if u != v]
    keys = [key for key in dict.fromkeys(key for *_, data in edges for key in data) if key != "id"]
    labels = ["source", "target", *(f"edge {k}" if k in ("source", "target") else k for k in keys)]
    columns: list[list[Any]] = [[names[edge[end]] for edge in edges] for end in (0, 1)]
    columns += [[data.get(key) for *_, data in edges] for key in keys]
    textual = [i for i in range(2, len(labels)) if any(isinstance(v, str) for v in columns[i])]
    if not find_roles(list(map(str, labels))).relations and len(textual) < 2:
        labels.append("relation")
        columns.append(columns[textual[0]] if textual else [ONLY_RELATION] * len(edges))
    return column_table(labels, columns, origin, entities=tuple(names.values()))


def as_text(cell: Any) -> str:
    if isinstance(cell, str | Integral):
        return str(cell)
    return "" if cell is None or str(cell) in ("nan", "<NA>", "NaT") else f"{NOT_TEXT}{cell}"
