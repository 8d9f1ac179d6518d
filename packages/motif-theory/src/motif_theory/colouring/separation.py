"""Whether a motif set tells two links of a graph apart, and how deep a model must be for it."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple

from motif_theory.architectures import ArchitectureLike, as_architecture
from motif_theory.colouring import colour_links
from motif_theory.graphs.graph import Graph


class Separation(NamedTuple):
    """The fewest rounds of stage one that suffice, and with those the fewest of stage two."""

    separated: bool
    relation_rounds: int | None = None
    entity_rounds: int | None = None

    def __bool__(self) -> bool:
        return self.separated


def separate(
    graph: Graph,
    motifs: ArchitectureLike,
    first: Sequence[str],
    second: Sequence[str],
    *,
    inverses: bool = False,
    distinct: bool = False,
    weighted: bool = False,
) -> Separation:
    """Find out whether a motif set or a model can tell two links of a graph apart.

    Args:
        graph: The graph.
        motifs: A motif set with any prefixes, or a model, as ``as_architecture`` reads them.
        first: A head, a relation and a tail. It need not be a fact.
        second: The other link.
        inverses: Whether to add the inverse of every fact.
        distinct: Whether the lift drops the tuples that repeat a relation.
        weighted: Whether its hyperedges have their support and confidences.

    Returns:
        Whether they are ``separated``, and after how many rounds.

    >>> chain = Graph.from_triples((str(i), "r", str(i + 1)) for i in range(8))
    >>> separate(chain, "ultra", ("0", "r", "4"), ("0", "r", "5"))
    Separation(separated=True, relation_rounds=0, entity_rounds=4)
    """
    model = as_architecture(motifs, inverses=inverses, distinct=distinct, weighted=weighted)

    def apart(relation_rounds: int | None, entity_rounds: int | None) -> bool:
        links = first, second
        colours = colour_links(
            graph, model, links, relation_rounds=relation_rounds, entity_rounds=entity_rounds
        )
        return colours[0] != colours[1]

    if not apart(None, None):
        return Separation(False)
    relation_rounds = _least(lambda rounds: apart(rounds, None))
    return Separation(True, relation_rounds, _least(lambda rounds: apart(relation_rounds, rounds)))


def _least(suffices: Callable[[int], bool]) -> int:
    low = high = 0
    while not suffices(high):
        low, high = high + 1, 2 * high + 1
    return bisect_left(range(high), True, low, key=suffices)
