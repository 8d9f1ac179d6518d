"""The order in which a motif's entities are joined away.

A table has a column for some of the motif's entities and relations. In the plain lift, the last
relation is never a column: a row holds the bit set of the values that it may take, so a join works
on 64 at a time. Plans name columns by position, so that motifs with a common part share its table.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from motif_theory.graphs.graph import IdTriple
from motif_theory.motifs.motif import Motif


class Facts(NamedTuple):
    """The graph's facts: head, then tail unless ``loops``, then relation unless ``packed``.

    With ``on_triangle``, those that stand on no triangle may be left out.
    """

    loops: bool
    packed: bool
    on_triangle: bool


class Join(NamedTuple):
    """Join the inputs where their columns have the same variable, and keep those of ``kept``.

    If ``counted``, each row has its number of matches. Otherwise it counts as one in later joins.
    """

    inputs: tuple[Facts | Join, ...]
    variables: tuple[tuple[int, ...], ...]
    shared: tuple[int, ...]
    kept: tuple[int, ...]
    counted: bool


class Factor(NamedTuple):
    """A planned table with its variables. Relation r is the variable r; entities come after."""

    plan: Facts | Join
    variables: tuple[int, ...]


@lru_cache(maxsize=4096)
def plan_lift(motif: Motif) -> Facts | Join:
    """A plan whose table has a column for each relation but the last, in order."""
    factors = _factors(motif.facts, motif.arity, packed=motif.arity - 1)
    return _reduce(factors, motif.arity, counted=False)[0].plan


@lru_cache(maxsize=4096)
def plan_support(motif: Motif) -> Factor:
    """A plan that counts the matches of each tuple."""
    return _reduce(_factors(motif.facts, motif.arity), motif.arity, counted=True)[0]


@lru_cache(maxsize=4096)
def plan_confidence(motif: Motif, relation: int) -> tuple[Factor, list[Factor]]:
    """Plans that count the matches of the motif's *body*, its facts with other relations: those
    that extend to the whole motif, and all of them, as a product over the body's connected parts.
    """
    arity = motif.arity
    own = _factors((fact for fact in motif.facts if fact[1] == relation), arity)
    body = _factors((fact for fact in motif.facts if fact[1] != relation), arity)
    in_body = _entities(body, arity)
    if _entities(own, arity) <= in_body:
        extended = plan_support(motif)
    else:
        tests = _reduce(own, arity, counted=False, spared=frozenset(in_body))
        extended = _reduce(tests + body, arity, counted=True)[0]
    return extended, _reduce(body, arity, counted=True)


def _factors(facts: Iterable[IdTriple], arity: int, packed: int = -1) -> list[Factor]:
    factors, facts = [], list(facts)
    pairs = {frozenset((head, tail)) for head, _, tail in facts if head != tail}
    for head, relation, tail in facts:
        thirds = (x for pair in pairs for x in pair)
        closed = head != tail and any(
            {frozenset((x, head)), frozenset((x, tail))} <= pairs for x in thirds
        )
        ends = dict.fromkeys([arity + head, arity + tail])
        columns = (*ends, *[relation] * (relation != packed))
        factors.append(Factor(Facts(head == tail, relation == packed, closed), columns))
    return factors


def _entities(factors: Iterable[Factor], arity: int) -> set[int]:
    return {v for factor in factors for v in factor.variables if v >= arity}


def _reduce(
    factors: list[Factor], arity: int, counted: bool, spared: frozenset[int] = frozenset()
) -> list[Factor]:
    """Join away all entities but the ``spared``, the cheapest first."""
    while entities := sorted(_entities(factors, arity) - spared):
        steps = [_eliminate(entity, factors, arity, counted, spared) for entity in entities]
        _, factors = min(steps, key=lambda step: step[0])
    return factors


def _eliminate(
    entity: int, factors: list[Factor], arity: int, counted: bool, spared: frozenset[int]
) -> tuple[tuple[int, ...], list[Factor]]:
    """Join the factors of an entity. Returns a cost, and the factors that are left then."""
    around = _entities((f for f in factors if entity in f.variables), arity)
    joined: list[Factor] = []
    others: list[Factor] = []
    for factor in factors:
        ends = _entities([factor], arity)
        closes_cycle = len(ends) > 1 and ends <= around
        (joined if entity in ends or closes_cycle else others).append(factor)
    needed = _entities(others, arity) | spared
    mentions = [v for factor in joined for v in factor.variables]
    kept = tuple(sorted({v for v in mentions if v < arity or v in needed}))
    shared = sorted(
        {v for v in mentions if mentions.count(v) > 1}, key=lambda v: (v != entity, v < arity, v)
    )
    local = {v: i for i, v in enumerate(dict.fromkeys(mentions))}
    join = Join(
        tuple(factor.plan for factor in joined),
        tuple(tuple(local[v] for v in factor.variables) for factor in joined),
        tuple(local[v] for v in shared),
        tuple(local[v] for v in kept),
        counted,
    )
    cost = (len(around & needed) > 1, len(around) > 2, len(joined) > 1, not others, len(kept))
    return cost, [*others, Factor(join, kept)]
