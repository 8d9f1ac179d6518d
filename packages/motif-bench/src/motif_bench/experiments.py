"""The paper's experiments on one data set. Each computes its run only if none is stored."""

from __future__ import annotations

import hashlib
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import torch

from motif_bench.catalogue import PRETRAINING, data_sets
from motif_bench.splits import Splits
from motif_bench.store import Run, Store, digest
from motif_model import ModelConfig, MotifModel, evaluate, load_model, train
from motif_model.progress import progress_bar
from motif_theory.graph import Triple

# Table 16
FITTING = {"batch_size": 16, "negatives": 256, "learning_rate": 5e-4}
PRETRAINING_RECIPE = {"steps": 40_000, "batch_size": 32, "negatives": 512, "learning_rate": 5e-4}


@dataclass(frozen=True)
class Entrant:
    """A model, its name in tables, and what identifies it in a protocol."""

    name: str
    model: MotifModel
    identity: dict[str, Any]

    @classmethod
    def load(cls, source: str | None, device: torch.device) -> Entrant:
        model = load_model(source, device)
        weights = hashlib.sha256(_digest_of(model.config).encode())
        for _, tensor in sorted(model.state_dict().items()):
            weights.update(tensor.cpu().double().numpy().tobytes())
        name = "default" if source is None else Path(source).resolve().name.removesuffix(".pth")
        return cls(name, model, {"weights": weights.hexdigest()[:16]})


@dataclass(frozen=True)
class Bench:
    """``max_steps`` cuts every training schedule short, and is then part of its protocol."""

    store: Store
    device: torch.device
    max_steps: int | None = None

    def zero_shot(
        self, splits: Splits, entrant: Entrant, experiment: str = "zero-shot", seed: int = 0
    ) -> Run:
        run = _planned(
            experiment, splits, entrant.name, entrant.model.config, seed, entrant.identity
        )
        return self.store.find(run) or self._tested(run, splits, entrant.model, entrant.model)

    def finetune(self, splits: Splits, entrant: Entrant, seed: int) -> Run:
        schedule = self._schedule(splits, *splits.data_set.finetune)
        protocol = entrant.identity | schedule
        run = _planned("finetune", splits, entrant.name, entrant.model.config, seed, protocol)
        return self.store.find(run) or self._fitted(run, splits, entrant.model, **schedule)

    def end_to_end(self, splits: Splits, architecture: str, motifs: str | None, seed: int) -> Run:
        schedule = self._schedule(splits, *splits.data_set.end_to_end)
        choices = {} if motifs is None else {"motifs": motifs}
        config = ModelConfig.named(architecture, **choices)
        name = " ".join([architecture, *choices.values()])
        protocol = {"model": _digest_of(config)[:16], **schedule}
        run = _planned("end-to-end", splits, name, config, seed, protocol)
        return self.store.find(run) or self._fitted(
            run, splits, None, architecture=architecture, **choices, **schedule
        )

    def pretrain(
        self, mixture: Sequence[Splits], seed: int, folder: Path | None = None, **choices: Any
    ) -> Entrant:
        """Train one model on all the training graphs, with Table 16's recipe unless chosen."""
        choices = PRETRAINING_RECIPE | choices
        choices["steps"] = min(choices["steps"], self.max_steps or math.inf)
        identity = {"mixture": {s.data_set.name: s.sha256[:16] for s in mixture}, **choices}
        name = str(choices.get("motifs", "path3"))
        folder = folder or self.store.model_folder(
            Run("pretrain", "", "", name, "", seed, identity)
        )
        result = self._train(mixture, folder, f"Pretraining {name}", seed=seed, **choices)
        return Entrant(name, result.model, identity)

    def _schedule(self, splits: Splits, epochs: int, batches: int) -> dict[str, Any]:
        batches = batches or math.ceil(len(splits.training.facts) / FITTING["batch_size"])
        steps = min(epochs * batches, self.max_steps or math.inf)
        return {**FITTING, "steps": steps, "validate_every": math.ceil(steps / epochs)}

    def _fitted(self, run: Run, splits: Splits, init: MotifModel | None, **choices: Any) -> Run:
        started, folder = time.perf_counter(), self.store.model_folder(run)
        result = self._train([splits], folder, run.dataset, init=init, seed=run.seed, **choices)
        training = {
            "best_step": result.best_step,
            "validation_mrr": result.mrr,
            "training_seconds": round(time.perf_counter() - started, 1),
        }
        return self._tested(replace(run, metrics=training), splits, result.model, init)

    def _train(self, mixture: Sequence[Splits], folder: Path, title: str, **choices: Any) -> Any:
        stages = [splits.validation for splits in mixture]
        with progress_bar(title) as progress:
            return train(
                {splits.data_set.name: splits.training.graph() for splits in mixture},
                folder,
                validation=[stage.targets or None for stage in stages],
                validation_graphs=[stage.graph() if stage.targets else None for stage in stages],
                resume=True,
                device=self.device,
                progress=progress,
                **choices,
            )

    def _tested(
        self, run: Run, splits: Splits, model: MotifModel, pretrained: MotifModel | None
    ) -> Run:
        stage = splits.test
        with progress_bar(f"{run.dataset}, {run.model}") as progress:
            result = evaluate(
                model,
                stage.graph(),
                stage.targets,
                filters=[stage.filters],
                tails_only=splits.data_set.tails_only,
                progress=progress,
            )
        metrics = {
            **result.metrics(),
            "realistic_mrr": result.metrics("realistic")["mrr"],
            "optimistic_mrr": result.metrics("optimistic")["mrr"],
            "queries": len(result.ranks.pessimistic),
            "seconds": round(result.seconds, 3),
        }
        seen = overlap(
            splits, [graph.name for graph in pretrained.trained_on] if pretrained else []
        )
        return self.store.add(
            replace(run, metrics=metrics | run.metrics, overlap=seen), self.device
        )


def overlap(splits: Splits, graph_names: list[str]) -> float | None:
    """The share of the test targets among the facts of the named training graphs, if known."""
    targets, listed = splits.test.targets, splits.data_set.seen_in_pretraining
    if listed is not None and set(graph_names) == set(PRETRAINING):  # needs no download
        return listed / len(targets)
    graphs = [_training_facts(name) for name in graph_names]
    share = sum(any(t in facts for facts in graphs if facts) for t in targets) / len(targets)
    return share if share or None not in graphs else None


@cache
def _training_facts(name: str) -> set[Triple] | None:
    """``motif-model train`` names a graph by the end of its path, and this package by its set."""
    for data_set in data_sets():
        paths = [f"/{data_set.name}/{file}" for file in data_set.train]
        if data_set.on_disk and (name == data_set.name or paths[-1].endswith(f"/{name}")):
            return set(Splits(data_set).training.facts)
    return None


def _digest_of(config: ModelConfig) -> str:
    """Of what differs from the defaults, so that a new field leaves stored runs valid."""
    defaults = ModelConfig().to_dict()
    return digest({key: value for key, value in config.to_dict().items() if value != defaults[key]})


def _planned(
    experiment: str,
    splits: Splits,
    name: str,
    config: ModelConfig,
    seed: int,
    protocol: dict[str, Any],
) -> Run:
    data_set = splits.data_set
    ranking = "tails" if data_set.tails_only else "heads and tails"
    protocol = {
        "data": splits.sha256[:16],
        "ranks": f"{ranking}, filtered, pessimistic",
        **protocol,
    }
    paper = "ultra" if config.relation_encoder == "ultra" else "motif"
    return Run(experiment, data_set.name, data_set.group, name, paper, seed, protocol)
