"""Whether the weights of a set's hyperedges give those of another motif (case 11)."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import permutations
from typing import NamedTuple

from motif_theory.architectures import Architecture
from motif_theory.graphs.graph import Graph, Triple
from motif_theory.motifs.homomorphism import find_homomorphism
from motif_theory.motifs.motif import Motif
from motif_theory.refinement.cover import Cover
from motif_theory.refinement.pieces import connected_pieces


class _Count(NamedTuple):
    """The number of ways to place the ``counted`` entities that extend to a match of the facts."""

    facts: tuple[Triple, ...]
    counted: frozenset[str]


class _Confidence(NamedTuple):
    extended: _Count
    bodies: _Count


def shows_weights(model: Architecture, cover: Cover) -> bool:
    """Whether one hyperedge, with the colours of its relations, fixes the covered motif's weights.

    A relation's colour shows the weights of its constant tuples.
    """
    target = cover.covered
    if cover.by == target and _is_identity(cover):
        return True
    edges = [] if cover.relation else [(cover.by, cover.there.relations)]
    edges += _constant_tuples(model, target)
    known = [_support(motif, names) for motif, names in edges]
    ratios = [ratio for motif, names in edges for ratio in _confidences(motif, names)]

    def is_known(count: _Count) -> bool:
        parts = (_restricted(part, count.counted) for part in connected_pieces(count.facts))
        return any(_equal(count, k) for k in known) or all(
            any(_equal(part, k) for k in known) for part in parts
        )

    # A confidence gives either of its counts from the other, and both if they are equal.
    unused = ratios
    while solved := [r for r in unused if _equal(*r) or any(map(is_known, r))]:
        known += [count for ratio in solved for count in ratio]
        unused = [ratio for ratio in unused if ratio not in solved]
    own = dict(zip(target.relations, target.relations, strict=True))
    return is_known(_support(target, own)) and all(
        all(map(is_known, wanted)) or any(all(map(_equal, wanted, ratio)) for ratio in ratios)
        for wanted in _confidences(target, own)
    )


def _is_identity(cover: Cover) -> bool:
    pairs = zip(cover.by.relations, cover.covered.relations, strict=True)
    return cover.there.relations == dict(pairs)


def _constant_tuples(model: Architecture, target: Motif) -> Iterator[tuple[Motif, dict[str, str]]]:
    """Those that a relation has wherever it stands in the target."""
    for motif in (motif for motif in model.motifs if motif.arity == 1 or not model.distinct):
        for relation in target.relations:
            names = dict.fromkeys(motif.relations, relation)
            if find_homomorphism(motif, target, relations=names):
                yield motif, names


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
    names = [{relation for _, relation, _ in count.facts} for count in (one, other)]
    if len(one.counted) != len(other.counted) or names[0] != names[1]:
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
