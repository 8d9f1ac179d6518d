"""Logits for many queries, with nothing computed twice."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from motif_model.models.model import MotifModel
from motif_model.nn.stock import is_stock
from motif_model.ops.threads import in_parallel
from motif_model.tasks.scorers import ModuleScorer, batch_size, scorer_for
from motif_theory import Graph, InputError, LimitError
from motif_theory.output.progress import stage
from motif_theory.rows import Ints, row_keys, spans

_LONGEST_PIECE = 512  # sources that share a background; also how long an interrupt may wait
_FEW_TARGETS = 4  # for more, nearly every row is needed
_ALL_THREADS_BYTES = 2**31

Progress = Callable[[int, int], None]


class NotFiniteError(InputError):
    """A score, a loss or a weight is a NaN or an infinity."""


class Queries:
    """The distinct (source, relation) of some links, as ``rows`` that are sorted by relation."""

    def __init__(self, links: Ints) -> None:
        _, leaders, self.of_link = np.unique(
            row_keys([links[:, 1], links[:, 0]]), return_index=True, return_inverse=True
        )
        self.rows: Ints = links[leaders, :2]
        self._order = np.argsort(self.of_link, kind="stable")
        self._starts = np.searchsorted(self.of_link[self._order], np.arange(len(leaders) + 1))

    def links_of(self, places: Ints) -> tuple[Ints, Ints]:
        """Every link of the queries ``rows[places]``: its query's place there, and its own."""
        owners, positions = spans(self._starts[places], self._starts[places + 1])
        return owners, self._order[positions]


def progress_of_part(progress: Progress | None, first: int, size: int, total: int) -> Progress:
    """Report the progress of a part as that of the whole, where it is ``size`` from ``first``."""
    return lambda done, of: progress(first + done * size // of, total) if progress else None


def with_progress(
    rounds: Iterable[tuple[Graph, Ints]], links: Ints, progress: Progress | None
) -> Iterator[tuple[Graph, Ints, Progress]]:
    """Each round's graph and places among the links, and what reports its share of the progress."""
    done = 0
    for graph, places in rounds:
        yield graph, places, progress_of_part(progress, done, len(places), len(links))
        done += len(places)


def link_scores(
    model: MotifModel, graph: Graph, links: Ints, progress: Progress | None = None
) -> NDArray[np.floating]:
    """The logit of each link's third id, as the answer to the first two."""
    queries, scores = Queries(links), np.full(len(links), np.nan)

    targets = np.flatnonzero(np.bincount(links[:, 2]))
    few = len(targets) <= _FEW_TARGETS

    def pick(places: Ints, logits: Tensor) -> None:
        rows, asked = queries.links_of(places)
        scores[asked] = logits[torch.from_numpy(rows), torch.from_numpy(links[asked, 2])].tolist()

    score_queries(
        model,
        graph,
        queries.rows,
        pick,
        progress,
        targets if few and model.config.inverses else None,
    )
    return scores


@stage("Scoring")
def score_queries(
    model: MotifModel,
    graph: Graph,
    queries: Ints,
    consume: Callable[[Ints, Tensor], None],
    progress: Progress | None = None,
    targets: Ints | None = None,
) -> None:
    """Call ``consume(places, logits)`` for batches of the queries, which are sorted by relation.

    Batches come in any order, and from several threads. Of R relations, the relation r + R asks
    for the heads of r, also of a model without inverses. Given ``targets``, only their logits
    are right.
    """
    if not len(queries):
        return
    try:
        relation_rows, _ = model.prepare(graph)
    except LimitError as error:
        raise LimitError(f"{error} The pretrained model takes any graph.") from None
    scorer, count = scorer_for(model, graph, len(queries), targets), len(graph.relations)
    batch_sizes: list[int] = []

    @torch.no_grad()
    def answer(places: Ints) -> None:
        is_known = model.config.inverses or queries[places[0], 1] < count
        way = scorer.logits if is_known else partial(_by_every_source, scorer)
        for logits in way(queries[places]):
            own, places = places[: len(logits)], places[len(logits) :]
            if not logits.mean().isfinite():
                relation = queries[own[int(logits.mean(1).isfinite().int().argmin())], 1]
                raise NotFiniteError(
                    "The model gives a score that is not a finite number for the relation "
                    f"{graph.relations[relation % count]!r}. Its weights may be damaged."
                )
            consume(own, logits)
            batch_sizes.append(len(own))
            if progress:
                progress(sum(batch_sizes), len(queries))

    threads = task_threads(model, graph) if len(queries) > 1 else 1
    most = batch_size(model, relation_rows * model.config.width) if model.config.inverses else 1
    with evaluating(model):
        in_parallel(answer, _tasks(queries, threads, most), threads)


def task_threads(model: MotifModel, graph: Graph) -> int:
    """A thread for each task, unless their states would be too large, or a user's code would run
    in them. Then the threads share one task at a time.
    """
    config, threads = model.config, torch.get_num_threads()
    vectors = (2 * config.entity_layers + 2) * len(graph.entities)
    fit = threads * vectors * config.width * model.dtype.itemsize <= _ALL_THREADS_BYTES
    return threads if model.device.type == "cpu" and fit and is_stock(model) else 1


def _tasks(queries: Ints, threads: int, most_relations: int) -> list[Ints]:
    """The places of each task's queries, the longest first, so that the threads finish together."""
    fair_share = math.ceil(len(queries) / threads / 2)
    longest = len(queries) if threads == 1 else min(max(fair_share, 16), _LONGEST_PIECE)
    runs = np.split(np.arange(len(queries)), np.flatnonzero(np.diff(queries[:, 1])) + 1)
    pieces = [run[first : first + longest] for run in runs for first in range(0, len(run), longest)]
    tasks: list[list[Ints]] = []
    room = 0
    for piece in sorted(pieces, key=len, reverse=True):
        if len(piece) > room or len(tasks[-1]) == most_relations:
            tasks.append([])
            room = longest
        tasks[-1].append(piece)
        room -= len(piece)
    return list(map(np.concatenate, tasks))


def _by_every_source(scorer: ModuleScorer, queries: Ints) -> Iterator[Tensor]:
    """Without inverses, the only way to find heads is to try each entity as the source."""
    everyone, relation = np.arange(len(scorer.graph.entities)), queries[0, 1]
    turned = np.column_stack([everyone, 0 * everyone + relation - len(scorer.graph.relations)])
    yield torch.cat([rows[:, queries[:, 0]] for rows in scorer.logits(turned)]).T


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """Turn dropout off for a while."""
    training = [module for module in model.modules() if module.training]
    if training:
        model.eval()
    try:
        yield
    finally:
        for module in training:
            module.training = True
