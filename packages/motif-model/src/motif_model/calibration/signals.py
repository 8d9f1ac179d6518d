"""What a probability is made of: a link's two logits, and the answers that its queries have."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from motif_model.data.answers import AnswerCounts
from motif_model.models.model import MotifModel
from motif_model.tasks.ranking import KnownAnswers
from motif_model.tasks.scoring import Progress, Queries, score_queries
from motif_theory import Graph
from motif_theory.rows import Ints, rows_among

Numbers = NDArray[np.float64]

SIGNAL_COUNT = 15


class Scores(NamedTuple):
    """For each link as the answer to one of its queries: its logit, and its ``rivals``.

    That is the log-sum-exp of the logits of all new answers, and of 0 for none.
    """

    logits: Numbers
    rivals: Numbers

    def take(self, places: Ints | slice) -> Scores:
        return Scores(self.logits[places], self.rivals[places])

    @classmethod
    def joined(cls, parts: Iterable[Scores]) -> Scores:
        return cls(*map(np.concatenate, zip(cls(np.empty(0), np.empty(0)), *parts, strict=True)))


def without_known(known: KnownAnswers, queries: Ints, logits: Tensor) -> tuple[Tensor, Numbers]:
    """The logits on the CPU with -inf for known answers, and each row's ``rivals``."""
    logits = logits.cpu().to(torch.promote_types(logits.dtype, torch.float32), copy=True)
    logits.numpy()[known(queries)] = -np.inf
    return logits, np.logaddexp(logits.logsumexp(1).double().numpy(), 0)


def scores_of(
    model: MotifModel, graph: Graph, links: Ints, progress: Progress | None = None
) -> Scores:
    """Of the third id of each link, which is no fact, as the answer to the first two."""
    queries, found = Queries(links), np.zeros((2, len(links)))
    known = KnownAnswers.of_sources(graph, links[:, 0])

    def pick(places: Ints, logits: Tensor) -> None:
        rows, asked = queries.links_of(places)
        logits, rivals = without_known(known, queries.rows[places], logits)
        found[:, asked] = logits.numpy()[rows, links[asked, 2]], rivals[rows]

    score_queries(model, graph, queries.rows, pick, progress)
    return Scores(*found)


def scores_as_heads(model: MotifModel, graph: Graph, links: Ints, as_tails: Scores) -> Scores:
    """A model without inverses has only the scores as tails."""
    return scores_of(model, graph, graph.inverted(links)) if model.config.inverses else as_tails


def signals(graph: Graph, links: Ints, as_tails: Scores, as_heads: Scores) -> Numbers:
    """A row of numbers around 1 for each link. The first is 1, and the second the mean logit."""
    counts = AnswerCounts.of(graph)
    logits = np.array([as_tails.logits, as_heads.logits]) / 4
    shares = logits - np.array([as_tails.rivals, as_heads.rivals]) / 4
    had, further = (x.reshape(2, -1) for x in counts.look_up(graph.both_ways(links)))
    pairs = graph.facts[:, ::2]
    columns = [
        np.ones(len(links)),
        logits.mean(axis=0),
        logits.min(axis=0),
        logits.mean(axis=0).clip(min=0),
        shares.mean(axis=0),
        shares.min(axis=0),
        np.exp(4 * shares).mean(axis=0),
        np.log1p(had).mean(axis=0) / 2,
        (had == 0).mean(axis=0),
        np.log(further).mean(axis=0),
        np.log(further).min(axis=0),
        np.log1p(counts.degrees[links[:, ::2]]).mean(axis=1) / 4,
        rows_among(links[:, ::2], pairs) | rows_among(links[:, ::-2], pairs),
        rows_among(links[:, ::-1], graph.facts),
        links[:, 0] == links[:, 2],
    ]
    return np.column_stack(columns).astype(np.float64)
