"""Graphs of PyTorch Geometric."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from motif_theory import Graph, InputError
from motif_theory.rows import Ints, rows_among

if TYPE_CHECKING:
    from torch_geometric.data import Data

_MOST_SPARSE_FEATURES = 2**24  # that are made dense


def is_pyg(source: object, name: str | None = None) -> bool:
    return any(
        kind.__module__.startswith("torch_geometric.") and name in (None, kind.__name__)
        for kind in type(source).__mro__
    )


def from_pyg(data: Any) -> Graph:
    if is_pyg(data, "Batch"):
        if data.num_graphs != 1:
            raise InputError(
                f"This Batch holds {data.num_graphs} graphs, which would be taken for one. Give "
                "each of batch.to_data_list() on its own."
            )
        data = data.get_example(0)
    if not hasattr(data, "edge_stores"):
        raise InputError(f"A PyG graph is a Data or a HeteroData, not a {type(data).__name__}.")
    for store in data.edge_stores:
        _refuse_held_out_edges(store)
    return _from_hetero_data(data) if is_pyg(data, "HeteroData") else _from_data(data)


def to_pyg(graph: Graph) -> Data:
    """Convert a graph for PyTorch Geometric.

    Args:
        graph: The graph.

    Returns:
        A ``Data`` with the names and any features, which ``as_graph`` reads back.
    """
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


def _refuse_held_out_edges(store: Any) -> None:
    """A mask that divides the edges means that some are no facts for the model to see."""
    edges = getattr(getattr(store, "edge_index", None), "shape", [0])[-1]
    for key, mask in store.items():
        if "mask" in key and key.startswith(("train", "val", "test")) and len(mask) == edges:
            chosen = torch.as_tensor(mask).bool()
            if chosen.any() and not chosen.all():
                raise InputError(
                    f"This PyG graph has a {key} on its edges, so the model would see the ones "
                    "that are held out. Give data.edge_subgraph(train_mask) as the graph, and "
                    "data.edge_subgraph(test_mask) as the targets."
                )


def _are_inverses(facts: Ints, others: Ints) -> bool:
    turned = others[:, ::-1]
    return bool(len(facts) and rows_among(facts, turned).all() and rows_among(turned, facts).all())


def _from_hetero_data(data: Any) -> Graph:
    """Node 3 of the type ``paper`` is ``paper:3``, unless the type has ``entity_names``.

    Edge types that share a name, as ``to`` often is, are named ``author:to:paper`` and so on. The
    ``rev_`` types that ``ToUndirected`` adds are left out.
    """
    entities: list[str] = []
    ranges, pairs = {}, {}
    for kind, store in data.node_items():
        names = store.get("entity_names") or [f"{kind}:{i}" for i in range(store.num_nodes or 0)]
        ranges[kind] = len(entities), len(names)
        entities += names
    for edge_type, store in data.edge_items():
        firsts, sizes = np.array([ranges.get(kind, (0, 0)) for kind in edge_type[::2]]).T
        ends = store.edge_index.cpu().numpy().T if "edge_index" in store else None
        if ends is None or ((ends < 0) | (ends >= sizes)).any():
            raise InputError(
                f"The edge type {edge_type} needs an edge_index within the num_nodes of its types."
            )
        pairs[edge_type] = ends + firsts
    for head, name, tail in list(pairs):
        if (inverse := pairs.pop((tail, f"rev_{name}", head), None)) is None:
            continue
        if not rows_among(inverse[:, ::-1], pairs[head, name, tail]).all():
            raise InputError(
                f"The edge type rev_{name} has edges that {name} lacks, which would give held-out "
                "facts away. Delete it: the model adds inverse facts itself."
            )
    middles = [middle for _, middle, _ in pairs]
    relations = [t[1] if middles.count(t[1]) == 1 else ":".join(t) for t in pairs]
    facts = [np.insert(ends, 1, relation, axis=1) for relation, ends in enumerate(pairs.values())]
    return Graph(entities, relations, np.concatenate([np.empty((0, 3), np.int64), *facts]))


def _from_data(data: Any) -> Graph:
    edges, types = getattr(data, "edge_index", None), getattr(data, "edge_type", None)
    if edges is None or types is None or types.dim() != 1 or edges.shape != (2, len(types)):
        raise InputError(
            "A PyG graph needs edge_index, of shape (2, facts), and edge_type, of shape (facts,)."
        )
    heads, tails = edges.cpu().numpy()
    relations = types.cpu().numpy()
    relation_count = int(getattr(data, "num_relations", relations.max(initial=-1) + 1))
    relation_names = getattr(data, "relation_names", None)
    graph = Graph(
        getattr(data, "entity_names", None) or map(str, range(data.num_nodes)),
        relation_names or map(str, range(relation_count)),
        np.column_stack([heads, relations, tails]),
    )
    if not relation_names:
        _refuse_inverses(graph)
    sizes = {"x": len(graph.entities), "relation_x": len(graph.relations)}
    return graph.with_features(*(_features(getattr(data, x, None), n) for x, n in sizes.items()))


def _refuse_inverses(graph: Graph) -> None:
    """Data sets often number the inverse of r as r + R, or as r + 1."""
    half, relations = len(graph.relations) // 2, graph.facts[:, 1]
    for shift, is_added in (half, relations >= half), (1, relations % 2 == 1):
        if half and _are_inverses(
            graph.facts[~is_added], graph.facts[is_added] - np.array([0, shift, 0])
        ):
            kept = f"data.edge_type < {half}" if shift == half else "data.edge_type % 2 == 0"
            raise InputError(
                f"This PyG graph has the inverse of every edge already, as the type r + {shift}. "
                f"The model adds those itself, so give data.edge_subgraph({kept}). If they are "
                "relations in their own right, set relation_names."
            )


def _features(values: Any, count: int) -> np.ndarray | None:
    """A row of numbers for each, or None. Only a model that reads features will miss them."""
    if not isinstance(values, torch.Tensor | np.ndarray) or not values.ndim or len(values) != count:
        return None
    values = torch.as_tensor(values).detach().cpu()
    if values.layout != torch.strided and values.numel() > _MOST_SPARSE_FEATURES:
        return None
    table = values.to_dense().double().unsqueeze(-1).flatten(1)
    return table.numpy() if table.isfinite().all() else None
