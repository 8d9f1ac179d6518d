"""Times the model's work, each kind in a new process so that its peak memory is its own."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from multiprocessing import get_context
from statistics import fmean, median
from typing import Any

import numpy as np
import torch

from motif_bench.datasets.catalogue import DataSet
from motif_bench.datasets.splits import Splits
from motif_bench.timing.scaling import peak_bytes
from motif_model import ModelConfig, MotifModel, evaluate, load_model, predict, score, train
from motif_theory import Graph, lift

# Architecture and motifs: parameters, hyperedges, seconds to train and infer, GB on an H100
TABLE_4 = {
    ("ultra", "ultra"): (168_705, 108_240, 1.19, 0.066, 12.87),
    ("motif", "path3"): (181_185, 4_288_092, 3.66, 2.613, 17.85),
    ("motif", "path2"): (179_649, 81_180, 1.80, 0.100, 13.14),
    ("motif", "h2t"): (178_881, 27_060, 1.56, 0.087, 13.10),
    ("motif", "none"): (178_497, 0, 1.48, 0.065, 12.88),
}
_SECONDS_TO_REPEAT = 2.0
_BASELINE_MESSAGE_BYTES = {"cpu": 2**26, "cuda": 2**30}


@dataclass(frozen=True)
class Workload:
    """Each public method does one kind of work, and returns its seconds.

    ``source`` is a stored model, or the configuration of an untrained one.
    """

    data_set: DataSet
    source: str | ModelConfig | None
    device: torch.device
    batch_size: int

    @cached_property
    def model(self) -> MotifModel:
        if isinstance(self.source, ModelConfig):
            return MotifModel.seeded(self.source, 0).to(self.device).eval()
        return load_model(self.source, self.device)

    @cached_property
    def splits(self) -> Splits:
        return Splits(self.data_set)

    def lift(self) -> float:
        """Up to the index that the relation encoder reads."""
        return self._on_new_graphs(self.model.relation_encoder.prepare)

    def prediction(self) -> float:
        head, relation, _ = self.splits.test.targets[0]
        return self._on_new_graphs(
            lambda g: predict(g, head=head, relation=relation, model=self.model)
        )

    def evaluation(self) -> float:
        (_, targets, filters), tails_only = self.splits.test, self.data_set.tails_only
        seconds: list[float] = []
        while sum(seconds) < _SECONDS_TO_REPEAT:
            graph = self.splits.test.graph()
            result = evaluate(
                graph,
                targets,
                model=self.model,
                filters=[filters],
                tails_only=tails_only,
                hide_known=False,
            )
            seconds.append(result.seconds)
        return median(seconds)

    def inference_batch(self) -> float:
        """Given the lift, and with no relation embedding kept."""
        graph = self.splits.test.graph()
        batch = self._batch(graph, self.batch_size)
        graph, targets = graph.without(batch), graph.triples(batch)
        return self._repeated(lambda: lambda: score(graph, targets, model=self.model))

    def training_step(self) -> float:
        """The mean in a run, with drawing the batch, lifting without it, and the optimiser."""
        graph, stamps = self.splits.training.graph(), []

        def stamp(*_: object) -> None:
            stamps.append(self._now())
            if len(stamps) > 4 and stamps[-1] - stamps[1] > 2 * _SECONDS_TO_REPEAT:
                raise StopIteration

        options: dict[str, Any] = {"steps": 10**6, "validate_every": 10**6, "validation_facts": 1}
        with tempfile.TemporaryDirectory() as folder, suppress(StopIteration):
            train(
                graph,
                folder,
                init=self.model,
                device=self.device,
                progress=stamp,
                batch_size=self.batch_size,
                **options,
            )
        return fmean(after - before for before, after in pairwise(stamps[1:]))

    def baseline_inference_batch(self) -> float:
        with torch.no_grad():
            return self._baseline(lambda logits: None)

    def baseline_training_step(self) -> float:
        """Forward and backward only."""
        return self._baseline(lambda logits: logits.mean().backward())

    def _baseline(self, finish: Callable[[torch.Tensor], object]) -> float:
        """A batch's messages may not fit, so this times a part of it and scales that up."""
        from motif_bench.timing.baseline import Baseline

        graph = (self.splits.training if torch.is_grad_enabled() else self.splits.test).graph()
        baseline = Baseline(graph, self.device)
        each = 4 * 64 * max(baseline.entity_edges.shape[1], baseline.relation_edges.shape[1])
        room = _BASELINE_MESSAGE_BYTES.get(self.device.type, 0)
        size = min(self.batch_size, max(1, room // each))
        sources, queries, _ = torch.tensor(self._batch(graph, size).T, device=self.device)
        return (
            self._repeated(lambda: lambda: finish(baseline(sources, queries)))
            * self.batch_size
            / size
        )

    def _batch(self, graph: Graph, size: int) -> np.ndarray:
        return graph.facts[np.random.default_rng(0).integers(len(graph), size=size)]

    def _on_new_graphs(self, work: Callable[[Graph], object]) -> float:
        graph = self.splits.test.graph()
        return self._repeated(
            lambda: partial(work, Graph(graph.entities, graph.relations, graph.facts))
        )

    def _repeated(self, set_up: Callable[[], Callable[[], object]]) -> float:
        """The median of at least three runs, after one that loads the kernels."""
        seconds: list[float] = []
        while len(seconds) < 4 or (sum(seconds[1:]) < _SECONDS_TO_REPEAT and len(seconds) < 30):
            work, started = set_up(), self._now()
            work()
            seconds.append(self._now() - started)
        return median(seconds[1:])

    def _now(self) -> float:
        if self.device.type == "cuda":
            torch.cuda.synchronize(self.device)
        return time.perf_counter()


def measure(workload: Workload, work: str) -> dict[str, Any]:
    """``seconds`` and ``peak_bytes``: of the GPU's tensors, or else of the whole process."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_measure, replace(workload), work).result()


def table_4_row(
    data_set: DataSet, architecture: str, motifs: str, device: torch.device, batch_size: int
) -> dict[str, Any]:
    config = ModelConfig.named(architecture, motifs=motifs)
    workload = Workload(data_set, config, device, batch_size)
    training = measure(workload, "training_step")
    return {
        "dataset": data_set.name,
        "architecture": architecture,
        "motifs": motifs,
        "parameters": sum(weights.numel() for weights in MotifModel(config).parameters()),
        "hyperedges": len(lift(workload.splits.training.graph().with_inverses(), motifs)),
        "training_seconds": training["seconds"],
        "inference_seconds": measure(workload, "inference_batch")["seconds"],
        "training_bytes": training["peak_bytes"],
    }


def _measure(workload: Workload, work: str) -> dict[str, Any]:
    seconds = getattr(workload, work)()
    if workload.device.type == "cuda":
        return {"seconds": seconds, "peak_bytes": torch.cuda.max_memory_allocated(workload.device)}
    return {"seconds": seconds, "peak_bytes": peak_bytes()}
