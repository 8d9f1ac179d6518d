"""Taking facts out of a graph before a model is asked about them.

A model scores a fact that it can see high, whether it is true or not.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from motif_theory import Graph
from motif_theory.graphs.mirrors import find_overlaps, groups_with_links
from motif_theory.rows import Ints, ranks, row_keys, rows_among, spans

_MOST_HIDDEN_AT_ONCE = 1 / 3  # of the graph
_FOLDS = 10
_IMAGINED_FACTS = 5  # so that a small relation does not seem fully mirrored by chance
_FACTS_OF_ALL_ROUNDS = 2_000_000  # each round lifts its graph anew


class Round(NamedTuple):
    """The positions of some links, and the graph to ask about them on."""

    graph: Graph
    places: Ints


class Targets:
    """Links to rank on a graph that may hold some of them, or their mirror images."""

    def __init__(self, graph: Graph, links: Ints) -> None:
        self._graph = graph
        self._of_facts, self._of_links = groups_with_links(graph, links)
        self.in_graph = rows_among(links, graph.facts)
        self._hidden = np.unique(self._of_links[self.in_graph])

    @property
    def in_reverse(self) -> NDArray[np.bool_]:
        """Which links have a reverse or a mirror image that the model is left to see."""
        return np.isin(self._of_links, np.setdiff1d(self._of_facts, self._hidden))

    def hidden_facts(self) -> Ints:
        """The links that are facts, with their mirror images."""
        return self._graph.facts[np.isin(self._of_facts, self._hidden)]

    def rounds(self) -> Iterator[Round]:
        """One round without those facts or, if they are much of the graph, ten with a part each."""
        graph, is_hidden = self._graph, np.isin(self._of_facts, self._hidden)
        count = 1 if is_hidden.sum() <= _MOST_HIDDEN_AT_ONCE * len(graph) else _FOLDS
        folds = np.random.default_rng(0).permutation(len(graph) + len(self._of_links)) % count
        for fold in np.unique(folds[self._of_links]):
            hidden = graph.facts[is_hidden & (folds[self._of_facts] == fold)]
            places = np.flatnonzero(folds[self._of_links] == fold)
            yield Round(graph.without(hidden) if len(hidden) else graph, places)


def each_without_itself(graph: Graph, links: Ints) -> Iterator[Round]:
    """Links that are no facts get the whole graph, and each fact the graph without it.

    Where that many rounds would take too long, facts take turns in fewer. Those of one head then
    go to different rounds.
    """
    is_fact = rows_among(links, graph.facts)
    if not is_fact.all():
        yield Round(graph, np.flatnonzero(~is_fact))
    if len(places := np.flatnonzero(is_fact)):
        turns = ranks(row_keys(links[places].T)) % max(_FOLDS, _FACTS_OF_ALL_ROUNDS // len(graph))
        for turn in range(turns.max() + 1):
            yield Round(graph.without(links[places[turns == turn]]), places[turns == turn])


class AsIfMissing:
    """Hides facts so that they look like those that a graph really lacks.

    Where a graph stores every fact with its reverse or another image, it lacks both of a missing
    pair. Where enough images stand alone, a missing fact has its image there.
    """

    def __init__(self, graph: Graph, missing_share: float) -> None:
        images, relations, is_reversed, shares, _ = find_overlaps(graph)
        sizes = np.bincount(graph.facts[:, 1])[images]
        alone = (1 - shares) * sizes + _IMAGINED_FACTS * missing_share
        paired = shares * sizes + _IMAGINED_FACTS * (1 - missing_share)
        stays = alone / paired * (1 - missing_share) / missing_share
        kept = np.flatnonzero(stays < 1)
        kept = kept[np.argsort(relations[kept], kind="stable")]
        self._graph, self._stays, self._is_reversed = graph, stays[kept], is_reversed[kept]
        self._relations, self._images = relations[kept], images[kept]

    def without(self, facts: Ints, random: np.random.Generator) -> Graph:
        bounds = (np.searchsorted(self._relations, facts[:, 1] + i) for i in (0, 1))
        owners, places = spans(*bounds)
        images = np.where(self._is_reversed[places, None], facts[owners, ::-1], facts[owners])
        images[:, 1] = self._images[places]
        goes = random.random(len(facts))[owners] >= self._stays[places]
        return self._graph.without(np.concatenate([facts, images[goes]]))
