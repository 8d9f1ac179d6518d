"""Which rows the entity encoder computes: all of them, or only those that candidates need."""

import numpy as np
import torch
from torch import Tensor

from motif_model.nn.layers import marked, to_device
from motif_model.ops.eager import eager
from motif_model.ops.propagation import reach
from motif_model.ops.sparse_product.index import SparseIndex


class AllRows:
    """Every item of the batch has a row for every entity, and all share the graph's index.

    The ids are on the CPU.
    """

    def __init__(
        self,
        index: SparseIndex,
        sources: Tensor,
        queries: Tensor,
        groups: Tensor,
        candidates: Tensor | None,
        device: torch.device,
        in_place: bool = True,
    ) -> None:
        self.index, self.sources, self.queries, self.groups = index, sources, queries, groups
        self.candidates, self.in_place = candidates, in_place
        source_rows = torch.arange(len(sources)) * index.sizes[0] + sources
        self._source_rows, self._groups = to_device(torch.stack([source_rows, groups]), device)

    @eager
    def first_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """The query relation and the entity of each row before the first layer."""
        return self.queries.numpy()[:, None], np.arange(self.index.sizes[0])

    def first_states(self, start: Tensor) -> Tensor:
        return marked(self.sources, start, self.index.sizes[0])

    def inputs(
        self, layer: int, weights: Tensor, states: Tensor
    ) -> tuple[SparseIndex, Tensor, Tensor]:
        """A layer's index, its operand of relation weights, and its receivers' own states."""
        own = weights if len(weights) == 1 else weights.index_select(0, self._groups)
        return self.index, own, states

    def add_start(self, layer: int, received: Tensor, start: Tensor) -> Tensor:
        """A source receives its first state again in every layer."""
        rows = received.flatten(0, 1)
        add = rows.index_add_ if self.in_place else rows.index_add
        return add(0, self._source_rows, start.to(rows.dtype)).view(received.shape)

    def outputs(self, states: Tensor) -> Tensor:
        if self.candidates is None:
            return states
        return states.gather(
            1, to_device(self.candidates, states.device)[..., None].expand(-1, -1, states.shape[2])
        )


class NeededRows(AllRows):
    """One table of rows a layer: those that some candidate depends on.

    Where an item's source has not arrived yet, it reads a background, which it shares with the
    items that have its group and its query. The backgrounds of the first ``blank_depths`` depths
    must have the same state at every entity.
    """

    def __init__(
        self,
        index: SparseIndex,
        sources: Tensor,
        queries: Tensor,
        groups: Tensor,
        candidates: Tensor,
        *,
        group_count: int,
        layers: int,
        blank_depths: int,
    ) -> None:
        super().__init__(index, sources, queries, groups, candidates, sources.device)
        graph = reach.Adjacency.of(index)
        entity_count, relation_count, _ = index.sizes
        source_ids = np.array(sources.tolist(), np.int64)
        hops = reach.count_hops(graph, source_ids, layers)
        # A *copy* of the graph is an item's or a background's.
        keys = (groups * relation_count + queries).numpy()
        backgrounds, background_of = np.unique(keys, return_inverse=True)
        group_of, self._query_of = np.divmod(np.concatenate([keys, backgrounds]), relation_count)

        def empty_layer(depth: int) -> reach.Layer:
            slots = np.zeros((len(group_of), entity_count + 1), np.int32)
            rows, size = np.empty((slots.size, 2), np.int32), np.zeros(1, np.int64)
            copies = hops, background_of, group_of
            return reach.Layer(depth, depth < blank_depths, *copies, slots, rows, size)

        def source_rows(rows: np.ndarray) -> tuple[Tensor, Tensor]:
            copies, entities = rows.T
            found = np.flatnonzero(copies < len(source_ids))
            found = found[entities[found] == source_ids[copies[found]]]
            return torch.from_numpy(found), torch.from_numpy(copies[found])

        layer = empty_layer(layers)
        items = np.repeat(np.arange(len(sources)), candidates.shape[1])
        wanted = np.column_stack([items, candidates.numpy().ravel()]).astype(np.int32)
        self._outputs = torch.from_numpy(reach.find_rows(layer, wanted)).view(candidates.shape)
        rows = layer.rows[: layer.size[0]]
        self._starts = [source_rows(rows)]
        self._steps: list[tuple[SparseIndex, Tensor]] = []
        for depth in reversed(range(layers)):
            layer = empty_layer(depth)
            own = reach.find_rows(layer, rows)
            i, j, k = reach.trace_messages(graph, relation_count, layer, rows)
            sizes = len(rows), group_count * relation_count, int(layer.size[0])
            self._steps.insert(0, (SparseIndex(i, j, k, sizes), torch.from_numpy(own)))
            rows = layer.rows[: layer.size[0]]
            self._starts.insert(0, source_rows(rows))
        self._first_rows, self._first_count = rows, len(rows)

    @eager
    def first_rows(self) -> tuple[np.ndarray, np.ndarray]:
        copies, entities = self._first_rows.T
        return self._query_of[copies][None], entities

    def first_states(self, start: Tensor) -> Tensor:
        return self.add_start(-1, start.new_zeros(1, self._first_count, start.shape[1]), start)

    def inputs(
        self, layer: int, weights: Tensor, states: Tensor
    ) -> tuple[SparseIndex, Tensor, Tensor]:
        index, own = self._steps[layer]
        return index, weights.flatten(0, 1)[None], states.squeeze(0).index_select(0, own)[None]

    def add_start(self, layer: int, received: Tensor, start: Tensor) -> Tensor:
        rows, items = self._starts[layer + 1]
        return received.index_add_(1, rows, start.index_select(0, items)[None])

    def outputs(self, states: Tensor) -> Tensor:
        rows = states.squeeze(0).index_select(0, self._outputs.flatten())
        return rows.view(*self._outputs.shape, -1)
