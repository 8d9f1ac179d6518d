"""Canonical forms, and the equivalence classes of motifs that they let us list."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import combinations, product
from string import ascii_lowercase
from typing import Any

from motif_theory.errors import LimitError
from motif_theory.graphs.graph import IdTriple
from motif_theory.motifs.homomorphism import core
from motif_theory.motifs.motif import Motif
from motif_theory.output.progress import stage

MAX_QUOTIENT_CLASSES = 5_000
MAX_LISTED_FACTS = 5


def canonical_form(motif: Motif) -> Motif:
    """Give a motif the one form that all isomorphic motifs share.

    Args:
        motif: The motif.

    Returns:
        A motif that equals the form of any isomorphic one, in any order of relations.

    >>> h2t, t2h = Motif.parse("a(x,y), b(z,x)"), Motif.parse("a(y,x), b(x,z)")
    >>> canonical_form(h2t) == canonical_form(t2h)
    True
    """
    incidence, kinds = _incidence_graph(motif)
    incidence.vs["original"] = range(len(kinds))
    permuted = incidence.permute_vertices(incidence.canonical_permutation(color=kinds))
    place = {vertex: i for i, vertex in enumerate(permuted.vs["original"])}
    arity = motif.arity
    facts = sorted((place[r], place[arity + h], place[arity + t]) for h, r, t in motif.facts)
    return _plainly_named((h, r, t) for r, h, t in facts)


@lru_cache(maxsize=65536)
def class_of(motif: Motif) -> Motif:
    """The canonical core, which is equal for exactly the equivalent motifs."""
    return canonical_form(core(motif))


def has_interchangeable_relations(motif: Motif) -> bool:
    """Whether the automorphisms move every relation to every other."""
    incidence, kinds = _incidence_graph(motif)
    generators = incidence.automorphism_group(color=kinds)
    orbit = {0}
    while new := {permutation[r] for permutation in generators for r in orbit} - orbit:
        orbit |= new
    return len(orbit) == motif.arity


def quotient_classes(motifs: Iterable[Motif]) -> list[Motif]:
    """The classes of the given motifs and of all their quotients."""
    found = dict.fromkeys(map(class_of, motifs))
    queue = list(found)
    for motif in queue:
        for kept, merged in combinations(range(motif.arity), 2):
            blocks = [kept if r == merged else r for r in range(motif.arity)]
            if (quotient := class_of(motif.quotient(blocks))) not in found:
                found[quotient] = None
                queue.append(quotient)
        if len(queue) > MAX_QUOTIENT_CLASSES:
            raise LimitError(
                f"These motifs have more than {MAX_QUOTIENT_CLASSES:,} different quotients, "
                "which is the limit for a ring witness. Use motifs with fewer relations."
            )
    return queue


@stage("Listing motifs")
def motif_classes(max_facts: int) -> list[Motif]:
    """List the equivalence classes of small motifs.

    Args:
        max_facts: The most facts of a motif, up to five.

    Returns:
        One core from each class.

    >>> [len(motif_classes(n)) for n in (1, 2)]
    [2, 12]
    """
    if max_facts > MAX_LISTED_FACTS:
        raise LimitError(f"Classes are listed for motifs of {MAX_LISTED_FACTS} facts at most.")
    level = [Motif.parse("a(x,y)"), Motif.parse("a(x,x)")]
    classes: dict[Motif, None] = {}
    for size in range(1, max_facts + 1):
        if size > 1:
            level = list(dict.fromkeys(canonical_form(m) for old in level for m in _grown(old)))
        classes |= dict.fromkeys(map(class_of, level))
    return list(classes)


def _grown(motif: Motif) -> Iterator[Motif]:
    fresh = len(motif.entities)
    for fact in product(range(fresh + 1), range(motif.arity + 1), range(fresh + 1)):
        if fact not in motif.facts and fact[::2] != (fresh, fresh):
            yield _plainly_named([*motif.facts, fact])


def _plainly_named(facts: Iterable[IdTriple]) -> Motif:
    numbered = Motif.from_triples((str(h), str(r), str(t)) for h, r, t in facts)
    entities = tuple(f"x{i + 1}" for i in range(len(numbered.entities)))
    return Motif(numbered.facts, entities, tuple(ascii_lowercase[: numbered.arity]))


def _incidence_graph(motif: Motif) -> tuple[Any, list[int]]:
    """A simple directed graph on relations, entities and facts, in that order, and their kinds."""
    import igraph

    kinds = [0] * motif.arity + [1] * len(motif.entities) + [2] * len(motif.facts)
    edges = []
    for fact, (h, r, t) in enumerate(motif.facts, len(kinds) - len(motif.facts)):
        edges += [(motif.arity + h, fact), (fact, motif.arity + t), (r, fact)]
    return igraph.Graph(len(kinds), edges, directed=True), kinds
