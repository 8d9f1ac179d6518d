"""Two ways to score many sources for one query relation: the model's modules, or one kernel."""

import threading
from collections.abc import Iterator
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from motif_model.backends import choose_backend, cpu_scorer
from motif_model.backends.cpu_reach import Messages
from motif_model.backends.threads import Floats
from motif_model.encoders.entity import EntityEncoder
from motif_model.model import MotifModel
from motif_theory import Graph
from motif_theory.rows import Ints

_CPU_BATCH_BYTES = 2**23  # of one tensor, so that a layer works within the cache
_GPU_MEMORY_SHARE = 32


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

    def __init__(self, model: MotifModel, graph: Graph) -> None:
        super().__init__(model, graph)
        encoder, config = model.entity_encoder, model.config
        self.messages = Messages.of(encoder.index(graph))
        self._per_thread = threading.local()
        updates: list[Any] = list(encoder.updates)
        self.weights = {
            "additive": config.message == "add",
            "matrices": _array(torch.stack([update.linear.weight.T for update in updates])),
            "biases": _array(torch.stack([update.linear.bias for update in updates])),
            "gains": _array(torch.stack([update.norm.weight for update in updates])),
            "shifts": _array(torch.stack([update.norm.bias for update in updates])),
            "epsilon": updates[0].norm.eps,
            "output_weights": _array(model.decoder.output.weight[0]),
            "output_bias": model.decoder.output.bias.item(),
        }

    def logits(self, relation_states: Tensor, query: int, sources: Ints) -> Iterator[Tensor]:
        projections = self.model.entity_encoder.projections
        matrix, bias = self.model.decoder_for(relation_states[query])
        network = cpu_scorer.Network(
            start=_array(relation_states[query]),
            relation_weights=_array(torch.stack([p(relation_states) for p in projections])),
            decoder_matrix=_array(matrix.T),
            decoder_bias=_array(bias),
            **self.weights,
        )
        states = self._states()
        if len(sources) == 1:  # cheaper outright than as a background and a ball
            logits = cpu_scorer.score_everyone(network, self.messages, int(sources[0]), states)
            yield torch.from_numpy(logits[None])
            return
        background = cpu_scorer.score_everyone(network, self.messages, -1, states)
        size = torch.get_num_threads() * batch_size(self.model, 4 * len(background))
        for batch in (sources[first : first + size] for first in range(0, len(sources), size)):
            logits = cpu_scorer.score_sources(network, self.messages, batch, states, background)
            yield torch.from_numpy(logits)

    def _states(self) -> Floats:
        if not hasattr(self._per_thread, "states"):
            config = self.model.config
            self._per_thread.states = cpu_scorer.allocate_states(
                len(self.graph.entities),
                config.entity_layers,
                config.width,
                torch.get_num_threads(),
            )
        states: Floats = self._per_thread.states
        return states


def scorer_for(model: MotifModel, graph: Graph) -> ModuleScorer:
    """The kernel knows our own model only: a subclass may compute something else."""
    fits = (
        choose_backend(model.device, model.dtype) == "numba"
        and model.config.message != "attend"
        and not model.config.entity_features
        and model.config.width % cpu_scorer.LANES == 0
        and (type(model), type(model.entity_encoder)) == (MotifModel, EntityEncoder)
    )
    return (KernelScorer if fits else ModuleScorer)(model, graph)


def _array(tensor: Tensor) -> NDArray[Any]:
    return tensor.detach().contiguous().numpy()
