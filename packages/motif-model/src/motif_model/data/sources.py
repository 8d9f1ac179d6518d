"""The forms in which a graph may be given, and what is computed once for each."""

from __future__ import annotations

import os
from collections.abc import Iterable
from numbers import Integral
from typing import TYPE_CHECKING, Any, Unpack

from motif_model.data.pyg import from_pyg, is_pyg
from motif_theory import Graph, InputError, read_graph, read_links
from motif_theory.graphs.graph import Triple
from motif_theory.graphs.reading import FactSource, ReadKeywords
from motif_theory.rows import Ints
from motif_theory.text import file_label

if TYPE_CHECKING:
    from torch_geometric.data import Data

type GraphLike = Graph | Data | FactSource
_LEAST_SHARED = 0.2


def as_graph(source: GraphLike, **options: Unpack[ReadKeywords]) -> Graph:
    """Convert a graph once, so that what a model computes on it is kept between calls.

    Args:
        source: A ``Graph``, PyG's ``Data`` or ``HeteroData``, or what ``read_graph`` reads.
        **options: Those of ``read_graph``, such as ``columns``.

    Returns:
        The graph.
    """
    if isinstance(source, Graph):
        return source
    return from_pyg(source) if is_pyg(source) else read_graph(source, **options)


def as_links(source: GraphLike, graph: Graph, **options: Unpack[ReadKeywords]) -> list[Triple]:
    """Named links about a graph, from the same forms. A file or a list keeps its repeats."""
    if isinstance(source, Graph) or is_pyg(source):
        return as_graph(source).triples()
    return read_links(source, graph, **options)


def as_sources(sources: GraphLike | Iterable[GraphLike]) -> list[GraphLike]:
    """A list of graphs in any of those forms, from one graph or from several."""
    is_table = any(hasattr(sources, mark) for mark in ("shape", "mapped_triples", "is_multigraph"))
    if isinstance(sources, str | os.PathLike | Graph) or is_table or is_pyg(sources):
        return [sources]
    items: list[Any] = list(sources)
    first = items[0] if items else None
    is_row = isinstance(first, tuple | list) and any(isinstance(x, str | Integral) for x in first)
    return [items] if is_row or isinstance(first, dict) else items


def source_label(source: GraphLike, otherwise: str) -> str:
    return file_label(source) if isinstance(source, str | os.PathLike) else otherwise


def known_ids(graph: Graph, triples: list[Triple]) -> Ints:
    """The ids of those triples whose names the graph has."""
    return graph.ids(filter(graph.has_names, triples))


def require_shared_names(
    graph: Graph, triples: list[Triple], label: str, *, or_covers: bool = False
) -> None:
    """Refuse links that seem to be about another graph, or to have their columns mixed up.

    With ``or_covers``, they may instead be about much more than this graph.
    """
    shares = graph.known_shares(triples)
    if not triples or min(shares) >= _LEAST_SHARED:
        return
    if or_covers and min(Graph.from_triples(triples).known_shares(graph.triples())) >= 0.5:
        return
    raise InputError(
        f"{label} hardly shares a name with the graph, which has {shares[0]:.0%} of its heads and "
        f"tails and {shares[1]:.0%} of its relations. It starts with [{' | '.join(triples[0])}]. "
        "Check the file, and the order of its columns."
    )
