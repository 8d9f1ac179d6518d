"""The small graphs that witnesses are made of. They share relations, and no entities."""

from collections.abc import Iterable, Sequence

import numpy as np

from motif_theory.graphs.graph import Graph, IdTriple, Triple
from motif_theory.motifs.homomorphism import core
from motif_theory.motifs.motif import Motif
from motif_theory.rows import Ints

# Facts over numbered relations, on entities that are numbered from 0 and are the piece's own.
Piece = tuple[IdTriple, ...]


def placed(motif: Motif, relations: Sequence[int]) -> Piece:
    """A copy of a motif on a tuple of relations. ``~r`` stands for the inverse of r."""
    facts = ((h, relations[r], t) for h, r, t in motif.facts)
    return tuple(dict.fromkeys((h, r, t) if r >= 0 else (t, ~r, h) for h, r, t in facts))


def signed(ids: Ints, count: int) -> Ints:
    """The ids of a graph with inverses, as ``placed`` takes them. It had ``count`` relations."""
    return np.where(ids < count, ids, ~(ids - count))


def renumbered(facts: Iterable[IdTriple]) -> Piece:
    ids: dict[int, int] = {}
    return tuple((ids.setdefault(h, len(ids)), r, ids.setdefault(t, len(ids))) for h, r, t in facts)


def folded(piece: Piece) -> Piece:
    """The core of a connected piece."""
    kept = core(Motif.from_triples((str(h), str(r), str(t)) for h, r, t in piece))
    return renumbered((int(h), int(r), int(t)) for h, r, t in kept.triples())


def connected_pieces[Fact: (Triple, IdTriple)](facts: Iterable[Fact]) -> list[list[Fact]]:
    """The facts, grouped by connected part."""
    facts = list(facts)
    leaders: dict[object, object] = {}

    def leader(entity: object) -> object:
        while (above := leaders.setdefault(entity, entity)) != entity:
            leaders[entity], entity = leaders[above], above
        return entity

    for head, _, tail in facts:
        leaders[leader(head)] = leader(tail)
    parts: dict[object, list[Fact]] = {}
    for fact in facts:
        parts.setdefault(leader(fact[0]), []).append(fact)
    return list(parts.values())


def joined(pieces: Iterable[Piece]) -> Piece:
    """The pieces side by side."""
    facts: list[IdTriple] = []
    first = 0
    for piece in pieces:
        facts += [(first + h, r, first + t) for h, r, t in piece]
        first += 1 + max((max(h, t) for h, _, t in piece), default=-1)
    return tuple(facts)


def named_facts(pieces: Iterable[Piece], relation_stem: str, entity_stem: str) -> list[Triple]:
    """The facts of all the pieces, with numbered names."""
    return [
        (f"{entity_stem}{h + 1}", f"{relation_stem}{r + 1}", f"{entity_stem}{t + 1}")
        for h, r, t in joined(pieces)
    ]


def disjoint_union(pieces: Sequence[Piece], relation_counts: Sequence[int]) -> tuple[Graph, Ints]:
    """One graph in which each piece has relations of its own, and the piece of each relation."""
    firsts = np.cumsum([0, *relation_counts]).tolist()
    facts = joined(
        tuple((h, first + r, t) for h, r, t in piece)
        for piece, first in zip(pieces, firsts, strict=False)
    )
    entities = 1 + max((max(h, t) for h, _, t in facts), default=-1)
    graph = Graph(map(str, range(entities)), map(str, range(firsts[-1])), facts)
    return graph, np.repeat(np.arange(len(pieces)), relation_counts)
