"""Whether the weights of a set's hyperedges give those of another motif (case 11)."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import permutations
from typing import NamedTuple

from motif_theory.architectures import Architecture
from motif_theory.graphs.graph import Graph, Triple
from motif_theory.lifting import lift
from motif_theory.motifs.homomorphism import find_homomorphism
from motif_theory.motifs.motif import Motif
from motif_theory.refinement.cover import Cover
from motif_theory.refinement.pieces import connected_pieces

_MOST_HYPEREDGES = 32  # of one motif, to learn from


class _Count(NamedTuple):
    """The number of ways to place the ``counted`` entities that extend to a match of the facts."""

    facts: tuple[Triple, ...]
    counted: frozenset[str]


class _Confidence(NamedTuple):
    extended: _Count
    bodies: _Count


def shows_weights(model: Architecture, cover: Cover) -> bool:
    """Whether one hyperedge, with the colours of its relations, fixes the covered motif's weights.

    A relation's colour shows what its hyperedges say about it alone.
    """
    target, names = cover.covered, cover.there.relations
    own = dict(zip(target.relations, target.relations, strict=True))
    if cover.by == target and [names[name] for name in cover.by.relations] == [*own]:
        return True
    by_colour = _shown_by_colours(model, tuple(target.triples()))
    known = by_colour if cover.relation else _solved(cover.by, names, by_colour)
    ratios = list(_confidences(cover.by, names))
    return _is_known(_support(target, own), known) and all(
        all(_is_known(count, known) for count in wanted)
        or any(all(map(_equal, wanted, ratio)) for ratio in ratios)
        for wanted in _confidences(target, own)
    )


@lru_cache(maxsize=64)
def _shown_by_colours(model: Architecture, facts: tuple[Triple, ...]) -> list[_Count]:
    """The counts that are about one relation of a motif with these facts."""
    target = Motif.from_triples(facts)
    edges = list(_hyperedges(model, target))
    by_colour: list[_Count] = []
    size = -1
    while size != len(by_colour):
        size = len(by_colour)
        for edge in edges:
            for count in _solved(*edge, by_colour):
                if len(_relations(count)) == 1 and not _is_known(count, by_colour):
                    by_colour.append(count)
    return by_colour


def _hyperedges(model: Architecture, target: Motif) -> Iterator[tuple[Motif, dict[str, str]]]:
    """Some of those that exist wherever the target matches, each with the names of its tuple."""
    for edges in lift(target.graph, model.motifs).hyperedges:
        motif = edges.motif
        for row in edges.tuples(_MOST_HYPEREDGES).tolist():
            if motif.arity == 1 or not model.distinct:
                yield (
                    motif,
                    {a: target.relations[r] for a, r in zip(motif.relations, row, strict=True)},
                )


def _solved(motif: Motif, names: Mapping[str, str], given: list[_Count]) -> list[_Count]:
    """The given counts of the hyperedge's relations, and those that its weights then fix."""
    known = [count for count in given if _relations(count) <= {*names.values()}]
    known.append(_support(motif, names))
    size = -1
    while size != len(known):
        size = len(known)
        for ratio in _confidences(motif, names):
            # A confidence gives either of its counts from the other, and both if they are equal.
            if not (_equal(*ratio) or any(_is_known(count, known) for count in ratio)):
                continue
            # A product gives its one unknown factor, also where that is repeated.
            factors = [part for part in _parts(ratio.bodies) if not _is_known(part, known)]
            found = [*ratio, *factors[:1] * all(_equal(factors[0], part) for part in factors)]
            known += [count for count in found if not any(_equal(count, k) for k in known)]
    return known


def _is_known(count: _Count, known: list[_Count]) -> bool:
    return any(_equal(count, k) for k in known) or all(
        any(_equal(part, k) for k in known) for part in _parts(count)
    )


def _parts(count: _Count) -> list[_Count]:
    return [_restricted(part, count.counted) for part in connected_pieces(count.facts)]


def _relations(count: _Count) -> set[str]:
    return {relation for _, relation, _ in count.facts}


def _support(motif: Motif, names: Mapping[str, str]) -> _Count:
    facts = dict.fromkeys((h, names[r], t) for h, r, t in motif.triples())
    return _restricted(facts, motif.entities)


def _confidences(motif: Motif, names: Mapping[str, str]) -> Iterator[_Confidence]:
    for relation in motif.relations if motif.arity > 1 else ():
        body = [(h, names[r], t) for h, r, t in motif.triples() if r != relation]
        bodies = _restricted(body, motif.entities)
        yield _Confidence(_Count(_support(motif, names).facts, bodies.counted), bodies)


def _restricted(facts: Iterable[Triple], counted: Iterable[str]) -> _Count:
    facts = tuple(facts)
    return _Count(facts, frozenset(counted) & {entity for fact in facts for entity in fact[::2]})


@lru_cache(maxsize=4096)
def _equal(one: _Count, other: _Count) -> bool:
    """On every graph, if each maps into the other with a bijection on the counted entities."""
    if len(one.counted) != len(other.counted) or _relations(one) != _relations(other):
        return False
    first, second = map(_marked, (one, other))
    same = dict(zip(first.relations, first.relations, strict=True))
    return all(find_homomorphism(*pair, relations=same) for pair in permutations((first, second)))


def _marked(count: _Count) -> Graph:
    """With further facts, which keep the counted entities counted and apart."""
    counted = sorted(count.counted)
    marks = [(x, "is counted", x) for x in counted]
    marks += [(x, "differs from", y) for x, y in permutations(counted, 2)]
    return Graph.from_triples([*count.facts, *marks])
