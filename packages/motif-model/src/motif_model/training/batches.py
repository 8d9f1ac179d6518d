"""The batch of each step: a function of the seed and the step alone, so that every process and
every resumed run agree.
"""

from collections.abc import Sequence
from functools import lru_cache
from threading import Lock
from typing import NamedTuple

import numpy as np

from motif_model.tasks.ranking import KnownAnswers
from motif_model.training.settings import TrainingSettings
from motif_model.training.splits import Split
from motif_model.training.subgraphs import sample_subgraph
from motif_theory import Graph
from motif_theory.rows import Ints, rows_among

_BATCH_STREAM, _SUBGRAPH_STREAM, _LIFT_STREAM = 1, 2, 3
_LIFTS_IN_A_PASS = 100
# Each subgraph is lifted once for several steps, and several subgraphs take turns.
_STEPS_ON_A_SUBGRAPH, _SUBGRAPHS_IN_TURN = 4, 16
_UNANSWERABLE_SHARE = 1 / 8


class Batch(NamedTuple):
    """One step's queries, and the graph without their answers.

    Column 0 of ``candidates`` is the answer, and the rest are negatives. ``is_negative`` is false
    for a query that every entity answers. For the softmax loss, ``candidates`` has the answer alone
    or -1 for none, and ``is_negative`` a column for every entity.
    """

    graph: Graph
    sources: Ints
    queries: Ints
    candidates: Ints
    is_negative: np.ndarray


def _unanswerable(links: Ints, graph: Graph, heads: bool, random: np.random.Generator) -> None:
    """Replace some links by queries that have no hidden answer: half of them have a known one."""
    for row in np.flatnonzero(random.random(len(links)) < _UNANSWERABLE_SHARE * bool(len(graph))):
        facts = graph.facts[random.integers(len(graph), size=2)]
        one, other = random.permutation(graph.both_ways(facts) if heads else facts)[:2]
        links[row] = (one if random.random() < 0.5 else other)[0], one[1], -1


class _Hidden(NamedTuple):
    """Facts to predict, and the graph without them."""

    facts: Ints
    visible: Graph
    known: KnownAnswers


class Batches:
    """With ``heads``, half of the queries ask for a head, as the tail of the inverse relation."""

    def __init__(self, splits: Sequence[Split], settings: TrainingSettings, heads: bool) -> None:
        self.splits, self.settings, self.heads = splits, settings, heads
        self._on_subgraph = lru_cache(2 * _SUBGRAPHS_IN_TURN)(self._sample)
        self._for_steps, self._lock = lru_cache(len(splits) + 1)(self._hide_for_steps), Lock()

    def __getitem__(self, step: int) -> Batch:
        settings, size = self.settings, self.settings.batch_size
        random = np.random.default_rng([settings.seed, _BATCH_STREAM, step])
        if settings.subgraph_entities:
            round_, place = divmod(step, _SUBGRAPHS_IN_TURN)
            round_, turn = divmod(round_, _STEPS_ON_A_SUBGRAPH)
            facts, graph, known = self._on_subgraph(round_ * _SUBGRAPHS_IN_TURN + place)
            facts = facts[turn * size :][:size]
        else:
            facts, graph, known = self._on_whole_graph(step, random)
        asks_head = self.heads & (2 * np.arange(size) + step % 2 >= size)
        links = np.where(asks_head[:, None], graph.inverted(facts), facts)
        if settings.loss == "softmax":
            _unanswerable(links, graph, self.heads, random)
        links = links[np.argsort(links[:, 1], kind="stable")]  # neighbours then share their work

        rows, answers = known(links)
        if settings.loss == "softmax":
            is_negative = np.ones((size, len(graph.entities)), np.bool_)
            is_negative[rows, answers] = False
            return Batch(graph, links[:, 0], links[:, 1], links[:, 2:], is_negative)
        candidates = np.tile(links[:, 2:], 1 + settings.negatives)
        has_negatives = np.bincount(rows) < len(graph.entities)
        for row in np.flatnonzero(has_negatives):
            taken = np.sort(answers[rows == row])
            draws = random.integers(len(graph.entities) - len(taken), size=settings.negatives)
            skipped = np.searchsorted(taken - np.arange(len(taken)), draws, "right")
            candidates[row, 1:] = draws + skipped
        return Batch(graph, links[:, 0], links[:, 1], candidates, has_negatives)

    def _on_whole_graph(self, step: int, random: np.random.Generator) -> _Hidden:
        """Hide the step's facts. Its lift is shared with other steps, and lacks theirs too."""
        number, size = self._draw_split(random), self.settings.batch_size
        graph, known = self.splits[number].graph, self.splits[number].known_in_training
        steps = self.settings.steps_per_lift or max(1, len(graph) // (_LIFTS_IN_A_PASS * size))
        if steps == 1:
            return self._hide(graph, known, np.arange(len(graph)), size, random)
        with self._lock:  # threads that draw ahead must get the same graph
            facts, counted, _ = self._for_steps(number, step // steps, steps * size)
        facts = facts[step % steps * size :][:size]
        visible = self._without(graph, facts)
        visible.counted_on = counted
        return _Hidden(facts, visible, known)

    def _hide_for_steps(self, number: int, round_: int, count: int) -> _Hidden:
        split = self.splits[number]
        random = np.random.default_rng([self.settings.seed, _LIFT_STREAM, number, round_])
        everything = np.arange(len(split.graph))
        hidden = self._hide(split.graph, split.known_in_training, everything, count, random)
        hidden.visible.with_inverses()
        return hidden

    def _draw_split(self, random: np.random.Generator) -> int:
        shares = np.array(self.settings.shares or [len(split.graph) for split in self.splits])
        return int(random.choice(len(self.splits), p=shares / shares.sum()))

    def _sample(self, number: int) -> _Hidden:
        """A subgraph has many leaves. Hiding a leaf's only fact would leave nothing to go on."""
        settings = self.settings
        random = np.random.default_rng([settings.seed, _SUBGRAPH_STREAM, number])
        graph = sample_subgraph(
            self.splits[self._draw_split(random)].graph, settings.subgraph_entities or 0, random
        )
        ends = graph.facts[:, ::2]
        spare = (np.bincount(ends.ravel())[ends] > 1).all(axis=1)
        choices = np.flatnonzero(spare if spare.any() else ~spare)
        count = _STEPS_ON_A_SUBGRAPH * settings.batch_size
        return self._hide(graph, KnownAnswers(graph, graph.facts), choices, count, random)

    def _hide(
        self,
        graph: Graph,
        known: KnownAnswers,
        choices: Ints,
        count: int,
        random: np.random.Generator,
    ) -> _Hidden:
        # A small graph repeats facts, since hiding most of it would leave nothing to go on.
        chosen = random.choice(choices, min(count, max(1, len(choices) // 4)), replace=False)
        facts = graph.facts[np.resize(chosen, count)]
        return _Hidden(facts, self._without(graph, facts), known)

    def _without(self, graph: Graph, facts: Ints) -> Graph:
        if self.settings.hide == "pairs":
            pairs = np.concatenate([facts[:, ::2], facts[:, ::-2]])
            facts = graph.facts[rows_among(graph.facts[:, ::2], pairs)]
        return graph.without(facts)
