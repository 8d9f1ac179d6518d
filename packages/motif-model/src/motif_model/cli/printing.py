"""Printing links: by label for people, and by name with the labels beside for programs."""

from collections.abc import Sequence
from typing import Any

from motif_model.calibration.limits import too_small
from motif_theory import Graph
from motif_theory.cli.common import note, print_json
from motif_theory.output.tables import Number, Table

_NAMED = "head", "relation", "tail", "likelier", "competes_with"

Row = dict[str, Any]


def labels_of(graph: Graph, row: Row) -> Row:
    """``head_label`` and so on, for a graph that has labels."""

    def labelled(key: str, name: Any) -> Any:
        if key == "relation":
            return graph.relation_label(name)
        return graph.label(name) if isinstance(name, str) else tuple(map(graph.label, name))

    has_labels = graph.nodes.labels or graph.nodes.prefixes
    return {f"{key}_label": labelled(key, row[key]) for key in _NAMED if has_labels and key in row}


def print_links(
    graph: Graph, rows: list[Row], columns: Sequence[str], as_json: bool, as_csv: bool
) -> None:
    """``columns`` are for an empty list. A table leaves out a probability that no row has."""
    labels = [labels_of(graph, row) for row in rows]
    if as_json or as_csv:
        rows = [row | own for row, own in zip(rows, labels, strict=True)]
    else:
        rows = [
            {key: own.get(f"{key}_label", value) for key, value in row.items()}
            for row, own in zip(rows, labels, strict=True)
        ]
    if as_json:
        return print_json(rows)
    header = [key for key, value in rows[0].items() if value is not None] if rows else columns

    def cell(value: Any) -> str:
        if isinstance(value, float):
            return Number(f"{value:.{6 if as_csv else 3}f}")
        return "; ".join(value) if isinstance(value, tuple) else str(value)

    table = Table(header, [[cell(row[key]) for key in header] for row in rows])
    return print(table.csv() if as_csv else table.terminal())


def note_no_probabilities(graph: Graph, rows: list[Row], wanted: bool | None) -> None:
    if wanted is None and rows and rows[0]["probability"] is None:
        reason = too_small(graph) or "Probabilities take a while here. --probabilities adds them."
        note(f"Note: {reason}")
