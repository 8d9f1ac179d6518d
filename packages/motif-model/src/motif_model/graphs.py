"""The forms in which a graph may be given, and what is computed once for each."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeAlias, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import torch

from motif_theory import Graph, InputError, read_graph, read_triples
from motif_theory.graph import Triple
from motif_theory.text import FilePath

if TYPE_CHECKING:
    from torch_geometric.data import Data

GraphLike: TypeAlias = "Graph | Data | FilePath | Iterable[Sequence[str]]"
Options = ParamSpec("Options")
Result = TypeVar("Result")


def as_graph(source: GraphLike) -> Graph:
    """Our graph, from itself, a PyG ``Data``, the path of a triple file, or named triples."""
    if isinstance(source, Graph):
        return source
    if isinstance(source, str | os.PathLike):
        return read_graph(source)
    return _from_pyg(source) if _is_pyg(source) else Graph.from_triples(source)


def as_triples(source: GraphLike) -> list[Triple]:
    """Named triples from the same forms. A file or a list keeps its repeats."""
    if isinstance(source, str | os.PathLike):
        return read_triples(source)
    if isinstance(source, Graph) or _is_pyg(source):
        return as_graph(source).triples()
    rows = list(source)
    Graph.from_triples(rows)  # checks them
    return [(head, relation, tail) for head, relation, tail in rows]


def as_sources(sources: GraphLike | Iterable[GraphLike]) -> list[GraphLike]:
    """A list of graphs in any of those forms, from one graph or from several."""
    if isinstance(sources, str | os.PathLike | Graph) or _is_pyg(sources):
        return [sources]
    items: list[Any] = list(sources)
    are_triples = items and isinstance(items[0], tuple | list) and str in map(type, items[0])
    return [items] if are_triples else items


def to_pyg(graph: Graph) -> Data:
    """The graph as a PyG ``Data`` that ``as_graph`` reads back."""
    from torch_geometric.data import Data

    features = {"x": graph.entity_features, "relation_x": graph.relation_features}
    return Data(
        edge_index=torch.tensor(graph.facts[:, ::2].T).contiguous(),
        edge_type=torch.tensor(graph.facts[:, 1]),
        num_nodes=len(graph.entities),
        num_relations=len(graph.relations),
        entity_names=list(graph.entities),
        relation_names=list(graph.relations),
        **{key: torch.tensor(x) for key, x in features.items() if x is not None},
    )


def once_per_graph(
    function: Callable[Concatenate[Graph, Options], Result],
) -> Callable[Concatenate[Graph, Options], Result]:
    """Keep a function's results for as long as the graph lives. They must not refer to it."""
    results: WeakKeyDictionary[Graph, dict[Hashable, Result]] = WeakKeyDictionary()

    @wraps(function)
    def cached(graph: Graph, /, *args: Options.args, **kwargs: Options.kwargs) -> Result:
        known, key = results.setdefault(graph, {}), (args, *kwargs.items())
        if key not in known:
            known[key] = function(graph, *args, **kwargs)
        return known[key]

    return cached


def _is_pyg(source: object) -> bool:
    return any(kind.__module__.startswith("torch_geometric.") for kind in type(source).__mro__)


def _from_pyg(data: Any) -> Graph:
    edges, types = getattr(data, "edge_index", None), getattr(data, "edge_type", None)
    if edges is None or types is None or types.dim() != 1 or edges.shape != (2, len(types)):
        raise InputError(
            "A PyG graph needs edge_index, of shape (2, facts), and edge_type, of shape (facts,)."
        )
    heads, tails = edges.cpu().numpy()
    relations = types.cpu().numpy()
    relation_count = int(getattr(data, "num_relations", relations.max(initial=-1) + 1))
    graph = Graph(
        getattr(data, "entity_names", None) or map(str, range(data.num_nodes)),
        getattr(data, "relation_names", None) or map(str, range(relation_count)),
        np.column_stack([heads, relations, tails]),
    )
    features = (getattr(data, key, None) for key in ("x", "relation_x"))
    return graph.with_features(*(x if x is None else x.detach().cpu().numpy() for x in features))
