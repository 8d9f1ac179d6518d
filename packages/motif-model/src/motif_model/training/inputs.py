"""Reading the graphs, validation facts and filters that ``train`` is given."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from motif_model.data.sources import (
    GraphLike,
    as_graph,
    as_links,
    as_sources,
    require_shared_names,
    source_label,
)
from motif_theory import Graph, InputError
from motif_theory.graphs.graph import Triple
from motif_theory.graphs.reading import ReadKeywords


class Input(NamedTuple):
    """One graph to train on, with what belongs to it."""

    name: str
    graph: Graph
    validation: list[Triple] | None
    validation_graph: Graph | None
    filters: list[Triple]


def read_inputs(
    graphs: GraphLike | Sequence[GraphLike] | Mapping[str, GraphLike],
    validation: GraphLike | Sequence[GraphLike | None] | None,
    validation_graphs: GraphLike | Sequence[GraphLike | None] | None,
    filters: GraphLike | Sequence[GraphLike],
    reading: ReadKeywords,
) -> list[Input]:
    if isinstance(graphs, Mapping):
        named = list(graphs.items())
    else:
        named = [(_name(source, i), source) for i, source in enumerate(as_sources(graphs))]
    if not named:
        raise InputError("Give at least one graph to train on.")
    inputs, contexts = [], []
    for (name, source), facts, other in zip(
        named,
        _one_each(validation, len(named), "facts"),
        _one_each(validation_graphs, len(named), "graphs"),
        strict=True,
    ):
        graph = as_graph(source, **reading)
        context = graph if other is None else as_graph(other, **reading)
        links = None if facts is None else as_links(facts, context, **reading)
        if links:
            require_shared_names(context, links, source_label(facts, f"The validation of {name}"))
        inputs.append(Input(name, graph, links, None if other is None else context, []))
        contexts.append(context)
    for source in as_sources(filters):  # each belongs to the graphs that it shares names with
        errors = []
        for own, context in zip(inputs, contexts, strict=True):
            try:
                links = as_links(source, context, **reading)
                require_shared_names(
                    context, links, source_label(source, "A filter"), or_covers=True
                )
                own.filters.extend(links)
            except InputError as error:
                errors.append(error)
        if len(errors) == len(inputs):
            raise errors[0]
    return inputs


def _one_each(
    sources: GraphLike | Sequence[GraphLike | None] | None, count: int, kind: str
) -> Sequence[GraphLike | None]:
    if sources is None:
        return [None] * count
    if len(given := as_sources(sources)) != count:
        raise InputError(
            f"Give validation {kind} once for each graph, not {len(given)} for {count}."
        )
    return given


def _name(source: GraphLike, number: int) -> str:
    """A file's name with its folder's, which tells ``a/train.txt`` from ``b/train.txt``."""
    if isinstance(source, str | os.PathLike):
        return "/".join(Path(source).parts[-2:]).lstrip("/")
    return f"graph {number + 1}"
