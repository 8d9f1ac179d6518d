"""A few negatives that stand for all in the softmax loss.

In a large, sparse graph, a few candidates depend on a small part of it. So it is far cheaper to
score every entity with the fused kernel, and to differentiate only a sample of the likely ones.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from motif_model.models.model import MotifModel
from motif_model.tasks.sampling import priority_sample
from motif_model.tasks.scorers import FusedScorer
from motif_theory import Graph
from motif_theory.rows import Ints

_SAMPLE = 64
_LEAST_ENTITIES, _MOST_FACTS_EACH = 2000, 6
_FLATTENING = 0.8  # the sample must also serve the logits before the rules


def is_sparse(graph: Graph) -> bool:
    count = len(graph.entities)
    return count >= _LEAST_ENTITIES and len(graph) <= _MOST_FACTS_EACH * count


def sampling_pays(model: MotifModel, graph: Graph) -> bool:
    return is_sparse(graph) and FusedScorer.fits(model)


@torch.no_grad()
def sample_negatives(
    model: MotifModel,
    graph: Graph,
    queries: Ints,
    is_negative: Tensor,
    seeds: Sequence[Sequence[int]],
) -> tuple[Tensor, Tensor]:
    """For each (source, relation), some negatives and the logarithms of their weights."""
    logits = torch.cat(list(FusedScorer(model, graph, 1, None).logits(queries)))
    sizes = (_FLATTENING * logits).masked_fill(~is_negative, -torch.inf)
    return priority_sample(sizes, _SAMPLE, seeds)
