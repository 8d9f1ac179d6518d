"""What a run has gained, in all and for each relation."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from motif_model.tasks.popularity import rank_by_popularity
from motif_model.training.splits import Split
from motif_model.training.state import TrainingState


class Gain(NamedTuple):
    """The validation MRR on a graph, or on one relation of it.

    Attributes:
        graph: The graph's name.
        relation: The relation, or None for all.
        facts: How many facts were validated on.
        before: Of the model that the run started from, or None if that was untrained.
        after: Of the model that was kept.
        popularity: Of ranking entities by how often they answer the relation.
    """

    graph: str
    relation: str | None
    facts: int
    before: float | None
    after: float
    popularity: float


def gains(state: TrainingState, splits: Sequence[Split]) -> Iterator[Gain]:
    """For each graph its total, and then its relations from the largest down."""
    after, before = state.ranks.get(state.best_step or 0, []), state.ranks.get(0)
    for number, (split, ranks) in enumerate(zip(splits, after, strict=False)):
        graph, both_ways = split.validation_graph, state.description.config.inverses
        links = split.validation_links(state.validated, both_ways)
        popular = rank_by_popularity(graph, links, split.known_in_validation).pessimistic
        relations = links[:, 1] % len(graph.relations)
        sizes = np.bincount(relations)
        for relation in None, *np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]:
            own = relations >= 0 if relation is None else relations == relation
            yield Gain(
                split.name,
                None if relation is None else graph.relations[relation],
                int(own.sum()) // (1 + both_ways),
                float(np.mean(1 / np.array(before[number])[own])) if before else None,
                float(np.mean(1 / np.array(ranks)[own])),
                float(np.mean(1 / popular[own])),
            )
