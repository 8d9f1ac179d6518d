"""Homomorphisms that map both entities and relations, and the cores that they define."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from motif_theory.errors import LimitError
from motif_theory.graphs.graph import Graph, IdTriple, Triple
from motif_theory.motifs.motif import Motif

MAX_SEARCH_STEPS = 5_000_000

_Maps = tuple[dict[int, int], dict[int, int]]


@dataclass(frozen=True)
class Homomorphism:
    """Maps on the names of entities and relations that send every fact to a fact."""

    entities: dict[str, str]
    relations: dict[str, str]

    def __call__(self, triple: Triple) -> Triple:
        head, relation, tail = triple
        return self.entities[head], self.relations[relation], self.entities[tail]

    def to_dict(self) -> dict[str, dict[str, str]]:
        return {"entities": dict(self.entities), "relations": dict(self.relations)}


def find_homomorphism(
    source: Graph | Motif,
    target: Graph | Motif,
    *,
    relation_preserving: bool = False,
    relations: Mapping[str, str] | None = None,
) -> Homomorphism | None:
    """Search for a homomorphism: maps of names that send every fact to a fact.

    Args:
        source: A motif or a graph.
        target: The motif or graph to map it into.
        relation_preserving: Whether the map must be a bijection on relations.
        relations: Images that some relations must have.

    Returns:
        The maps of entities and relations, or None if there are none.

    >>> fork, pair = Motif.parse("a(x,y), b(x,z)"), Motif.parse("a(u,v), b(u,v)")
    >>> find_homomorphism(fork, pair, relation_preserving=True).entities
    {'x': 'u', 'y': 'v', 'z': 'v'}
    >>> find_homomorphism(pair, fork, relation_preserving=True) is None
    True
    """
    if relation_preserving and len(source.relations) != len(target.relations):
        return None
    fixed = {
        source.relations.index(name): target.relations.index(image)
        for name, image in (relations or {}).items()
    }
    if relation_preserving and len(set(fixed.values())) < len(fixed):
        return None
    maps = _search(_facts(source), _facts(target), fixed, injective=relation_preserving)
    return _by_name(source, target, maps)


def find_core_onto(source: Graph | Motif, target: Graph | Motif) -> Homomorphism | None:
    """Search for a homomorphism whose image is the target's core (Theorem 6.4's test).

    Args:
        source: A motif or a graph.
        target: The motif or graph whose core it must cover.

    Returns:
        The homomorphism, or None if there is none.
    """
    image = core(target) if isinstance(target, Motif) else _graph_core(target)
    return _by_name(source, image, _search(_facts(source), _facts(image), {}, onto=True))


def find_equivalence(first: Motif, second: Motif) -> tuple[Homomorphism, Homomorphism] | None:
    """Search for a proof that two motifs have isomorphic cores.

    Args:
        first: A motif.
        second: The other motif.

    Returns:
        Homomorphisms there and back that are inverse bijections on relations, or None.
    """
    if len(core(first).facts) != len(core(second).facts):
        return None
    if there := find_homomorphism(first, second, relation_preserving=True):
        inverse = {image: name for name, image in there.relations.items()}
        if back := find_homomorphism(second, first, relations=inverse):
            return there, back
    return None


def find_quotients(source: Motif, target: Motif) -> Iterator[tuple[Homomorphism, Homomorphism]]:
    """Each way to merge the source's relations, or none, so that it is equivalent to the target.

    Yields homomorphisms there and back. The second leads into the source as the first merges it.
    """
    image, seen = core(target), set()
    if source.arity < target.arity or len(source.facts) < len(image.facts):
        return
    # Two quick tests spare most searches that would fail, which on a star take factorial time.
    if one_to_one := source.arity == target.arity:
        if _degrees(core(source)) != _degrees(image):
            return
    elif not find_equivalence(image.merged(), source.merged()):
        return
    # The way there and back is an automorphism of the core, so the way there is onto.
    for maps in _solutions(source.facts, image.facts, {}, injective=one_to_one, onto=True):
        there = _by_name(source, image, maps)
        if there and (key := tuple(there.relations.values())) not in seen:
            seen.add(key)
            merged = source.quotient([target.relations.index(name) for name in key])
            inverse = {there.relations[name]: name for name in merged.relations}
            if back := find_homomorphism(target, merged, relations=inverse):
                yield there, back


def core[Structure: (Graph, Motif)](structure: Structure) -> Structure:
    """Find the fewest facts of a motif or a graph that the whole maps into.

    Args:
        structure: A motif or a graph.

    Returns:
        Its relation-preserving core, with its names and its order of relations.

    >>> str(core(Motif.parse("a(x,y), a(x,z), b(z,w)")))
    'a(x,z), b(z,w)'
    """
    if isinstance(structure, Graph):
        return _graph_core(structure)
    kept = _motif_core_facts(structure.facts)
    if len(kept) == len(structure.facts):
        return structure
    return Motif.from_triples(_named(structure, sorted(kept, key=lambda fact: fact[1])))


def _degrees(motif: Motif) -> list[tuple[int, int]]:
    heads, _, tails = zip(*motif.facts, strict=True)
    return sorted((heads.count(e), tails.count(e)) for e in range(len(motif.entities)))


def _graph_core(graph: Graph) -> Graph:
    kept = _named(graph, _core_facts(tuple(_facts(graph))))
    lone_entity = () if kept else graph.entities[:1]
    return Graph.from_triples(kept, entities=lone_entity, relations=graph.relations)


def _core_facts(facts: tuple[IdTriple, ...]) -> tuple[IdTriple, ...]:
    """Fold away each entity in turn. A power of any endomorphism fixes every relation."""
    identity = {r: r for _, r, _ in facts}
    for entity in sorted({e for h, _, t in facts for e in (h, t)}, reverse=True):
        rest = tuple(fact for fact in facts if entity not in fact[::2])
        if len(rest) < len(facts) and _search(facts, rest, identity):
            facts = rest
    return facts


_motif_core_facts = lru_cache(maxsize=65536)(_core_facts)


def _facts(structure: Graph | Motif) -> Sequence[IdTriple]:
    if isinstance(structure, Motif):
        return structure.facts
    return [(h, r, t) for h, r, t in structure.facts.tolist()]


def _named(structure: Graph | Motif, facts: Sequence[IdTriple]) -> list[Triple]:
    entities, relations = structure.entities, structure.relations
    return [(entities[h], relations[r], entities[t]) for h, r, t in facts]


def _by_name(
    source: Graph | Motif, target: Graph | Motif, maps: _Maps | None
) -> Homomorphism | None:
    """Name a solution. What has no fact goes anywhere, and to an unused relation if it can."""
    if maps is None:
        return None
    if (source.entities and not target.entities) or (source.relations and not target.relations):
        return None
    entities, relations = maps
    unused = iter(sorted(set(range(len(target.relations))) - set(relations.values())))
    return Homomorphism(
        {name: target.entities[entities.get(i, 0)] for i, name in enumerate(source.entities)},
        {
            name: target.relations[relations[i] if i in relations else next(unused, 0)]
            for i, name in enumerate(source.relations)
        },
    )


def _search(
    source: Sequence[IdTriple], target: Sequence[IdTriple], fixed: dict[int, int], **kind: bool
) -> _Maps | None:
    return next(_solutions(source, target, fixed, **kind), None)


def _solutions(
    source: Sequence[IdTriple],
    target: Sequence[IdTriple],
    fixed: dict[int, int],
    *,
    injective: bool = False,
    onto: bool = False,
) -> Iterator[_Maps]:
    """Backtrack over the facts. ``injective`` speaks of relations, and ``onto`` of facts."""
    order, steps = _connected_order(source), 0
    by_head, by_tail = defaultdict(list), defaultdict(list)
    for fact in target:
        by_head[fact[0]].append(fact)
        by_tail[fact[2]].append(fact)

    def extensions(
        depth: int, entities: dict[int, int], relations: dict[int, int], image: frozenset[IdTriple]
    ) -> Iterator[tuple[dict[int, int], dict[int, int], frozenset[IdTriple]]]:
        head, relation, tail = order[depth]
        candidates = target
        if head in entities:
            candidates = by_head[entities[head]]
        elif tail in entities:
            candidates = by_tail[entities[tail]]
        nonlocal steps
        if (steps := steps + 1 + len(candidates)) > MAX_SEARCH_STEPS:
            raise LimitError(
                f"The search for a homomorphism tried {MAX_SEARCH_STEPS:,} facts, which is the "
                "limit. Use smaller motifs."
            )
        for h, r, t in candidates:
            if entities.get(tail, t) != t or (head == tail and h != t):
                continue
            if relations.get(relation, r) != r:
                continue
            if injective and relation not in relations and r in relations.values():
                continue
            yield {**entities, head: h, tail: t}, {**relations, relation: r}, image | {(h, r, t)}

    start: tuple[dict[int, int], dict[int, int], frozenset[IdTriple]] = ({}, fixed, frozenset())
    stack = [iter([start])]
    while stack:
        if (state := next(stack[-1], None)) is None:
            stack.pop()
            continue
        depth = len(stack) - 1
        if onto and len(target) - len(state[2]) > len(order) - depth:
            continue
        if depth == len(order):
            yield state[0], state[1]
        else:
            stack.append(extensions(depth, *state))


def _connected_order(facts: Sequence[IdTriple]) -> list[IdTriple]:
    """Most constrained first: facts whose ends are placed, then those that lead on to most."""
    degree: dict[int, int] = defaultdict(int)
    for head, _, tail in facts:
        degree[head] += 1
        degree[tail] += 1
    left = sorted(facts, key=lambda fact: -min(degree[fact[0]], degree[fact[2]]))
    order: list[IdTriple] = []
    placed: set[int] = set()
    while left:
        order.append(max(left, key=lambda fact: (fact[0] in placed) + (fact[2] in placed)))
        left.remove(order[-1])
        placed.update(order[-1][::2])
    return order
