"""The forms in which a graph may be given, and what is computed once for each."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Iterable
from numbers import Integral
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, TypeAlias, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import torch

from motif_theory import Graph, InputError, read_graph, read_triples
from motif_theory.graph import Triple
from motif_theory.reading import FactSource

if TYPE_CHECKING:
    from torch_geometric.data import Data

GraphLike: TypeAlias = "Graph | Data | FactSource"
Options = ParamSpec("Options")
Result = TypeVar("Result")


def as_graph(source: GraphLike) -> Graph:
    """Our graph, from itself, from PyG's, or from anything that ``read_graph`` reads."""
    if isinstance(source, Graph):
        return source
    if not _is_pyg(source):
        return read_graph(source)
    return _from_hetero_data(source) if _is_pyg(source, "HeteroData") else _from_data(source)


def as_triples(source: GraphLike) -> list[Triple]:
    """Named triples from the same forms. A file or a list keeps its repeats."""
    if isinstance(source, Graph) or _is_pyg(source):
        return as_graph(source).triples()
    return read_triples(source)


def as_sources(sources: GraphLike | Iterable[GraphLike]) -> list[GraphLike]:
    """A list of graphs in any of those forms, from one graph or from several."""
    is_table = hasattr(sources, "shape") or hasattr(sources, "mapped_triples")
    if isinstance(sources, str | os.PathLike | Graph) or is_table or _is_pyg(sources):
        return [sources]
    items: list[Any] = list(sources)
    first = items[0] if items else None
    is_row = isinstance(first, tuple | list) and any(isinstance(x, str | Integral) for x in first)
    return [items] if is_row or isinstance(first, dict) else items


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


class once_per_graph(Generic[Options, Result]):
    """Keep a function's results for as long as the graph lives. They must not refer to it."""

    def __init__(self, function: Callable[Concatenate[Graph, Options], Result]) -> None:
        self._function = function
        self.results: WeakKeyDictionary[Graph, dict[Hashable, Result]] = WeakKeyDictionary()

    def __call__(self, graph: Graph, /, *args: Options.args, **kwargs: Options.kwargs) -> Result:
        known, key = self.results.setdefault(graph, {}), (args, *kwargs.items())
        if key not in known:
            known[key] = self._function(graph, *args, **kwargs)
        return known[key]


def _is_pyg(source: object, name: str | None = None) -> bool:
    return any(
        kind.__module__.startswith("torch_geometric.") and name in (None, kind.__name__)
        for kind in type(source).__mro__
    )


def _from_hetero_data(data: Any) -> Graph:
    """Node 3 of the type ``paper`` is ``paper:3``, unless the type has ``entity_names``.

    Edge types that share a name, as ``to`` often is, are named ``author:to:paper`` and so on.
    """
    entities: list[str] = []
    ranges = {}
    for kind, store in data.node_items():
        names = store.get("entity_names") or [f"{kind}:{i}" for i in range(store.num_nodes or 0)]
        ranges[kind] = len(entities), len(names)
        entities += names
    middles = [middle for _, middle, _ in data.edge_types]
    relations = [t[1] if middles.count(t[1]) == 1 else ":".join(t) for t in data.edge_types]
    facts = [np.empty((0, 3), np.int64)]
    for relation, (edge_type, store) in enumerate(data.edge_items()):
        firsts, sizes = np.array([ranges.get(kind, (0, 0)) for kind in edge_type[::2]]).T
        ends = store.edge_index.cpu().numpy().T if "edge_index" in store else None
        if ends is None or ((ends < 0) | (ends >= sizes)).any():
            raise InputError(
                f"The edge type {edge_type} needs an edge_index within the num_nodes of its types."
            )
        facts.append(np.insert(ends + firsts, 1, relation, axis=1))
    return Graph(entities, relations, np.concatenate(facts))


def _from_data(data: Any) -> Graph:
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
