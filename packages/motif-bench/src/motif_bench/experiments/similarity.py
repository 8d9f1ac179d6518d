"""Figure 9: the cosine similarity between the embeddings of a graph's relations."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from motif_model import MotifModel, embed_relations
from motif_theory import Graph
from motif_theory.output.drawing import save_figure
from motif_theory.text import printable

_MOST_LABELS = 30


class Similarity(NamedTuple):
    model: str
    query: str
    relations: list[str]
    cosines: NDArray[np.floating]

    @property
    def mean(self) -> float:
        """Between different relations."""
        count = len(self.relations)
        return float((self.cosines.sum() - self.cosines.trace()) / max(count * (count - 1), 1))


def similarities(
    models: dict[str, MotifModel], graph: Graph, queries: list[str]
) -> list[Similarity]:
    """With no queries given, they are the two relations that have most facts."""
    frequent = np.argsort(-np.bincount(graph.facts[:, 1]), kind="stable")[:2]
    found = []
    for name, model in models.items():
        for query in queries or [graph.relations[r] for r in frequent]:
            states = embed_relations(graph, query, model=model)
            rows = np.array(list(states.values()))
            rows /= np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-12)
            found.append(Similarity(name, query, list(states), rows @ rows.T))
    return found


def draw_similarities(found: list[Similarity], path: Path) -> None:
    from matplotlib.figure import Figure

    rows = len({panel.model for panel in found})
    columns = len(found) // rows
    figure = Figure(figsize=(3.6 * columns + 3, 3.8 * rows), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False)
    lowest = min(0.0, *(panel.cosines.min() for panel in found))
    for place, (axes, panel) in enumerate(zip(grid.flat, found, strict=True)):
        image = axes.imshow(panel.cosines, vmin=lowest, vmax=1, aspect="auto")
        axes.set_title(printable(f"{panel.model}, given {panel.query}"), fontsize=8)
        labels = (
            panel.relations if place % columns == 0 and len(panel.relations) <= _MOST_LABELS else []
        )
        axes.set_yticks(range(len(labels)), list(map(printable, labels)), fontsize=6)
        axes.set_xticks([])
    figure.colorbar(image, ax=grid, label="cosine similarity", shrink=0.6)
    save_figure(figure, path)
