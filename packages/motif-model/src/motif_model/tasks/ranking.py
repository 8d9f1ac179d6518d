"""Filtered ranks over all entities."""

from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from motif_model.data.candidates import Candidates
from motif_model.distributed import Processes
from motif_model.models.model import MotifModel
from motif_model.nn.layers import to_device
from motif_model.nn.stock import is_stock
from motif_model.ops.threads import in_parallel
from motif_model.tasks.scorers import batch_size
from motif_model.tasks.scoring import Progress, Queries, evaluating, progress_of_part, score_queries
from motif_theory import Graph, InputError
from motif_theory.rows import Ints, row_keys, spans

# Symmetric entities get equal scores, which rounding would otherwise put in a random order.
TIE_TOLERANCE = 1e-5


class Ranks(NamedTuple):
    """For each link, its rank if it wins all its ties, and if it loses them."""

    optimistic: Ints
    pessimistic: Ints

    def by_rule(self, ties: str) -> np.ndarray:
        """The ``realistic`` rank is the mean of the other two."""
        rules = {**self._asdict(), "realistic": np.mean(self, axis=0)}
        if ties not in rules:
            raise InputError(f"ties must be one of {', '.join(rules)}, not {ties!r}.")
        return np.asarray(rules[ties])


class KnownAnswers:
    """Looks up the answers that facts give to queries (source, relation), inverse ones too."""

    def __init__(self, graph: Graph, facts: Ints) -> None:
        facts = graph.both_ways(facts)
        self._radix = 2 * len(graph.relations)
        keys = self._keys(facts)
        order = np.unique(row_keys([keys, facts[:, 2]]), return_index=True)[1]
        self._sorted_keys, self._answers = keys[order], facts[order, 2]

    @classmethod
    def of_sources(cls, graph: Graph, sources: Ints) -> Self:
        """The graph's own answers to the queries of some entities."""
        return cls(graph, graph.facts[np.isin(graph.facts[:, ::2], sources).any(axis=1)])

    def __call__(self, queries: Ints) -> tuple[Ints, Ints]:
        """Every pair of a query's row number and one of its answers."""
        keys = self._keys(queries)
        starts = np.searchsorted(self._sorted_keys, keys)
        rows, places = spans(starts, np.searchsorted(self._sorted_keys, keys, side="right"))
        return rows, self._answers[places]

    def _keys(self, rows: Ints) -> Ints:
        return rows[:, 0] * self._radix + rows[:, 1]


def rank_links(
    model: MotifModel,
    graph: Graph,
    links: Ints,
    known: KnownAnswers,
    progress: Progress | None = None,
    processes: Processes | None = None,
) -> Ranks:
    """Rank the third id of each link among all entities but the ``known`` answers, which must
    include it. Of R relations, a link with the relation r + R ranks a head of r.

    Several ``processes`` share the distinct queries, and each gets all the ranks.
    """
    processes, queries = processes or Processes(), Queries(links)
    own = np.array_split(np.arange(len(queries.rows)), processes.count)[processes.rank]
    ranks, total = np.zeros((2, len(links)), np.int64), len(queries.links_of(own)[0])

    allowed = Candidates(graph)

    def rank(places: Ints, logits: Tensor) -> None:
        owners, asked = queries.links_of(own[places])
        rows, answers, *rivals = (
            to_device(torch.from_numpy(ids), logits.device)
            for ids in (owners, links[asked, 2], *known(queries.rows[own[places]]))
        )
        scores = logits[rows, answers][:, None]
        logits = logits.index_put_(tuple(rivals), logits.new_full((), -torch.inf))
        if (excluded := allowed.excluded(queries.rows[own[places], 1])) is not None:
            logits.masked_fill_(to_device(torch.from_numpy(excluded), logits.device), -torch.inf)
        size = batch_size(model, 8 * logits.shape[1])
        for part in (slice(i, i + size) for i in range(0, len(asked), size)):
            leads = logits.index_select(0, rows[part]).sub_(scores[part])
            ahead = torch.stack([leads > TIE_TOLERANCE, leads >= -TIE_TOLERANCE])
            ranks[:, asked[part]] = 1 + ahead.sum(2, dtype=torch.int32).cpu().numpy()

    score_queries(
        model, graph, queries.rows[own], rank, progress_of_part(progress, 0, total, total)
    )
    return Ranks(*processes.total(torch.from_numpy(ranks).to(model.device)).cpu().numpy())


def load_kernels(model: MotifModel) -> None:
    """Rank on a graph of two facts, so that a later timing holds no compiling or loading."""
    if not is_stock(model):  # a user's code may know one graph only
        return
    graph = Graph.from_triples([("x", "r", "y"), ("y", "r", "x")])
    sizes = model.config.entity_features, model.config.relation_features
    graph = graph.with_features(np.zeros((2, sizes[0])), np.zeros((1, sizes[1])))
    known = KnownAnswers(graph, graph.facts)
    rank_links(model, graph, graph.facts, known)
    if model.device.type == "cpu":  # a worker has one thread, and so other kernels
        threads = torch.get_num_threads()
        with evaluating(model):
            in_parallel(lambda _: rank_links(model, graph, graph.facts, known), range(2), threads)
