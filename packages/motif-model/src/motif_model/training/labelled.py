"""Fitting a model to links that are labelled true or false, as in the paper's synthetic tasks."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from motif_model.data.sources import GraphLike, as_graph
from motif_model.models.model import MotifModel
from motif_model.tasks.scoring import Queries
from motif_theory import Graph, InputError
from motif_theory.rows import Ints


def link_logits(model: MotifModel, graph: GraphLike, links: Iterable[Sequence[str]]) -> Tensor:
    """Score links for a loss of your own. Nothing is hidden from the model.

    Args:
        model: The model.
        graph: The facts that the model sees.
        links: Rows of a head, a relation and a tail.

    Returns:
        A logit for each link, with gradients.
    """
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
    """Fit a model to links that are labelled true or false, all in one batch.

    Args:
        model: The model, which is changed, and ends in eval mode.
        graph: The facts that it sees. They stay whole, so the links should not be among them.
        links: Rows of a head, a relation and a tail.
        labels: Whether each link is true.
        steps: The most steps to take.
        learning_rate: That of Adam.
        until_loss: Stop below this loss.
        patience: Stop after this many steps that gained under 1%.

    Returns:
        The loss of each step.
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
        grouped = Queries(links)
        queries, rows = grouped.rows, grouped.of_link
        owners, order = grouped.links_of(np.arange(len(queries)))
        columns = np.empty_like(rows)
        columns[order] = np.arange(len(rows)) - np.searchsorted(owners, owners)
        candidates = np.tile(queries[:, :1], columns.max(initial=0) + 1)
        candidates[rows, columns] = links[:, 2]
        self.graph, self.arguments = graph, [torch.tensor(a) for a in (*queries.T, candidates)]
        self.places = torch.from_numpy(rows * candidates.shape[1] + columns)

    def logits(self, model: MotifModel) -> Tensor:
        logits: Tensor = model(self.graph, *self.arguments)
        return logits.flatten()[self.places]
