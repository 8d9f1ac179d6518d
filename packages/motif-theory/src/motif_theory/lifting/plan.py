"""The order in which a motif's entities are joined away.

A table has a column for some of the motif's entities and relations. The last relation is never a
column: a row holds the bit set of the values that it may take, so a join works on 64 at a time.
Plans name columns by position, so that motifs with a common part share its table.
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from motif_theory.motif import Motif


class Facts(NamedTuple):
    """The graph's facts: head, then tail unless ``loops``, then relation unless ``packed``."""

    loops: bool
    packed: bool


class Join(NamedTuple):
    """Join the inputs where their columns have the same variable, and keep those of ``kept``."""

    inputs: tuple[Facts | Join, ...]
    variables: tuple[tuple[int, ...], ...]
    shared: tuple[int, ...]
    kept: tuple[int, ...]


class _Factor(NamedTuple):
    """A planned table with its variables. Relation r is the variable r; entities come after."""

    plan: Facts | Join
    variables: tuple[int, ...]


@lru_cache(maxsize=4096)
def plan_lift(motif: Motif) -> Join:
    """A plan whose table has a column for each relation but the last, in order."""
    arity = motif.arity
    factors = []
    for head, relation, tail in motif.facts:
        packed = relation == arity - 1
        ends = dict.fromkeys([arity + head, arity + tail])
        factors.append(_Factor(Facts(head == tail, packed), (*ends, *[relation] * (not packed))))
    while True:
        entities = sorted({v for factor in factors for v in factor.variables if v >= arity})
        steps = [_eliminate(entity, factors, arity) for entity in entities]
        _, join, kept, factors = min(steps, key=lambda step: step[0])
        if not factors:
            return join
        factors.append(_Factor(join, kept))


def _eliminate(
    entity: int, factors: list[_Factor], arity: int
) -> tuple[tuple[int, ...], Join, tuple[int, ...], list[_Factor]]:
    """Join the factors of an entity. Returns a cost, the join, its variables and what is left."""

    def entities(factor: _Factor) -> set[int]:
        return {v for v in factor.variables if v >= arity}

    around = set().union(*(entities(f) for f in factors if entity in f.variables))
    joined: list[_Factor] = []
    others: list[_Factor] = []
    for factor in factors:
        closes_cycle = len(entities(factor)) > 1 and entities(factor) <= around
        (joined if entity in factor.variables or closes_cycle else others).append(factor)
    needed = set().union(*map(entities, others))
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
    )
    cost = (len(around & needed) > 1, len(around) > 2, len(joined) > 1, not others, len(kept))
    return cost, join, kept, others
