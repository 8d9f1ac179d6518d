"""Splitting the entities that join too many relations.

An entity keeps together its K relations that have most facts in the graph, or fewer where several
tie. Each of its other relations gets a copy of the entity to itself. Every fact stays, and nothing
here depends on names or on order.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from motif_theory.graphs.graph import Graph
from motif_theory.rows import Ints, row_keys, run_starts, sorted_rows


class Rows(NamedTuple):
    """Relations that occur together, ascending, each with a number of facts."""

    starts: Ints
    relations: NDArray[np.int32]
    sizes: NDArray[np.int32]

    def steps(self) -> float:
        """About how many pairs of relations they have."""
        return float(np.square(np.diff(self.starts), dtype=np.float64).sum()) / 2


@dataclass(frozen=True)
class Facts:
    """Facts with inverses. The second half of the rows are the inverses of the first."""

    heads: Ints
    relations: Ints
    entity_count: int
    relation_count: int

    def inverse(self, relations: Ints) -> Ints:
        return (relations + self.relation_count // 2) % max(self.relation_count, 1)

    @cached_property
    def by_head(self) -> Rows:
        heads, relations = sorted_rows(self.heads, self.relations)
        groups = run_starts(heads, relations)
        members = relations[groups[:-1]].astype(np.int32), np.diff(groups).astype(np.int32)
        return Rows(run_starts(heads[groups[:-1]]), *members)


class Hubs:
    """Level 0 splits nothing. Each further one halves K, a power of two, and the last has K = 0."""

    def __init__(self, graph: Graph) -> None:
        heads, relations, _ = graph.facts.T
        self._facts = Facts(heads, relations, len(graph.entities), len(graph.relations))

    @property
    def last_level(self) -> int:
        return int(self._places[1].max(initial=1)).bit_length() + 1

    def split(self, level: int) -> Facts:
        if not level:
            return self._facts
        (groups, places), facts = self._places, self._facts
        kept = places <= 2 ** (self.last_level - level) // 2
        heads = np.where(kept[groups], facts.heads, facts.entity_count + groups)
        return replace(facts, heads=heads, entity_count=facts.entity_count + len(places))

    @cached_property
    def _places(self) -> tuple[Ints, Ints]:
        """Each fact's group of one head and one relation. For each group, how many of its entity's
        relations have as many facts in the graph as its own, or more.
        """
        heads, relations = self._facts.heads, self._facts.relations
        rarity = len(heads) - np.bincount(relations)[relations]
        _, firsts, groups = np.unique(
            row_keys([heads, rarity, relations]), return_index=True, return_inverse=True
        )
        owners, ties = heads[firsts], row_keys([heads[firsts], rarity[firsts]])
        return groups, np.searchsorted(ties, ties, "right") - np.searchsorted(owners, owners)
