"""Two ways to score many sources for one query relation: the model's modules, or one kernel."""

import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from motif_model.backends import choose_backend, cpu_scorer
from motif_model.backends.cpu_reach import Messages
from motif_model.backends.dense import Shape, fits_registers
from motif_model.backends.threads import as_array
from motif_model.encoders.entity import EntityEncoder
from motif_model.model import MotifModel
from motif_model.twins import Twins
from motif_theory import Graph
from motif_theory.rows import Ints

_CPU_BATCH_BYTES = 2**23  # of one tensor, so that a layer works within the cache
_GPU_MEMORY_SHARE = 32
_SOURCES_WORTH_TWINS = 16


def batch_size(model: MotifModel, elements_each: int) -> int:
    """How many items to take at once, where each has that many elements in a tensor."""
    room = _CPU_BATCH_BYTES
    if model.device.type == "cuda":
        room = torch.cuda.mem_get_info(model.device)[0] // _GPU_MEMORY_SHARE
    return max(1, room // max(1, elements_each * model.dtype.itemsize))


class ModuleScorer:
    """Runs the model as it is, on any device."""

    def __init__(self, model: MotifModel, graph: Graph) -> None:
        self.model, self.graph = model, graph

    def logits(self, relation_states: Tensor, query: int, sources: Ints) -> Iterator[Tensor]:
        """One row of logits for each source, in batches."""
        rows = self.model.entity_encoder.rows_per_query(self.graph)
        size = batch_size(self.model, rows * self.model.config.width)
        for batch in torch.tensor(sources, device=self.model.device).split(size):
            queries, groups = torch.full_like(batch, query), torch.zeros_like(batch)
            yield self.model.score(self.graph, relation_states[None], groups, batch, queries)


class KernelScorer(ModuleScorer):
    """Gives the same logits from ``cpu_scorer``, which skips what a source does not reach."""

    def __init__(self, model: MotifModel, graph: Graph, source_count: int) -> None:
        super().__init__(model, graph)
        encoder, config = model.entity_encoder, model.config
        index = encoder.index(graph)
        self.twins = Twins.of(index) if source_count >= _SOURCES_WORTH_TWINS else None
        self.messages = self.twins.messages if self.twins else Messages.of(index)
        self._per_thread = threading.local()
        updates: list[Any] = list(encoder.updates)
        self.weights = {
            "additive": config.message == "add",
            "matrices": as_array(torch.stack([update.linear.weight.T for update in updates])),
            "biases": as_array(torch.stack([update.linear.bias for update in updates])),
            "gains": as_array(torch.stack([update.norm.weight for update in updates])),
            "shifts": as_array(torch.stack([update.norm.bias for update in updates])),
            "epsilon": updates[0].norm.eps,
            "output_weights": as_array(model.decoder.output.weight[0]),
            "output_bias": model.decoder.output.bias.item(),
            "shape": Shape.of(config.width),
        }

    def logits(self, relation_states: Tensor, query: int, sources: Ints) -> Iterator[Tensor]:
        projections = self.model.entity_encoder.projections
        matrix, bias = self.model.decoder_for(relation_states[query])
        start = as_array(relation_states[query])
        network = cpu_scorer.Network(
            mark=start,
            start=start,
            relation_weights=as_array(torch.stack([p(relation_states) for p in projections])),
            decoder_matrix=as_array(matrix.T),
            decoder_bias=as_array(bias),
            **self.weights,
        )
        graph, memory, first = self.messages, self._memory(), np.zeros_like(start)
        if self.model.config.degrees:
            states = self.model.entity_encoder.degree_states(self.graph, torch.tensor([query]))
            first = as_array(states[0])[self.twins.entity_of_row if self.twins else ...]
        alone = len(sources) == 1  # cheaper outright than as a background and a ball
        background = None if alone else cpu_scorer.score_everyone(network, graph, first, -1, memory)
        size = torch.get_num_threads() * batch_size(self.model, 4 * len(self.graph.entities))
        for batch in (sources[at : at + size] for at in range(0, len(sources), size)):
            rows = self.twins.source_rows(batch) if self.twins else batch
            if background is None:
                logits = cpu_scorer.score_everyone(network, graph, first, rows[0], memory)[None]
            else:
                logits = cpu_scorer.score_sources(network, graph, rows, memory, background)
            scores = torch.from_numpy(self.twins.by_entity(logits, batch) if self.twins else logits)
            if self.model.evidence:
                asked, ids = relation_states[query].expand(len(batch), -1), torch.tensor(batch)
                scores = self.model.evidence(self.graph, scores, asked, ids, ids * 0 + query)
            yield scores

    def _memory(self) -> cpu_scorer.Memory:
        if not hasattr(self._per_thread, "memory"):
            config, rows = self.model.config, len(self.messages.pointers) - 1
            self._per_thread.memory = cpu_scorer.Memory.allocate(
                rows, config.entity_layers, config.width, torch.get_num_threads()
            )
        memory: cpu_scorer.Memory = self._per_thread.memory
        return memory


def scorer_for(model: MotifModel, graph: Graph, source_count: int) -> ModuleScorer:
    """The kernel knows our own model only: a subclass may compute something else."""
    fits = (
        choose_backend(model.device, model.dtype) == "numba"
        and model.config.message != "attend"
        and not model.config.entity_features
        and fits_registers(model.config.width)
        and (type(model), type(model.entity_encoder)) == (MotifModel, EntityEncoder)
    )
    return KernelScorer(model, graph, source_count) if fits else ModuleScorer(model, graph)
