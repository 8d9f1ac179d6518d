"""A graph with two links that one motif set confuses and another tells apart."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from motif_theory.colouring import colour_links
from motif_theory.graphs.graph import Graph, Triple
from motif_theory.motifs.motif import Motif
from motif_theory.motifs.sets import MotifSetLike
from motif_theory.output.drawing import connected_parts, figure_bytes, panel_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Witness:
    """The graph lists no inverse facts, also where the comparison adds them."""

    graph: Graph
    links: tuple[Triple, Triple]

    def separated_by(self, motifs: MotifSetLike, *, inverses: bool = False) -> bool:
        first, second = colour_links(self.graph, motifs, self.links, inverses=inverses)
        return first != second

    def proves(self, weaker: MotifSetLike, stronger: MotifSetLike, *, inverses: bool) -> bool:
        """Check with the colouring that ``weaker`` does not refine ``stronger``."""
        return self.separated_by(stronger, inverses=inverses) and not self.separated_by(
            weaker, inverses=inverses
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "facts": [list(fact) for fact in self.graph.triples()],
            "relations": list(self.graph.relations),
            "links": [list(link) for link in self.links],
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Witness:
        first, second = map(tuple, saved["links"])
        return cls(
            Graph.from_triples(saved["facts"], relations=saved["relations"]), (first, second)
        )

    def figure(self) -> Figure:
        return panel_figure(
            connected_parts(self.graph.triples(), [*self.links]), "parts of the graph"
        )

    def _repr_svg_(self) -> str:
        return figure_bytes(self.figure(), "svg").decode()


# A copy of a motif on fresh entities, with the number that each of its relations takes.
Placement = tuple[Motif, Sequence[int]]


def two_sided_witness(side_a: Iterable[Placement], side_b: Iterable[Placement]) -> Witness:
    """Join sides with the relations a1, a2, ... and b1, b2, ... Its links compare a1 with b1."""
    facts = [*placed_facts(side_a, "a", "x"), *placed_facts(side_b, "b", "y")]
    graph = Graph.from_triples([*facts, ("u1", "a1", "v1"), ("u2", "b1", "v2")], relations=["q"])
    return Witness(graph, (("u1", "q", "v1"), ("u2", "q", "v2")))


def placed_facts(side: Iterable[Placement], relation_stem: str, entity_stem: str) -> list[Triple]:
    """The facts of all the copies, with numbered names."""
    facts, first = [], 1
    for motif, relations in side:
        facts += [
            (
                f"{entity_stem}{first + h}",
                f"{relation_stem}{relations[r] + 1}",
                f"{entity_stem}{first + t}",
            )
            for h, r, t in motif.facts
        ]
        first += len(motif.entities)
    return facts
