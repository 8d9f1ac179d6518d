"""A graph with two links that one architecture confuses and another tells apart."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from motif_theory.architectures import ArchitectureLike
from motif_theory.colouring import colour_links
from motif_theory.graphs.graph import Graph, Triple
from motif_theory.output.drawing import connected_parts, figure_bytes, panel_figure
from motif_theory.refinement.pieces import Piece, named_facts

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_WITNESS_FACTS = 10_000


@dataclass(frozen=True)
class Witness:
    """The graph lists no inverse facts, also where the comparison adds them."""

    graph: Graph
    links: tuple[Triple, Triple]

    @classmethod
    def of(cls, facts: Iterable[Triple], links: Sequence[Sequence[str]]) -> Witness:
        """From facts and two links, whose entities and relations need no fact."""
        first, second = ((head, relation, tail) for head, relation, tail in links)
        graph = Graph.from_triples(facts, relations=[first[1], second[1]])
        return cls(graph.with_names_of(links), (first, second))

    def separated_by(self, motifs: ArchitectureLike, *, inverses: bool = False) -> bool:
        first, second = colour_links(self.graph, motifs, self.links, inverses=inverses)
        return first != second

    def proves(
        self, weaker: ArchitectureLike, stronger: ArchitectureLike, *, inverses: bool = False
    ) -> bool:
        """Check with the colouring that ``weaker`` does not refine ``stronger``."""
        return not self.separated_by(weaker, inverses=inverses) and self.separated_by(
            stronger, inverses=inverses
        )

    def turned(self) -> Witness:
        """With the ends of each link swapped, for messages that run the other way."""
        return Witness(self.graph, (self.links[0][::-1], self.links[1][::-1]))

    def to_dict(self) -> dict[str, Any]:
        return {
            "facts": [list(fact) for fact in self.graph.triples()],
            "relations": list(self.graph.relations),
            "links": [list(link) for link in self.links],
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Witness:
        first, second = map(tuple, saved["links"])
        graph = Graph.from_triples(saved["facts"], relations=saved["relations"])
        return cls(graph.with_names_of([first, second]), (first, second))

    def figure(self) -> Figure:
        return panel_figure(
            connected_parts(self.graph.triples(), [*self.links]), "parts of the graph"
        )

    def _repr_svg_(self) -> str:
        return figure_bytes(self.figure(), "svg").decode()


def two_sided_witness(side_a: Iterable[Piece], side_b: Iterable[Piece], probed: int = 0) -> Witness:
    """Join sides with the relations a1, a2, ... and b1, b2, ...

    Its links compare the twins at the place ``probed``: by default, a1 with b1.
    """
    facts = [*named_facts(side_a, "a", "x"), *named_facts(side_b, "b", "y")]
    probes = [("u1", f"a{probed + 1}", "v1"), ("u2", f"b{probed + 1}", "v2")]
    return Witness.of(facts + probes, (("u1", "q", "v1"), ("u2", "q", "v2")))
