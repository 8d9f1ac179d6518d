"""Pictures of small graphs and of Hasse diagrams. Names are drawn as they are, never as markup."""

from __future__ import annotations

import io
import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from motif_theory.errors import InputError
from motif_theory.graphs.graph import Graph, Triple
from motif_theory.output.files import write_atomically
from motif_theory.output.progress import stage
from motif_theory.text import FilePath, printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_PANELS = 36
_PANEL_INCHES = 2.6

Panel = tuple[str, list[Triple], list[Triple]]  # a title, facts, and links that are asked about


def save_figure(figure: Figure, path: FilePath) -> None:
    path = Path(path)
    write_atomically(path.parent, {path.name: figure_bytes(figure, picture_kind(path))})


def picture_kind(path: Path) -> str:
    if (kind := path.suffix[1:].lower()) not in ("svg", "png"):
        raise InputError(f"{path}: the name of a picture must end in .svg or .png.")
    return kind


@stage("Drawing")
def figure_bytes(figure: Figure, kind: str) -> bytes:
    from matplotlib import rc_context
    from matplotlib.text import Text

    for text in figure.findobj(Text):
        text.set_parse_math(False)
    content = io.BytesIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "motif"}):
        figure.savefig(content, format=kind, metadata={"Date": None} if kind == "svg" else {})
    return content.getvalue()


def connected_parts(facts: list[Triple], links: list[Triple]) -> list[Panel]:
    """The connected parts, and first those that have a link."""
    whole = Graph.from_triples([*links, *facts])
    part_of = dict(zip(whole.entities, _network(whole).components().membership, strict=True))
    panels: list[Panel] = [("", [], []) for _ in set(part_of.values())]
    for column, triples in (1, facts), (2, links):
        for triple in triples:
            panels[part_of[triple[0]]][column].append(triple)
    return panels


def panel_figure(panels: list[Panel], what: str, inches: float = _PANEL_INCHES) -> Figure:
    from matplotlib.figure import Figure

    shown = panels[:MAX_PANELS]
    columns = max(1, len(shown) if len(shown) <= 4 else math.ceil(math.sqrt(len(shown))))
    rows = max(1, math.ceil(len(shown) / columns))
    figure = Figure(figsize=(inches * columns, inches * rows), layout="constrained")
    relations = dict.fromkeys(fact[1] for _, facts, _ in shown for fact in facts)
    colours = {name: f"C{i % 10}" for i, name in enumerate(relations)}
    for place, panel in enumerate(shown, 1):
        _draw_graph(figure.add_subplot(rows, columns, place), panel, colours)
    if len(panels) > len(shown):
        figure.suptitle(f"The first {len(shown)} of {len(panels):,} {what}")
    return figure


def _draw_graph(axes: Axes, panel: Panel, colours: dict[str, str]) -> None:
    title, facts, links = panel
    graph = Graph.from_triples(facts + links)
    places = np.array(_network(graph).layout_kamada_kawai().coords)
    places -= (places.max(axis=0) + places.min(axis=0)) / 2
    where = dict(zip(graph.entities, places / (np.abs(places).max() or 1), strict=True))
    between = Counter(frozenset(triple[::2]) for triple in facts + links)
    drawn: Counter[frozenset[str]] = Counter()
    for number, (head, relation, tail) in enumerate(facts + links):
        ends, asked = frozenset((head, tail)), number >= len(facts)
        start, end, shrink = where[head], where[tail], 10
        if head == tail:
            start, end = start + np.array([[-0.1, 0.1], [0.1, 0.1]])
            bend, shrink = -4.0 - 3 * drawn[ends], 0
        else:
            bend = 0.5 * (drawn[ends] - (between[ends] - 1) / 2) * (1 if head < tail else -1)
        drawn[ends] += 1
        colour = "black" if asked else colours[relation]
        arrow = {"arrowstyle": "-|>", "color": colour, "linestyle": "--" if asked else "-"}
        shape = {"connectionstyle": f"arc3,rad={bend}", "shrinkA": shrink, "shrinkB": shrink}
        axes.annotate("", tuple(end), tuple(start), arrowprops=arrow | shape)
        across = np.array([end[1] - start[1], start[0] - end[0]])
        box = {"boxstyle": "round,pad=0.1", "color": "white"}
        _label(axes, (start + end + bend * across) / 2, relation + "?" * asked, box, colour)
    for name, place in where.items():
        outline = "circle" if len(name) <= 5 else "round"
        _label(axes, place, name, {"boxstyle": outline, "facecolor": "0.93", "edgecolor": "0.4"})
    axes.set(xlim=(-1.5, 1.5), ylim=(-1.35, 1.65), aspect="equal", title=printable(title))
    axes.set_axis_off()


def hasse_figure(
    classes: Sequence[Sequence[str]], edges: Sequence[tuple[int, int]], complete: bool
) -> Figure:
    from matplotlib.figure import Figure

    heights: list[int] = []
    for j in range(len(classes)):
        heights.append(max((heights[i] + 1 for i, upper in edges if upper == j), default=0))
    places = [(heights[:j].count(h) - (heights.count(h) - 1) / 2, h) for j, h in enumerate(heights)]
    across, up = max(map(heights.count, heights), default=1), max(heights, default=0) + 1
    figure = Figure(figsize=(2.4 * across + 1, 1.1 * up + 0.5), layout="constrained")
    axes = figure.add_subplot(xlim=(-across / 2, across / 2), ylim=(-0.5, up - 0.5))
    for i, j in edges:
        axes.plot(*zip(places[i], places[j], strict=True), color="0.4")
    for names, place in zip(classes, places, strict=True):
        _label(axes, place, " = ".join(names), {"boxstyle": "round,pad=0.5", "facecolor": "0.93"})
    axes.set_title("Higher is stronger" + ", as far as is known" * (not complete), fontsize=9)
    axes.set_axis_off()
    return figure


def _label(axes: Axes, place: Any, text: str, box: dict[str, str], colour: str = "black") -> None:
    x, y = place
    axes.text(
        x, y, printable(text), ha="center", va="center", size=8, color=colour, bbox=box, zorder=4
    )


def _network(graph: Graph) -> Any:
    import igraph

    return igraph.Graph(len(graph.entities), graph.facts[:, ::2].tolist())
