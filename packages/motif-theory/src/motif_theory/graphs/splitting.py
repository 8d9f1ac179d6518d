"""Holding facts out of a graph, so that a model can be tested on them."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from motif_theory.errors import InputError, counted
from motif_theory.graphs.graph import Graph, Triple
from motif_theory.graphs.mirrors import mirror_groups
from motif_theory.output.progress import stage
from motif_theory.rows import Ints

DEFAULT_SHARE = 0.1


class Split(NamedTuple):
    """The three parts of a graph's facts."""

    train: list[Triple]
    valid: list[Triple]
    test: list[Triple]


def split_graph(
    graph: Graph, *, valid: float = DEFAULT_SHARE, test: float = DEFAULT_SHARE, seed: int = 0
) -> Split:
    """Split a graph's facts at random, so that none can be read off another part.

    A fact stays with its reverse and its mirror images. Every entity and relation keeps a fact to
    train on, and within that, every relation is tested.

    Args:
        graph: The graph to split.
        valid: The share of the facts to validate on. It may be 0.
        test: The share to test on.
        seed: Decides which facts those are.

    Returns:
        The facts of each part, by name.

    >>> ring = Graph.from_triples((str(i), "next", str((i + 1) % 20)) for i in range(20))
    >>> [len(part) for part in split_graph(ring)]
    [16, 2, 2]
    """
    counts = count_of_share(graph, test), count_of_share(graph, valid) if valid else 0
    if valid + test >= 1:
        raise InputError("The shares to validate and to test on must add up to less than 1.")
    tested, validated = hold_out(graph, counts, generator(seed))
    rest = graph.without(np.concatenate([tested, validated]))
    return Split(rest.triples(), graph.triples(validated), graph.triples(tested))


def count_of_share(graph: Graph, share: float) -> int:
    if not 0 < share < 1:
        raise InputError(f"A share of the facts must be above 0 and below 1, not {share}.")
    return max(1, round(share * len(graph)))


def generator(seed: int) -> np.random.Generator:
    if seed < 0:
        raise InputError(f"A seed cannot be negative, and {seed} is.")
    return np.random.default_rng(seed)


@stage("Holding facts out")
def hold_out(
    graph: Graph, counts: Sequence[int], random: np.random.Generator, relations: Ints | None = None
) -> list[Ints]:
    """For each count, about that many facts, in whole mirror groups. The first has first choice.

    Given ``relations``, each group has a fact of one of them.
    """
    pool = _Pool(graph, random, relations)
    return [graph.facts[np.sort(np.array(pool.take(count), np.int64))] for count in counts]


class _Pool:
    """The mirror groups that are not held out yet, in a random order."""

    def __init__(self, graph: Graph, random: np.random.Generator, relations: Ints | None) -> None:
        # Entities and relations are numbered together here, since both must keep a fact.
        self.names = graph.facts + np.array([0, len(graph.entities), 0])
        self.uses = np.bincount(self.names.ravel())
        self.groups = random.permutation(len(graph))[mirror_groups(graph)]
        self.order = np.argsort(self.groups, kind="stable")
        self.bounds = np.searchsorted(self.groups[self.order], np.arange(len(graph) + 1))
        self.choices = self.order
        if relations is not None:
            self.choices = self.order[np.isin(graph.facts[self.order, 1], relations)]
        self.taken: set[int] = set()
        self.left = len(graph)

    def take(self, count: int) -> list[int]:
        """First one group of each relation, the rarest first, and then any."""
        rows: list[int] = []
        if not count:
            return rows
        spare = self.choices[(self.uses[self.names] > 1).all(axis=1)[self.choices]]
        by_relation = spare[np.argsort(self.names[spare, 1], kind="stable")]
        relations, starts = np.unique(self.names[by_relation, 1], return_index=True)
        parts, covered = np.split(by_relation, starts[1:]), set()
        for place in np.argsort(self.uses[relations], kind="stable").tolist():
            if len(rows) >= max(count, len(self.names) // 4):
                break
            for row in () if relations[place] in covered else parts[place]:
                if group := self._take_group(row):
                    rows += group
                    covered.update(self.names[group, 1].tolist())
                    break
        for row in spare:
            if len(rows) >= count:
                break
            rows += self._take_group(row)
        for row in self.choices if not rows else ():  # every fact is some name's last
            rows += self._take_group(row, keep_names=False)
            if len(rows) >= count:
                break
        if not rows:
            raise InputError(
                f"A graph of {counted(len(self.names), 'fact')} is too small to hold any out: it "
                "needs at least one fact, and another one that is not its mirror image."
            )
        return rows

    def _take_group(self, row: int, keep_names: bool = True) -> list[int]:
        """The rows of a fact's group, or none if it must stay."""
        group = int(self.groups[row])
        rows = self.order[self.bounds[group] : self.bounds[group + 1]]
        uses = Counter(self.names[rows].ravel().tolist())
        is_last = keep_names and any(self.uses[name] <= n for name, n in uses.items())
        if group in self.taken or is_last or len(rows) >= self.left:
            return []
        for name, n in uses.items():
            self.uses[name] -= n
        self.taken.add(group)
        self.left -= len(rows)
        return list(rows.tolist())
