"""The paper's experiments on one data set. Each computes its run only if none is stored."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

import torch

from motif_bench.datasets.catalogue import PRETRAINING, data_sets
from motif_bench.datasets.splits import Splits
from motif_bench.experiments.recipes import FITTING, GENERATORS, PLAIN, model_choices
from motif_bench.experiments.similarity import similarities
from motif_bench.experiments.store import Run, Store, digest
from motif_model import (
    ModelConfig,
    MotifModel,
    TrainingResult,
    evaluate,
    load_model,
    save_model,
    train,
)
from motif_model.models.config import ARCHITECTURES
from motif_model.training.folder import STATE_FILE
from motif_model.training.state import TrainingState
from motif_theory import Graph, advise, as_architecture
from motif_theory.graphs.graph import Triple
from motif_theory.output import progress as display


@dataclass(frozen=True)
class NamedModel:
    """A model, its name in tables, and what identifies it in a protocol."""

    name: str
    model: MotifModel
    identity: dict[str, Any]

    @classmethod
    def load(cls, source: str, device: torch.device) -> NamedModel:
        model = load_model(source, device)
        weights = hashlib.sha256(_digest_of(model.config).encode())
        for _, tensor in sorted(model.state_dict().items()):
            weights.update(tensor.cpu().double().numpy().tobytes())
        name = Path(source).resolve().name.removesuffix(".pth")
        return cls(name, model, {"weights": weights.hexdigest()[:16]})


@dataclass(frozen=True)
class Bench:
    """``max_steps`` cuts every training schedule short, and is then part of its protocol."""

    store: Store
    device: torch.device
    max_steps: int | None = None
    _pretrained: dict[Path, MotifModel] = field(default_factory=dict)
    _advice: dict[tuple[str, str], dict[str, Any]] = field(default_factory=dict)

    def named_models(self, sources: list[str] | None) -> list[NamedModel]:
        return [NamedModel.load(source, self.device) for source in sources or ["default"]]

    def zero_shot(self, splits: Splits, named: NamedModel) -> Run:
        model = named.model
        run = _planned("zero-shot", splits, named.name, model.config, 0, named.identity)
        return self.store.find(run) or self._tested(run, splits, model, model)

    def finetune(
        self, splits: Splits, named: NamedModel, seed: int, paper_recipe: bool = False
    ) -> Run:
        """A model that was trained with the softmax loss keeps its recipe, as in ``train``."""
        recipe, fitting = named.model.recipe or {}, FITTING
        if recipe.get("loss") == "softmax" and not paper_recipe:
            fitting = {"batch_size": FITTING["batch_size"], "own_recipe": recipe}
        protocol = named.identity | fitting | self._schedule(splits, *splits.data_set.finetune)
        run = _planned("finetune", splits, named.name, named.model.config, seed, protocol)
        return self.store.find(run) or self._fit_and_test(run, splits, init=named.model)

    def end_to_end(self, splits: Splits, architecture: str, motifs: str | None, seed: int) -> Run:
        run, choices = self._from_scratch(splits, architecture, motifs, seed)
        return self.store.find(run) or self._fit_and_test(run, splits, **choices)

    def trained_on(self, splits: Splits, architecture: str) -> MotifModel:
        """The model of an end-to-end run."""
        run, choices = self._from_scratch(splits, architecture, None, 0)
        return self._fit(run, splits, **choices).model

    def ablation(
        self, splits: Splits, mixture: Sequence[Splits], seed: int, recipe: dict[str, Any]
    ) -> Run:
        name, config, identity = self._pretraining(mixture, recipe)
        run = _planned("ablation", splits, name, config, seed, identity)
        if found := self.store.find(run):
            return found
        model = self.pretrain(mixture, seed, recipe).model
        if (key := (splits.sha256, name)) not in self._advice:  # it is the same for every seed
            self._advice[key] = _advised(splits.test.graph(), name)
        return self._tested(replace(run, metrics=self._advice[key]), splits, model, model)

    def pretrain(
        self, mixture: Sequence[Splits], seed: int, recipe: dict[str, Any], out: Path | None = None
    ) -> NamedModel:
        """Train one model on all the training graphs."""
        name, _, identity = self._pretraining(mixture, recipe)
        out = out or self.store.model_folder(Run("pretrain", "", "", name, "", seed, identity))
        if out not in self._pretrained:
            choices = PLAIN | recipe | model_choices(recipe.get("motifs"))
            choices |= {"steps": identity["pretraining"]["steps"], "seed": seed}
            counts, shares = choices.pop("generated", {}), choices.pop("share_of", {})
            more = {name: GENERATORS[name](count, seed) for name, count in counts.items()}
            if shares.keys() >= {*(names := [*identity["pretraining"]["mixture"], *more])}:
                choices["shares"] = [shares[graph] for graph in names]
            if whole := choices.pop("whole_share_of", None):
                least = min(whole.values())  # for a real graph that the recipe does not name
                choices["whole_shares"] = [whole.get(g, least) * (g not in more) for g in names]
            for_tuning = choices.pop("for_tuning", None)
            model = self._train(mixture, more, out, name, **choices).model
            if for_tuning:  # a few validation facts cannot judge between the start and the end
                model.load_state_dict(TrainingState.load(out / STATE_FILE).weights)
                model.recipe = (model.recipe or {}) | for_tuning
                save_model(model, out, overwrite=True)
            self._pretrained[out] = model
        return NamedModel(name, self._pretrained[out], identity)

    def _pretraining(
        self, mixture: Sequence[Splits], recipe: dict[str, Any]
    ) -> tuple[str, ModelConfig, dict[str, Any]]:
        """The name, the configuration and the identity of a model that is yet to be trained."""
        architecture, motifs = recipe.get("architecture", "motif"), recipe.get("motifs")
        config = ModelConfig.named(architecture, **model_choices(motifs))
        settings = {
            **{key: value for key, value in recipe.items() if key != "motifs"},
            "steps": min(recipe["steps"], self.max_steps or math.inf),
            "mixture": {splits.data_set.name: splits.sha256[:16] for splits in mixture},
        }
        name = motifs or ARCHITECTURES[architecture].get("motifs", "path3")
        identity: dict[str, Any] = {
            "motifs": list(map(str, config.motif_set)),
            "pretraining": settings,
        }
        if motifs and (prefix := as_architecture(motifs).prefix):
            identity["prefix"] = prefix
        return name, config, identity

    def _from_scratch(
        self, splits: Splits, architecture: str, motifs: str | None, seed: int
    ) -> tuple[Run, dict[str, Any]]:
        choices = {"architecture": architecture} | ({"motifs": motifs} if motifs else {})
        config = ModelConfig.named(**choices)
        schedule = self._schedule(splits, *splits.data_set.end_to_end)
        protocol = {"model": _digest_of(config)[:16], **FITTING, **schedule}
        return _planned(
            "end-to-end", splits, " ".join(choices.values()), config, seed, protocol
        ), choices

    def _schedule(self, splits: Splits, epochs: int, batches: int) -> dict[str, Any]:
        batches = batches or math.ceil(len(splits.training.facts) / FITTING["batch_size"])
        steps = min(epochs * batches, self.max_steps or math.inf)
        schedule = {"steps": steps, "validate_every": min(batches, steps)}
        return {**schedule, "shortened": steps < epochs * batches}

    def _fit(self, run: Run, splits: Splits, **choices: Any) -> TrainingResult:
        choices |= {key: run.protocol[key] for key in ("batch_size", "steps", "validate_every")}
        if "own_recipe" not in run.protocol:
            choices |= PLAIN | FITTING
        folder = self.store.model_folder(run)
        return self._train([splits], {}, folder, run.dataset, seed=run.seed, **choices)

    def _fit_and_test(self, run: Run, splits: Splits, **choices: Any) -> Run:
        result = self._fit(run, splits, **choices)
        panels = similarities({run.model: result.model}, splits.test.graph(), [])
        metrics = {
            "best_step": result.best_step,
            "validation_mrr": result.mrr,
            "mean_cosine": fmean(panel.mean for panel in panels),
        }
        run = replace(run, metrics=metrics)
        return self._tested(run, splits, result.model, choices.get("init"))

    def _train(
        self,
        mixture: Sequence[Splits],
        more: dict[str, Graph],
        out: Path,
        title: str,
        **choices: Any,
    ) -> TrainingResult:
        """A graph with no validation targets has some of its facts held out."""
        stages = [s.validation if s.data_set.valid else None for s in mixture] + [None] * len(more)
        with display.stage(f"Training {title}") as progress:
            return train(
                {splits.data_set.name: splits.training.graph() for splits in mixture} | more,
                out,
                validation=[stage.targets if stage else None for stage in stages],
                validation_graphs=[stage.graph() if stage else None for stage in stages],
                resume=out.is_dir(),
                device=self.device,
                progress=progress,
                **choices,
            )

    def _tested(
        self, run: Run, splits: Splits, model: MotifModel, pretrained: MotifModel | None
    ) -> Run:
        stage = splits.test
        with display.stage(f"{run.dataset}, {run.model}") as progress:
            result = evaluate(
                stage.graph(),
                stage.targets,
                model=model,
                filters=[stage.filters],
                tails_only=splits.data_set.tails_only,
                hide_known=False,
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
    graph_names = [name for name in graph_names if name not in GENERATORS]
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


def _advised(graph: Graph, motifs: str) -> dict[str, Any]:
    """What ``advise`` says of a motif set, to set beside what it is measured to gain."""
    advice = advise(graph, [motifs], base="none")
    (own,) = advice.candidates
    classes = None if own.gain is None else advice.classes + own.gain
    return {"relations": advice.relations, "classes": classes, "recovered": own.recovered or 0}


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
