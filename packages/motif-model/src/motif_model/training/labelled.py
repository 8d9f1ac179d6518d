"""Fitting a model to links that are labelled true or false, as in the paper's synthetic tasks."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from motif_model.graphs import GraphLike, as_graph
from motif_model.inference import distinct_queries
from motif_model.model import MotifModel
from motif_theory import Graph, InputError
from motif_theory.rows import Ints


def link_logits(model: MotifModel, graph: GraphLike, links: Iterable[Sequence[str]]) -> Tensor:
    """The logit of each named link, with gradients. Nothing is hidden from the model."""
    graph = as_graph(graph)
    return _Links(graph, graph.ids(links)).logits(model)


def fit_links(
    model: MotifModel,
    graph: GraphLike,
    links: Iterable[Sequence[str]],
    labels: Sequence[bool],
    *,
    steps: int,
    learning_rate: float = 1e-3,
    until_loss: float = 0.0,
    patience: int | None = None,
) -> list[float]:
    """Take up to ``steps`` steps of Adam on all the links at once, and return their losses.

    It stops early below ``until_loss``, or after ``patience`` steps that gained under 1%.
    The graph stays whole, so the links should not be facts of it. The model ends in eval mode.
    """
    graph = as_graph(graph)
    batch = _Links(graph, graph.ids(links))
    targets = torch.tensor(labels, dtype=model.dtype, device=model.device)
    if targets.shape != batch.places.shape:
        raise InputError("Give one label for each link.")
    optimizer = torch.optim.Adam(model.parameters(), learning_rate, fused=True)
    losses: list[float] = []
    model.train()
    for step in range(steps):
        optimizer.zero_grad()
        loss = binary_cross_entropy_with_logits(batch.logits(model), targets)
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
        stalled = patience and step >= patience and min(losses) > 0.99 * min(losses[:-patience])
        if stalled or losses[-1] < until_loss:
            break
    model.eval()
    return losses


class _Links:
    """Links as a row of candidates for each distinct query, padded with its source."""

    def __init__(self, graph: Graph, links: Ints) -> None:
        queries, rows = distinct_queries(links)
        order = np.argsort(rows, kind="stable")
        columns = np.empty_like(rows)
        columns[order] = np.arange(len(rows)) - np.searchsorted(rows[order], rows[order])
        candidates = np.tile(queries[:, :1], columns.max(initial=0) + 1)
        candidates[rows, columns] = links[:, 2]
        self.graph, self.arguments = graph, [torch.tensor(a) for a in (*queries.T, candidates)]
        self.places = torch.from_numpy(rows * candidates.shape[1] + columns)

    def logits(self, model: MotifModel) -> Tensor:
        logits: Tensor = model(self.graph, *self.arguments)
        return logits.flatten()[self.places]
