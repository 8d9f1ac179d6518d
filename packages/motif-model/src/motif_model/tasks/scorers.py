"""Two ways to get the logits of queries: run the model, or a fused kernel that equals it."""

import threading
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from motif_model.devices import free_bytes
from motif_model.models.model import MotifModel
from motif_model.nn.aggregations import Sum
from motif_model.nn.layers import ids_for
from motif_model.nn.messages import Add, Multiply
from motif_model.nn.stock import is_stock, is_stock_itself
from motif_model.ops.backends import choose_backend
from motif_model.ops.dense import Shape, fits_registers
from motif_model.ops.propagation import cpu
from motif_model.ops.propagation.reach import Adjacency, count_hops
from motif_model.ops.propagation.twins import Twins
from motif_model.ops.sparse_product.index import SparseIndex
from motif_model.ops.threads import as_array
from motif_theory import Graph, PreparedGraph
from motif_theory.rows import Ints

_CPU_BATCH_BYTES = 2**23  # of one tensor, so that a layer works within the cache
_GPU_MEMORY_SHARE = 16
_SOURCES_WORTH_TWINS = 16


def batch_size(model: MotifModel, elements_each: int) -> int:
    """How many items to take at once, where each has that many elements in a tensor."""
    room = (
        _CPU_BATCH_BYTES
        if model.device.type == "cpu"
        else free_bytes(model.device) // _GPU_MEMORY_SHARE
    )
    return max(1, room // max(1, elements_each * model.dtype.itemsize))


class ModuleScorer:
    """Calls the model, whatever it is made of, on any device."""

    def __init__(self, model: MotifModel, graph: Graph) -> None:
        self.model, self.graph = model, graph

    def logits(self, queries: Ints) -> Iterator[Tensor]:
        """A row of logits for each (source, relation), in batches. Keep a relation's together."""
        relation_rows, entity_rows = self.model.prepare(self.graph)
        width = self.model.config.width
        size, most = (
            batch_size(self.model, entity_rows * width),
            batch_size(self.model, relation_rows * width),
        )
        runs, first = np.cumsum(np.diff(queries[:, 1], prepend=-1) != 0), 0
        while first < len(queries):
            stop = min(first + size, int(np.searchsorted(runs, runs[first] + most)))
            ids = ids_for(self.model, torch.tensor(queries[first:stop].T), self.model.device)
            try:
                logits = self.model(self.graph, *ids)
            except torch.OutOfMemoryError:
                if not (size := (stop - first) // 2):
                    raise
                continue
            yield logits
            first = stop


class FusedScorer(ModuleScorer):
    """Has one kernel for the entity encoder and the decoder. It skips what a source does not reach.

    The relation encoder and the rule head still run as modules.
    """

    def __init__(
        self, model: MotifModel, graph: Graph, source_count: int, targets: Ints | None
    ) -> None:
        super().__init__(model, graph)
        encoder = model.entity_encoder
        index = encoder.index(graph)
        self.twins, self.targets, self.hops = None, targets, None
        if targets is None and source_count >= _SOURCES_WORTH_TWINS:
            self.twins = PreparedGraph(graph, inverses=False).derived(_twins, index)
        self.adjacency = self.twins.adjacency if self.twins else Adjacency.of(index)
        if targets is not None:
            self.hops = count_hops(self.adjacency.reversed(), targets, len(encoder.updates)).min(
                axis=0
            )
        self.relation_states: Callable[[Tensor], Tensor] = partial(model.relation_states, graph)
        self._per_thread = threading.local()
        updates: list[Any] = list(encoder.updates)
        self.weights = {
            "additive": isinstance(encoder.messages[0], Add),
            "matrices": as_array(torch.stack([update.linear.weight.T for update in updates])),
            "biases": as_array(torch.stack([update.linear.bias for update in updates])),
            "gains": as_array(torch.stack([update.norm.weight for update in updates])),
            "shifts": as_array(torch.stack([update.norm.bias for update in updates])),
            "epsilon": updates[0].norm.eps,
            "output_weights": as_array(model.decoder.output.weight[0]),
            "output_bias": model.decoder.output.bias.item(),
            "shape": Shape.of(model.config.width),
        }

    @staticmethod
    def fits(model: MotifModel) -> bool:
        """Whether every module that the kernel stands in for has opted in to it."""
        encoder, decoder, width = model.entity_encoder, model.decoder, model.config.width
        if not (is_stock_itself(model) and is_stock(encoder, decoder)):
            return False
        updates: list[Any] = list(encoder.updates)
        return (
            choose_backend(model.device, model.dtype) == "numba"
            and fits_registers(width)
            and {*map(type, encoder.messages)} in ({Multiply}, {Add})
            and {*map(type, encoder.aggregations)} == {Sum}
            and not encoder.features
            and all(update.is_fusable(width) for update in updates)
            and len({update.norm.eps for update in updates}) == 1
            and decoder.hidden.weight.shape == (2 * width, 2 * width)
            and all(layer.bias is not None for layer in (decoder.hidden, decoder.output))
        )

    def logits(self, queries: Ints) -> Iterator[Tensor]:
        runs = np.split(queries, np.flatnonzero(np.diff(queries[:, 1])) + 1)
        states = self.relation_states(torch.tensor([run[0, 1] for run in runs]))
        for run, own in zip(runs, states, strict=True):
            yield from self._of_relation(own, int(run[0, 1]), run[:, 0].copy())

    def _of_relation(self, relation_states: Tensor, query: int, sources: Ints) -> Iterator[Tensor]:
        encoder, twins = self.model.entity_encoder, self.twins
        matrix, bias = self.model.decoder.given_queries(relation_states[query])
        network = cpu.Network(
            start=as_array(relation_states[query]),
            relation_weights=as_array(
                torch.stack([p(relation_states) for p in encoder.projections])
            ),
            decoder_matrix=as_array(matrix.T),
            decoder_bias=as_array(bias),
            **self.weights,
        )
        graph, memory, first = self.adjacency, self._memory(), np.zeros_like(network.start)
        if encoder.degrees:
            entities = twins.entity_of_row if twins else np.arange(len(self.graph.entities))
            first = as_array(encoder.degree_states(self.graph, np.array([query]), entities))
        alone = len(sources) == 1  # cheaper outright than as a background and a ball
        background = None if alone else cpu.score_everyone(network, graph, first, -1, memory)
        size = torch.get_num_threads() * batch_size(self.model, 4 * len(self.graph.entities))
        for batch in (sources[at : at + size] for at in range(0, len(sources), size)):
            rows = twins.source_rows(batch) if twins else batch
            if background is None:
                logits = cpu.score_everyone(network, graph, first, rows[0], memory, self.hops)[None]
            else:
                logits = cpu.score_sources(network, graph, rows, memory, background)
            scores = torch.from_numpy(twins.by_entity(logits, batch) if twins else logits)
            if self.model.evidence:
                asked, ids = relation_states[query].expand(len(batch), -1), torch.tensor(batch)
                wanted = (
                    None
                    if self.targets is None
                    else torch.tensor(self.targets).expand(len(ids), -1)
                )
                own = scores if wanted is None else scores.gather(1, wanted)
                own = self.model.evidence(self.graph, own, asked, ids, ids * 0 + query, wanted)
                scores = own if wanted is None else scores.scatter_(1, wanted, own)
            yield scores

    def _memory(self) -> cpu.Memory:
        if not hasattr(self._per_thread, "memory"):
            layers, rows = len(self.weights["matrices"]), len(self.adjacency.pointers) - 1
            self._per_thread.memory = cpu.Memory.allocate(
                rows, layers, self.model.config.width, torch.get_num_threads()
            )
        memory: cpu.Memory = self._per_thread.memory
        return memory


def scorer_for(
    model: MotifModel, graph: Graph, source_count: int, targets: Ints | None = None
) -> ModuleScorer:
    """Given ``targets``, the logits of other entities may be left at any finite value."""
    if FusedScorer.fits(model):
        return FusedScorer(model, graph, source_count, targets)
    return ModuleScorer(model, graph)


def _twins(graph: PreparedGraph, index: SparseIndex) -> Twins:
    return Twins.of(index)
