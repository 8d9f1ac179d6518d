"""A weighted sample of the links that are no facts."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from motif_model.calibration.signals import Numbers, Scores, without_known
from motif_model.data.queries import promising_queries
from motif_model.models.model import MotifModel
from motif_model.tasks.ranking import KnownAnswers
from motif_model.tasks.sampling import priority_sample
from motif_model.tasks.scoring import score_queries
from motif_theory import Graph
from motif_theory.rows import Ints

_LINKS_OF_A_QUERY = 16
_FLATTENING = 0.6  # so that unlikely links are sampled too
_LEAST_PROMISE = 1e-3


def sampled_non_facts(
    model: MotifModel,
    graph: Graph,
    queries: Ints,
    of_query: Numbers,
    most_links: int,
    random: Generator,
) -> tuple[Ints, Scores, Numbers]:
    """Answers to weighted queries, their scores as tails, and how many links each stands for.

    Likely ones are sampled far more often, since they are the ones that users will see.
    """
    known, each = KnownAnswers(graph, graph.facts), min(_LINKS_OF_A_QUERY, len(graph.entities))
    tails = np.zeros((len(queries), each), np.int64)
    logits, weights, rivals = np.zeros((3, len(queries), each))
    seed = int(random.integers(2**63))

    def sample(places: Ints, rows: Tensor) -> None:
        rows, own_rivals = without_known(known, queries[places], rows)
        seeds = ([seed, place] for place in places.tolist())
        found, found_weights = priority_sample(_FLATTENING * rows, each, seeds)
        tails[places], weights[places] = found.numpy(), found_weights.exp().numpy()
        logits[places], rivals[places] = rows.gather(1, found).numpy(), own_rivals[:, None]

    score_queries(model, graph, queries, sample)
    links = np.column_stack([queries.repeat(each, axis=0), tails.ravel()])
    weights, scores = (weights * of_query[:, None]).ravel(), Scores(logits.ravel(), rivals.ravel())
    sizes = np.log(weights, where=weights > 0, out=np.full(len(weights), -np.inf))
    kept, more = _sample_of(sizes + _FLATTENING * scores.logits.clip(max=0), most_links, random)
    return links[kept], scores.take(kept), weights[kept] * more


def sampled_queries(graph: Graph, most: int, random: Generator) -> tuple[Ints, Numbers]:
    """Pairs (head, relation), sorted by relation, and how many each stands for."""
    count, total = len(graph.entities), len(graph.entities) * len(graph.relations)
    keys, weights = np.arange(min(total, most)), np.ones(min(total, most))
    if total > most:
        listed, promise = promising_queries(graph, np.arange(len(graph.relations)))
        sizes = np.log(promise + _LEAST_PROMISE)
        kept, weights = _sample_of(sizes, most - most // 8, random)
        others = np.setdiff1d(random.choice(total, most // 8, replace=False), listed)
        keys = np.concatenate([listed[kept], others])
        weights = np.concatenate([weights, np.full(len(others), total / (most // 8))])
    order = np.argsort(keys)
    return np.column_stack(np.divmod(keys[order], count)[::-1]), weights[order]


def _sample_of(sizes: Numbers, count: int, random: Generator) -> tuple[Ints, Numbers]:
    seeds = [[int(random.integers(2**63))]]
    places, weights = priority_sample(torch.from_numpy(sizes)[None], min(count, len(sizes)), seeds)
    return places[weights.isfinite()].numpy(), weights[weights.isfinite()].exp().numpy()
