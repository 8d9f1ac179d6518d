"""Which entities may answer a query."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from motif_theory import Graph, InputError
from motif_theory.graphs.nodes import LABEL_PROPERTIES, Directory
from motif_theory.rows import Ints

Names = str | Iterable[str] | None


class Candidates:
    """The entities of some types and of a list. An RDF literal answers only where others do."""

    def __init__(self, graph: Graph, types: Names = None, names: Names = None) -> None:
        self._graph = graph
        self._chosen: NDArray[np.bool_] | None = None
        if types is not None or names is not None:
            self._chosen = np.ones(len(graph.entities), np.bool_)
            if types is not None:
                self._chosen &= _of_types(graph, _listed(types))
            if names is not None:
                ids = [graph.entity_id(name) for name in _listed(names)]
                self._chosen &= np.isin(np.arange(len(graph.entities)), ids)

    def excluded(self, relations: Ints) -> NDArray[np.bool_] | None:
        """For each query relation, inverse ones too, the entities that may not answer it."""
        graph = self._graph
        if not graph.nodes.literals:
            shape = len(relations), len(graph.entities)
            return None if self._chosen is None else np.broadcast_to(~self._chosen, shape)
        takes = np.pad(graph.takes_literals, (0, len(graph.relations)))[relations]
        excluded: NDArray[np.bool_] = ~takes[:, None] & graph.is_literal
        return excluded if self._chosen is None else excluded | ~self._chosen


def relations_to_search(graph: Graph, relation: str | None) -> Ints:
    """The one that is named, or all but those that only give labels."""
    if relation is not None:
        return np.array([graph.relation_id(relation)])
    return np.flatnonzero([name not in LABEL_PROPERTIES for name in graph.relations])


def _listed(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _of_types(graph: Graph, wanted: list[str]) -> NDArray[np.bool_]:
    types = [graph.nodes.types.get(name, ()) for name in graph.entities]
    if not (known := dict.fromkeys(kind for own in types for kind in own)):
        raise InputError("The graph's entities have no types. Give a table of them with --nodes.")
    directory = Directory("type", known, graph.nodes)
    found = {(kind if kind in known else directory.find(kind, known)).casefold() for kind in wanted}
    chosen = {kind for kind in known if kind.casefold() in found}
    return np.array([not chosen.isdisjoint(own) for own in types])
