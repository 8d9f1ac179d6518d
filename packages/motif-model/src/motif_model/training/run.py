"""``train``: from graphs and choices to a new or resumed state, and from there to a model."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

import torch

from motif_model.config import ARCHITECTURES, ModelConfig, TrainingGraph
from motif_model.distributed import choose_device, process_group
from motif_model.graphs import GraphLike
from motif_model.inference import NotFiniteError
from motif_model.model import MotifModel
from motif_model.storage import ModelLike, as_model
from motif_model.training.data import Split, SplitSizes
from motif_model.training.folder import best_model, claimed
from motif_model.training.inputs import read_inputs
from motif_model.training.loop import Loop, TrainingProgress
from motif_model.training.settings import TrainingSettings
from motif_model.training.state import TrainingState
from motif_theory import InputError
from motif_theory.errors import suggestion
from motif_theory.graphs.reading import ReadKeywords
from motif_theory.motifs.sets import label_of
from motif_theory.text import FilePath


@dataclass(frozen=True)
class TrainingResult:
    """The model that was kept, its step and validation MRR, and how many steps the run has had."""

    model: MotifModel
    best_step: int
    mrr: float
    steps: int
    splits: tuple[SplitSizes, ...]


def train(
    graphs: GraphLike | Sequence[GraphLike] | Mapping[str, GraphLike],
    out: FilePath,
    *,
    validation: GraphLike | Sequence[GraphLike | None] | None = None,
    validation_graphs: GraphLike | Sequence[GraphLike | None] | None = None,
    filters: GraphLike | Sequence[GraphLike] = (),
    reading: ReadKeywords | None = None,
    init: ModelLike = None,
    resume: bool = False,
    device: str | torch.device | None = None,
    progress: TrainingProgress | None = None,
    on_split: Callable[[tuple[SplitSizes, ...]], None] | None = None,
    **choices: Any,
) -> TrainingResult:
    """Train on one graph or several, which a dict names, and keep the best model in ``out``.

    ``choices`` are fields of ``TrainingSettings`` and of ``ModelConfig``, and ``architecture``. The
    model is a new one, or a copy of ``init``. A resumed run takes what is not chosen from its
    folder. Under ``torchrun``, every process makes this same call.
    """
    model_choices, run_choices = _sorted_out(choices)
    folder, device = Path(out), choose_device(device)
    inputs = read_inputs(graphs, validation, validation_graphs, filters, reading or {})
    with process_group(device) as processes, ExitStack() as stack:
        saved = processes.on_first(lambda: stack.enter_context(claimed(folder, resume)))
        settings = replace(saved.settings if saved else TrainingSettings(), **run_choices)
        if settings.shares and len(settings.shares) != len(inputs):
            raise InputError(f"Give one share for each of the {len(inputs)} graphs.")
        splits = [Split.of(own.name, own.graph, settings, *own[2:]) for own in inputs]
        sizes = tuple(split.sizes() for split in splits)
        if on_split and processes.rank == 0:
            on_split(sizes)
        if saved:
            _require_same(saved.config, model_choices, f"the run in {folder}")
            state = _resumed(saved, settings, splits, folder)
        else:
            state = _started(model_choices, init, settings, splits)
        try:
            loop = Loop(state, splits, folder, device, processes)
            loop.run(validate_start=init is not None and not saved, progress=progress)
        except NotFiniteError:
            raise NotFiniteError(
                f"Training stopped after step {state.step:,}: the model gave a NaN or an infinity. "
                f"{folder} keeps the last good checkpoint. A lower learning rate may help."
            ) from None
    best = state.best_step or 0
    model = best_model(state, folder).to(device)
    return TrainingResult(model, best, state.mrr_by_step[best], state.step, sizes)


def _sorted_out(choices: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The checked choices about the model, with an architecture spelled out, and about the run."""
    architecture = choices.pop("architecture", None)
    of_model, of_run = ([f.name for f in fields(kind)] for kind in (ModelConfig, TrainingSettings))
    for name in choices:
        if name not in of_model + of_run:
            raise InputError(f"There is no choice {name!r}.{suggestion(name, of_model + of_run)}")
    about_run = {name: choices.pop(name) for name in of_run if name in choices}
    TrainingSettings(**about_run)
    config = ModelConfig.named(architecture or "motif", **choices)
    chosen = ARCHITECTURES.get(architecture, {}) | choices
    return {name: getattr(config, name) for name in chosen}, about_run


def _started(
    choices: dict[str, Any], init: ModelLike, settings: TrainingSettings, splits: list[Split]
) -> TrainingState:
    if init is None:
        model = MotifModel.seeded(ModelConfig(**choices), settings.seed)
    else:
        model = as_model(init)
        _require_same(model.config, choices, "the model to start from")
    new = [TrainingGraph.of(split.graph, split.name) for split in splits]
    trained_on = tuple(dict.fromkeys([*model.trained_on, *new]))
    return TrainingState(model.config, settings, trained_on, _digest(splits), model.state_dict())


def _resumed(
    saved: TrainingState, settings: TrainingSettings, splits: list[Split], folder: Path
) -> TrainingState:
    saved.settings = replace(saved.settings, steps=settings.steps)
    _require_same(saved.settings, asdict(settings), f"the run in {folder}")
    if saved.data != _digest(splits):
        raise InputError(f"The run in {folder} was started on other facts, or in another order.")
    if settings.steps and settings.steps < saved.step:
        raise InputError(f"The run in {folder} has already had {saved.step:,} steps.")
    return saved


def _require_same(actual: object, asked: dict[str, Any], owner: str) -> None:
    for name, new in asked.items():
        if (old := getattr(actual, name)) != new:
            if name == "motifs":
                old, new = label_of(old), label_of(new)
            raise InputError(f"{name} is {old} for {owner}, and cannot become {new}.")


def _digest(splits: list[Split]) -> str:
    digest = hashlib.sha256()
    for split in splits:
        digest.update(split.validation.tobytes() + split.filters.tobytes())
        for graph in split.graph, split.validation_graph:
            digest.update(repr((graph.entities, graph.relations, len(graph))).encode())
            for array in graph.facts, graph.entity_features, graph.relation_features:
                digest.update(b"" if array is None else array.tobytes())
    return digest.hexdigest()
