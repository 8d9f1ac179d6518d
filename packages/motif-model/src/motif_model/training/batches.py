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
_GOLDEN = (5**0.5 - 1) / 2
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


def _unanswerable(
    links: Ints, graph: Graph, heads: bool, random: np.random.Generator, same_relations: bool
) -> None:
    """Replace some links by queries that have no hidden answer: half of them have a known one."""
    facts = graph.facts
    if same_relations:
        facts = facts[np.isin(facts[:, 1], links[:, 1] % len(graph.relations))]
    for row in np.flatnonzero(random.random(len(links)) < _UNANSWERABLE_SHARE * bool(len(facts))):
        drawn = facts[random.integers(len(facts), size=2)]
        one, other = random.permutation(graph.both_ways(drawn) if heads else drawn)[:2]
        links[row] = (one if random.random() < 0.5 else other)[0], one[1], -1


def _draw(shares: np.ndarray, random: np.random.Generator) -> int:
    return int(random.choice(len(shares), p=shares / shares.sum()))


class _Hidden(NamedTuple):
    """Facts to predict, and the graph without them."""

    facts: Ints
    visible: Graph
    known: KnownAnswers


class Batches:
    """With ``heads``, half of the queries ask for a head, as the tail of the inverse relation."""

    def __init__(self, splits: Sequence[Split], settings: TrainingSettings, heads: bool) -> None:
        self.splits, self.settings, self.heads = splits, settings, heads
        shares = np.array(settings.shares or [len(split.askable) for split in splits], float)
        whole = np.array(settings.whole_shares or 0) if settings.subgraph_entities else 1
        self._on_whole, self._on_parts = shares * whole, shares * (1 - whole)
        self._whole_share = self._on_whole.sum() / shares.sum()
        self._on_subgraph = lru_cache(2 * _SUBGRAPHS_IN_TURN)(self._sample)
        self._for_steps, self._lock = lru_cache(len(splits) + 1)(self._hide_for_steps), Lock()

    def __getitem__(self, step: int) -> Batch:
        settings, size = self.settings, self.settings.batch_size
        random = np.random.default_rng([settings.seed, _BATCH_STREAM, step])
        whole_steps = int(step * self._whole_share)  # they are spread evenly among the others
        if whole_steps == int((step + 1) * self._whole_share):
            round_, place = divmod(step - whole_steps, _SUBGRAPHS_IN_TURN)
            round_, turn = divmod(round_, _STEPS_ON_A_SUBGRAPH)
            facts, graph, known = self._on_subgraph(round_ * _SUBGRAPHS_IN_TURN + place)
            facts = facts[turn * size :][:size]
        else:
            facts, graph, known = self._on_whole_graph(whole_steps, random)
        asks_head = self.heads & (2 * np.arange(size) + step % 2 >= size)
        links = np.where(asks_head[:, None], graph.inverted(facts), facts)
        if settings.loss == "softmax":
            _unanswerable(links, graph, self.heads, random, bool(settings.relations))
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
        number, size = _draw(self._on_whole, random), self.settings.batch_size
        split = self.splits[number]
        graph, known = split.graph, split.known_in_training
        steps = self.settings.steps_per_lift or len(split.askable) // (_LIFTS_IN_A_PASS * size)
        if steps <= 1:
            return self._hide(graph, known, split.askable, size, random)
        with self._lock:  # threads that draw ahead must get the same graph
            facts, counted, _ = self._for_steps(number, step // steps, steps * size)
        facts = facts[step % steps * size :][:size]
        visible = self._without(graph, facts)
        visible.counted_on = counted
        return _Hidden(facts, visible, known)

    def _hide_for_steps(self, number: int, round_: int, count: int) -> _Hidden:
        split = self.splits[number]
        random = np.random.default_rng([self.settings.seed, _LIFT_STREAM, number, round_])
        hidden = self._hide(split.graph, split.known_in_training, split.askable, count, random)
        hidden.visible.with_inverses()
        return hidden

    def _sample(self, number: int) -> _Hidden:
        settings = self.settings
        random = np.random.default_rng([settings.seed, _SUBGRAPH_STREAM, number])
        split, most = self.splits[_draw(self._on_parts, random)], settings.subgraph_entities or 0
        graph, askable, known = sample_subgraph(split.graph, most, random, split.wanted)
        count = _STEPS_ON_A_SUBGRAPH * settings.batch_size
        return self._hide(graph, KnownAnswers(graph, known), askable, count, random)

    def _hide(
        self,
        graph: Graph,
        known: KnownAnswers,
        choices: Ints,
        count: int,
        random: np.random.Generator,
    ) -> _Hidden:
        # A small graph repeats facts, since hiding most of it would leave nothing to go on.
        asked = np.bincount(graph.facts[:, 1])[np.unique(choices[:, 1])].sum()
        size = min(count, len(choices), max(1, int(asked) // 4))
        facts = choices[np.resize(random.choice(len(choices), size, replace=False), count)]
        return _Hidden(facts, self._without(graph, facts), known)

    def _without(self, graph: Graph, facts: Ints) -> Graph:
        share = 1 if self.settings.hide == "pairs" else self.settings.pair_share
        # A fact's place decides, so that a step and the lift that it shares hide the same.
        lots = (np.arange(len(facts)) % self.settings.batch_size + facts[:, 0]) * _GOLDEN % 1
        ends = facts[lots < share, ::2]
        pairs = np.concatenate([ends, ends[:, ::-1]])
        near = graph.facts[np.isin(graph.facts[:, 0], pairs[:, 0])]
        return graph.without(np.concatenate([facts, near[rows_among(near[:, ::2], pairs)]]))
