"""Logits for many queries, with nothing computed twice."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from motif_model.backends.threads import in_parallel
from motif_model.model import MotifModel
from motif_model.scorers import ModuleScorer, batch_size, scorer_for
from motif_theory import Graph, InputError
from motif_theory.rows import Ints, row_keys

_LONGEST_PIECE = 512  # sources that share a background; also how long an interrupt may wait
_ALL_THREADS_BYTES = 2**31

Progress = Callable[[int, int], None]


class NotFiniteError(InputError):
    """A score, a loss or a weight is a NaN or an infinity."""


class _Piece(NamedTuple):
    """Consecutive queries with one relation."""

    relation: int
    first: int
    sources: Ints


def progress_of_part(progress: Progress | None, first: int, size: int, total: int) -> Progress:
    """Report the progress of a part as that of the whole, where it is ``size`` from ``first``."""
    return lambda done, of: progress(first + done * size // of, total) if progress else None


def distinct_queries(links: Ints) -> tuple[Ints, Ints]:
    """The distinct (source, relation) of links, sorted by relation, and the one of each link."""
    _, leaders, query_of_link = np.unique(
        row_keys([links[:, 1], links[:, 0]]), return_index=True, return_inverse=True
    )
    return links[leaders, :2], query_of_link


def link_scores(
    model: MotifModel, graph: Graph, links: Ints, progress: Progress | None = None
) -> NDArray[np.floating]:
    """The logit of each link's third id, as the answer to the first two."""
    queries, query_of_link = distinct_queries(links)
    order, scores = np.argsort(query_of_link), np.full(len(links), np.nan)
    first_link = np.searchsorted(query_of_link[order], np.arange(len(queries) + 1))
    batch_sizes: list[int] = []

    def pick(first: int, logits: Tensor) -> None:
        asked = order[first_link[first] : first_link[first + len(logits)]]
        places = torch.from_numpy(query_of_link[asked] - first), torch.from_numpy(links[asked, 2])
        scores[asked] = logits[places].double().cpu().numpy()
        batch_sizes.append(len(logits))
        if progress:
            progress(sum(batch_sizes), len(queries))

    score_queries(model, graph, queries, pick)
    return scores


def score_queries(
    model: MotifModel, graph: Graph, queries: Ints, consume: Callable[[int, Tensor], None]
) -> None:
    """Call ``consume(first, logits)`` with the rows of ``distinct_queries`` from ``first`` on,
    batch by batch, in any order and from several threads.

    Of R relations, the relation r + R asks for the heads of r, also of a model without inverses.
    """
    if not len(queries):
        return
    model.prepare(graph)
    scorer, count = scorer_for(model, graph, len(queries)), len(graph.relations)

    @torch.no_grad()
    def answer(pieces: list[_Piece]) -> None:
        known = [p.relation if model.config.inverses else p.relation % count for p in pieces]
        batch = model.relation_states(graph, torch.tensor(known))
        for (asked, first, sources), relation, states in zip(pieces, known, batch, strict=True):
            way = scorer.logits if asked == relation else partial(_by_every_source, scorer)
            for logits in way(states, relation, sources):
                if not logits.mean().isfinite():
                    raise NotFiniteError(
                        "The model gives a score that is not a finite number for the relation "
                        f"{graph.relations[asked % count]!r}. Its weights may be damaged."
                    )
                consume(first, logits)
                first += len(logits)

    threads = _threads(model, graph)
    with evaluating(model):
        in_parallel(answer, _tasks(model, graph, queries, threads), threads)


def _threads(model: MotifModel, graph: Graph) -> int:
    """A thread for each task, unless their states would be too large: then they share a task."""
    config = model.config
    each = (
        (2 * config.entity_layers + 2) * len(graph.entities) * config.width * model.dtype.itemsize
    )
    threads = torch.get_num_threads()
    return threads if model.device.type == "cpu" and threads * each <= _ALL_THREADS_BYTES else 1


def _tasks(model: MotifModel, graph: Graph, queries: Ints, threads: int) -> list[list[_Piece]]:
    """Batches of pieces, the longest first, so that the threads finish together."""
    fair_share = math.ceil(len(queries) / threads / 2)
    longest = max(1, len(queries)) if threads == 1 else min(max(fair_share, 16), _LONGEST_PIECE)
    relations, starts = np.unique(queries[:, 1], return_index=True)
    pieces = [
        _Piece(relation, first, queries[first : min(first + longest, stop), 0])
        for relation, (start, stop) in zip(
            relations.tolist(), pairwise([*starts.tolist(), len(queries)]), strict=True
        )
        for first in range(start, stop, longest)
    ]
    most = batch_size(model, model.relation_encoder.rows_per_query(graph) * model.config.width)
    tasks: list[list[_Piece]] = []
    room = 0
    for piece in sorted(pieces, key=lambda piece: -len(piece.sources)):
        if len(piece.sources) > room or len(tasks[-1]) == most:
            tasks.append([])
            room = longest
        tasks[-1].append(piece)
        room -= len(piece.sources)
    return tasks


def _by_every_source(
    scorer: ModuleScorer, states: Tensor, query: int, tails: Ints
) -> Iterator[Tensor]:
    """Without inverses, the only way to find heads is to try each entity as the source."""
    everyone = np.arange(len(scorer.graph.entities))
    yield torch.cat([rows[:, tails] for rows in scorer.logits(states, query, everyone)]).T


@contextmanager
def evaluating(model: MotifModel) -> Iterator[None]:
    """Turn dropout off for a while."""
    modes = [(module, module.training) for module in model.modules()]
    model.eval()
    try:
        yield
    finally:
        for module, training in modes:
            module.training = training
