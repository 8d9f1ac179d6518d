"""Two graphs with one lift, which differ in which relation is whose inverse.

The relations and their inverses are numbered together. One graph pairs r with r XOR 1, and the
other with r XOR 2.
"""

from collections import Counter
from functools import lru_cache
from heapq import heappop, heappush

from motif_theory.architectures import Architecture
from motif_theory.lifting import lift
from motif_theory.refinement.pieces import Piece, disjoint_union, folded, joined, placed

MAX_TUPLES = 3_000

# The place of a motif in the set, and a tuple of relations.
Hyperedge = tuple[int, tuple[int, ...]]


def paired_graphs(model: Architecture, seeds: list[Hyperedge]) -> list[Piece]:
    """The two graphs with the least common lift that has the seeds, or none if it is too large."""
    pending: list[tuple[int, Hyperedge]] = []
    copies: dict[int, dict[Hyperedge, set[Hyperedge]]] = {1: {}, 2: {}}
    present: dict[int, set[Hyperedge]] = {1: set(), 2: set()}
    known: set[Hyperedge] = set()

    def add(edges: set[Hyperedge]) -> None:
        for edge in edges - known:  # wide tuples first: their copies bring many others along
            heappush(pending, (-len(set(edge[1])), edge))
        known.update(edges)

    add(set(seeds))
    while pending:
        if len(known) > MAX_TUPLES:
            return []
        edge = heappop(pending)[1]
        for pairing in 1, 2:
            if edge not in present[pairing]:
                copies[pairing][edge] = implied = _implied(model, edge, pairing)
                present[pairing] |= implied
                add(implied)
    return [_graph(model, copies[pairing], pairing) for pairing in (1, 2)]


def _implied(model: Architecture, edge: Hyperedge, pairing: int) -> set[Hyperedge]:
    """The hyperedges of a copy of one motif on one tuple."""
    kind, row = edge
    forward: list[int] = []
    for r in row:
        forward += [r] * (r not in forward and r ^ pairing not in forward)
    pattern = [forward.index(r) if r in forward else ~forward.index(r ^ pairing) for r in row]
    numbers = forward + [r ^ pairing for r in forward]
    found = _hyperedges(model, placed(model.motifs[kind], pattern), len(forward))
    return {(kind, tuple(numbers[r] for r in row)) for kind, row in found}


@lru_cache(maxsize=1024)
def _hyperedges(model: Architecture, piece: Piece, count: int) -> list[Hyperedge]:
    hypergraph = lift(disjoint_union([piece], [count])[0], model)
    return [
        (kind, tuple(row))
        for kind, edges in enumerate(hypergraph.hyperedges)
        for row in edges.tuples(MAX_TUPLES + 1).tolist()
    ]


def _graph(model: Architecture, copies: dict[Hyperedge, set[Hyperedge]], pairing: int) -> Piece:
    """The copies, less those whose hyperedges the others have too."""
    sources = Counter(edge for implied in copies.values() for edge in implied)
    pieces = []
    for (kind, row), implied in reversed(copies.items()):
        if all(sources[edge] > 1 for edge in implied):
            sources.subtract(implied)
            continue
        numbers = [r // 4 * 2 + bool(r & (3 - pairing)) for r in row]
        relations = [~n if r & pairing else n for r, n in zip(row, numbers, strict=True)]
        pieces.append(folded(placed(model.motifs[kind], relations)))
    return joined(reversed(pieces))
