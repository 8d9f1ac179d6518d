"""The one reader of facts.

``sources`` turns a file or an object of any format into a ``Table``. ``facts`` then finds its
``header`` and its ``columns``, in the same way for all of them.
"""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

from motif_theory.errors import InputError
from motif_theory.graphs.graph import Graph, Triple
from motif_theory.graphs.reading.facts import Reading, read_table
from motif_theory.graphs.reading.node_tables import NodeSource, read_names, read_nodes
from motif_theory.graphs.reading.options import Column, ReadKeywords, ReadOptions
from motif_theory.graphs.reading.rdf import own_blank_nodes
from motif_theory.graphs.reading.sources import FactSource, open_source
from motif_theory.graphs.reading.table import Table
from motif_theory.output.progress import stage

__all__ = [
    "FactSource",
    "ReadKeywords",
    "Reading",
    "read_facts",
    "read_graph",
    "read_links",
    "read_names",
    "read_triples",
    "with_node_table",
]


def read_graph(
    source: FactSource,
    *,
    columns: str | Sequence[Column] | None = None,
    header: bool | None = None,
    separator: str | None = None,
    quotes: bool | None = None,
    sheet: str | None = None,
    nodes: NodeSource | None = None,
    node_columns: str | Sequence[Column] | None = None,
) -> Graph:
    """Read a graph from a file or a table of facts. What is not given is found from the data.

    Args:
        source: A path, ``-`` for standard input, rows, a data frame, or a networkx graph.
        columns: The head, the relation and the tail, by name or numbered from 1. Two columns are
            a graph with one relation.
        header: Whether the first row names the columns.
        separator: What stands between the cells of a text file, such as ``";"`` or ``"tab"``.
        quotes: False if double quotes are part of the names, and True if they are CSV's.
        sheet: The sheet of a workbook.
        nodes: A table of ids with labels or types, in any of those forms, or a dict of labels.
        node_columns: Its id, label and type, by name or numbered from 1. "" leaves one out.

    Returns:
        The graph, in which a repeated row is one fact.

    Raises:
        InputError: If the source is faulty, or has two readings.

    >>> read_graph([("Ada", "Ben", "knows")], columns=[1, 3, 2]).triples()
    [('Ada', 'knows', 'Ben')]
    """
    graph = read_facts(
        source, columns=columns, header=header, separator=separator, quotes=quotes, sheet=sheet
    ).graph()
    return with_node_table(graph, nodes, node_columns)


def with_node_table(
    graph: Graph, nodes: NodeSource | None, columns: str | Sequence[Column] | None = None
) -> Graph:
    if nodes is None:
        if columns is not None:
            raise InputError("--node-columns is about the table of --nodes, and there is none.")
        return graph
    with stage("Reading nodes"):
        return graph.with_nodes(read_nodes(nodes, graph, columns))


def read_triples(source: FactSource, **options: Unpack[ReadKeywords]) -> list[Triple]:
    """Read the rows of a file or a table of facts.

    Args:
        source: Anything that ``read_graph`` reads.
        **options: Those of ``read_graph``.

    Returns:
        Every ``(head, relation, tail)``, in order and with repeats.

    >>> read_triples([("Tail", "Head", "Relation"), (7, " Ada ", "likes")])
    [('Ada', 'likes', '7')]
    """
    return read_facts(source, **options).triples()


def read_links(source: FactSource, graph: Graph, **options: Unpack[ReadKeywords]) -> list[Triple]:
    """Read links that belong to a graph, such as targets or queries.

    The graph's names settle doubts about the columns. Blank nodes of RDF are not the graph's.

    Args:
        source: Anything that ``read_graph`` reads.
        graph: The graph that the links are about.
        **options: Those that the graph was read with. They are left aside where the source has
            more of the graph's names without them, as our own output has.

    Returns:
        Every ``(head, relation, tail)``, in order and with repeats.
    """
    opened, readings, errors = open_source(source), [], []
    given = _checked(source, options)
    for choice in [given] + [ReadOptions()] * (given != ReadOptions()):
        try:
            table = opened(choice)
            has_blanks = table.is_rdf and any(name.startswith("_:") for name in table.names)
            if has_blanks and {*read_table(table, choice).triples()} != {*graph.triples()}:
                table = own_blank_nodes(table)
            readings.append(_filled(source, table, read_table(table, choice, graph)))
        except InputError as error:
            errors.append(error)
    if not readings:
        raise errors[0]

    def fit(reading: Reading) -> tuple[float, bool]:
        sample = replace(reading, rows=reading.rows[:1000]).triples()
        named = [reading.labels[c] for c in reading.columns if c < len(reading.labels)]
        return sum(graph.known_shares(sample)), named == ["head", "relation", "tail"]

    return max(readings, key=fit).triples()


def read_facts(source: FactSource, **options: Unpack[ReadKeywords]) -> Reading:
    """What ``read_graph`` reads, with how it was read."""
    checked = _checked(source, options)
    with stage("Reading facts"):
        table = open_source(source)(checked)
        return _filled(source, table, read_table(table, checked))


def _checked(source: FactSource, options: ReadKeywords) -> ReadOptions:
    """The integer labels of a data frame are its columns' names, as they are in pandas."""
    about_facts: dict[str, Any] = {k: v for k, v in options.items() if not k.startswith("node")}
    checked, labels = ReadOptions(**about_facts), list(getattr(source, "columns", ()))
    numbered = hasattr(source, "iloc") and all(isinstance(c, int) for c in checked.chosen)
    if numbered and checked.chosen and all(column in labels for column in checked.chosen):
        return replace(checked, columns=[labels.index(column) + 1 for column in checked.chosen])
    return checked


def _filled(source: FactSource, table: Table, reading: Reading) -> Reading:
    if isinstance(source, str | os.PathLike) and not len(reading.rows):
        raise InputError(f"{table.origin}: the file holds no facts.")
    return reading
