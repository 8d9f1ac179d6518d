"""Which rows the entity encoder computes: all of them, or only those that candidates need."""

import numpy as np
import torch
from torch import Tensor

from motif_model.backends import cpu_reach
from motif_model.encoders.layers import marked
from motif_model.sparse_index import SparseIndex


class AllRows:
    """Every item of the batch has a row for every entity, and all share the graph's index."""

    def __init__(
        self, index: SparseIndex, sources: Tensor, groups: Tensor, candidates: Tensor | None
    ) -> None:
        self._index, self._sources, self._groups = index, sources, groups
        self._candidates = candidates

    def first_states(self, start: Tensor) -> Tensor:
        return marked(self._sources, start, self._index.sizes[0])

    def inputs(
        self, layer: int, weights: Tensor, states: Tensor
    ) -> tuple[SparseIndex, Tensor, Tensor]:
        """A layer's index, its operand of relation weights, and its receivers' own states."""
        return (
            self._index,
            weights if len(weights) == 1 else weights.index_select(0, self._groups),
            states,
        )

    def add_start(self, layer: int, messages: Tensor, start: Tensor) -> Tensor:
        items = torch.arange(len(start), device=start.device)
        return messages.index_put_((items, self._sources), start, accumulate=True)

    def outputs(self, states: Tensor) -> Tensor:
        if self._candidates is None:
            return states
        return states.gather(1, self._candidates[..., None].expand(-1, -1, states.shape[2]))


class NeededRows:
    """One table of rows a layer: those that some candidate depends on.

    Where an item's source has not arrived yet, it reads a background that its group shares.
    The backgrounds of the first ``blank_depths`` depths must have the same state at every entity.
    """

    def __init__(
        self,
        index: SparseIndex,
        sources: Tensor,
        groups: Tensor,
        candidates: Tensor,
        *,
        group_count: int,
        layers: int,
        blank_depths: int,
    ) -> None:
        graph = cpu_reach.Messages.of(index)
        entity_count, relation_count, _ = index.sizes
        self._sources = np.array(sources.tolist(), np.int64)
        hops = cpu_reach.count_hops(graph, self._sources, layers)
        group_of = np.concatenate([groups.numpy(), np.arange(group_count)])

        def empty_layer(depth: int) -> cpu_reach.Layer:
            slots = np.zeros((len(group_of), entity_count + 1), np.int32)
            rows, size = np.empty((slots.size, 2), np.int32), np.zeros(1, np.int64)
            return cpu_reach.Layer(depth, depth < blank_depths, hops, group_of, slots, rows, size)

        layer = empty_layer(layers)
        items = np.repeat(np.arange(len(sources)), candidates.shape[1])
        wanted = np.column_stack([items, candidates.numpy().ravel()]).astype(np.int32)
        self._outputs = torch.from_numpy(cpu_reach.find_rows(layer, wanted)).view(candidates.shape)
        self._rows = [layer.rows[: layer.size[0]]]
        self._steps: list[tuple[SparseIndex, Tensor]] = []
        for depth in reversed(range(layers)):
            layer, receivers = empty_layer(depth), self._rows[0]
            own = cpu_reach.find_rows(layer, receivers)
            i, j, k = cpu_reach.trace_messages(graph, relation_count, layer, receivers)
            sizes = len(receivers), group_count * relation_count, int(layer.size[0])
            self._steps.insert(0, (SparseIndex(i, j, k, sizes), torch.from_numpy(own)))
            self._rows.insert(0, layer.rows[: layer.size[0]])

    def first_states(self, start: Tensor) -> Tensor:
        return self.add_start(-1, start.new_zeros(1, len(self._rows[0]), start.shape[1]), start)

    def inputs(
        self, layer: int, weights: Tensor, states: Tensor
    ) -> tuple[SparseIndex, Tensor, Tensor]:
        index, own = self._steps[layer]
        return index, weights.flatten(0, 1)[None], states.squeeze(0).index_select(0, own)[None]

    def add_start(self, layer: int, messages: Tensor, start: Tensor) -> Tensor:
        copies, entities = self._rows[layer + 1].T
        rows = np.flatnonzero(copies < len(self._sources))
        rows = rows[entities[rows] == self._sources[copies[rows]]]
        items = torch.from_numpy(copies[rows])
        return messages.index_add_(1, torch.from_numpy(rows), start.index_select(0, items)[None])

    def outputs(self, states: Tensor) -> Tensor:
        rows = states.squeeze(0).index_select(0, self._outputs.flatten())
        return rows.view(*self._outputs.shape, -1)
