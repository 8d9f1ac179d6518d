"""``train``: from graphs and choices to a new or resumed state, and from there to a model."""

from __future__ import annotations

import copy
import hashlib
import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, Unpack

import torch

from motif_model.calibration.lookup import to_store
from motif_model.data.sources import GraphLike
from motif_model.devices import choose_device
from motif_model.distributed import process_group
from motif_model.models.config import ARCHITECTURES, ModelConfig, TrainingGraph
from motif_model.models.model import MotifModel
from motif_model.models.storage import (
    Description,
    ModelLike,
    load_model,
    uncompiled,
    warn_of_hooks,
    write_model,
)
from motif_model.tasks.scoring import NotFiniteError
from motif_model.training.budget import Budget
from motif_model.training.folder import STATE_FILE, claimed
from motif_model.training.inputs import Input, read_inputs
from motif_model.training.loop import Loop, TrainingProgress
from motif_model.training.recipes import new_settings, recipe_of, with_sampling
from motif_model.training.settings import Choices, TrainingSettings
from motif_model.training.splits import Split, SplitSizes
from motif_model.training.state import TrainingState
from motif_model.training.summary import Gain, gains
from motif_theory import Graph, InputError
from motif_theory.errors import suggestion
from motif_theory.graphs.reading import ReadKeywords
from motif_theory.motifs.sets import label_of
from motif_theory.text import FilePath

_DEFINING = {"motifs", "relation_encoder", "message"}  # an architecture's sizes may be changed


@dataclass(frozen=True)
class TrainingResult:
    """The result of ``train``.

    Attributes:
        model: The model that was kept.
        best_step: Its step. 0 means that no training beat the starting model.
        mrr: Its validation MRR.
        steps: How many steps the run has had.
        splits: For each graph, how many facts it trained and validated on.
        planned_steps: The length of the run. It is above ``steps`` if the minutes ran out first.
        gains: The validation MRR before, after and for popularity, by graph and by relation.
    """

    model: MotifModel
    best_step: int
    mrr: float
    steps: int
    splits: tuple[SplitSizes, ...]
    planned_steps: int
    gains: tuple[Gain, ...]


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
    architecture: str | None = None,
    **choices: Unpack[Choices],
) -> TrainingResult:
    """Train on one graph or several, and keep the model with the best validation MRR.

    With no choices, it goes on with the recipe of ``init``, or takes the best that we know.
    Under ``torchrun``, every process makes this same call.

    Args:
        graphs: A graph, a list of graphs, or a dict that names them.
        out: The folder for the model and the run.
        validation: Facts to validate on, for each graph. By default, some are held out.
        validation_graphs: For each graph, another one to predict those facts on.
        filters: More true facts, which are no rivals in validation.
        reading: Options of ``read_graph`` for the files, such as ``{"columns": "1,3,2"}``.
        init: A model to train a copy of, whatever its classes, or where to load one from.
        resume: Whether to go on with the run in ``out``, which has all that is not chosen.
        device: Where to train. By default on the GPU, if there is one.
        progress: Is called after each step with its number, the last one's, and a summary.
        on_split: Is called before the first step with the sizes of the splits.
        architecture: The ``ModelConfig.named`` to start from.
        **choices: Fields of ``ModelConfig`` and of ``TrainingSettings``.

    Returns:
        The model that was kept, and how it did.
    """
    started = time.monotonic()
    config, model_choices, run_choices = _sorted_out(architecture, dict(choices))
    folder, device = Path(out), choose_device(device)
    inputs = read_inputs(graphs, validation, validation_graphs, filters, reading or {})
    own = copy.deepcopy(uncompiled(init)).cpu() if isinstance(init, torch.nn.Module) else None
    with process_group(device) as processes, ExitStack() as stack:
        saved = processes.on_first(lambda: stack.enter_context(claimed(folder, resume)))
        if saved:
            _require_same(saved.description.config, model_choices, f"the run in {folder}")
            model = saved.description.build(saved.weights, folder / STATE_FILE, own)
            settings = replace(saved.settings, **run_choices)
        elif init is None:
            settings = new_settings(run_choices, None)
            model = MotifModel.seeded(config, settings.seed)
        else:
            model = load_model(init, "cpu") if own is None else own  # type: ignore[arg-type]
            _require_same(model.config, model_choices, "the model to start from")
            settings = new_settings(run_choices, model.recipe)
        settings = _checked(settings, inputs)
        if not saved:
            settings = with_sampling(settings, [one.graph for one in inputs], device)
        splits = [Split.of(one.name, one.graph, settings, *one[2:]) for one in inputs]
        sizes = tuple(split.sizes() for split in splits)
        if on_split and processes.rank == 0:
            on_split(sizes)
        state = (
            _resumed(saved, settings, splits, folder)
            if saved
            else _started(model, settings, splits)
        )
        budget = Budget(started, 60 * minutes) if (minutes := state.settings.minutes) else None
        warn_of_hooks(model)
        is_tuned = 0 in state.validations if saved else init is not None
        calibrates = is_tuned and len(inputs) == 1 and settings.loss == "softmax"
        if calibrates and budget:  # a short run leaves it to the first question
            calibrates = budget.has_time_to_calibrate(model.to(device), splits[0].validation_graph)
        try:
            loop = Loop(model.to(device), state, splits, folder, processes, budget)
            loop.run(validate_start=init is not None and not saved, progress=progress)
            model.load_state_dict(state.kept_weights)
            if calibrates and processes.rank == 0:
                _add_calibration(model.eval(), inputs[0].graph, state, folder)
        except NotFiniteError:
            raise NotFiniteError(
                f"Training stopped after step {state.step:,}: the model gave a NaN or an infinity. "
                f"{folder} keeps the last good checkpoint. A lower learning rate may help."
            ) from None
    best = state.best_step or 0
    model.zero_grad()
    mrr, gained = state.mrr_by_step[best], tuple(gains(state, splits))
    return TrainingResult(model.eval(), best, mrr, state.step, sizes, loop.steps, gained)


def _sorted_out(
    architecture: str | None, choices: dict[str, Any]
) -> tuple[ModelConfig, dict[str, Any], dict[str, Any]]:
    """The configuration of a new model, what an existing one must have, and the run's choices."""
    of_model, of_run = ([f.name for f in fields(kind)] for kind in (ModelConfig, TrainingSettings))
    for name in choices:
        if name not in of_model + of_run:
            raise InputError(f"There is no choice {name!r}.{suggestion(name, of_model + of_run)}")
    about_run = {name: choices.pop(name) for name in of_run if name in choices}
    if (checked := TrainingSettings(**about_run)).steps and checked.minutes:
        raise InputError("Give either steps or minutes.")
    config = ModelConfig.named(architecture or "motif", **choices)
    chosen = [*choices, *ARCHITECTURES.get(architecture or "", {}).keys() & _DEFINING]
    return config, {name: getattr(config, name) for name in chosen}, about_run


def _checked(settings: TrainingSettings, inputs: list[Input]) -> TrainingSettings:
    """Raises an error if the settings do not fit the graphs. Spells relations as they do."""
    for shares in settings.shares, settings.whole_shares:
        if shares and len(shares) != len(inputs):
            raise InputError(f"Give one share for each of the {len(inputs)} graphs.")
    names = Graph((), dict.fromkeys(name for one in inputs for name in one.graph.relations), ())
    ids = sorted(set(map(names.relation_id, settings.relations or ())))
    return replace(settings, relations=[names.relations[i] for i in ids])


def _started(model: MotifModel, settings: TrainingSettings, splits: list[Split]) -> TrainingState:
    if not any(parameter.requires_grad for parameter in model.parameters()):
        model.requires_grad_()  # frozen for inference, since there would be nothing to train
    new = [TrainingGraph.of(split.graph, split.name) for split in splits]
    model.trained_on = tuple(dict.fromkeys([*model.trained_on, *new]))
    model.recipe, model.calibration = recipe_of(settings), None
    return TrainingState(Description.of(model), settings, _digest(splits), model.state_dict())


def _add_calibration(model: MotifModel, graph: Graph, state: TrainingState, folder: Path) -> None:
    """The model's folder gets it, and the state does not, since its weights may yet change."""
    model.calibration = to_store(model, graph)
    write_model(
        state.description._replace(calibration=model.calibration), state.kept_weights, folder
    )


def _resumed(
    saved: TrainingState, settings: TrainingSettings, splits: list[Split], folder: Path
) -> TrainingState:
    before = saved.settings
    if before.minutes and settings.minutes and settings.steps == before.steps:
        longer = before.steps and math.ceil(before.steps * (settings.minutes / before.minutes))
        settings = replace(settings, steps=longer)
    elif before.minutes:  # steps were chosen in their place
        settings = replace(settings, minutes=None)
    saved.settings = replace(
        before, steps=settings.steps, minutes=before.minutes and settings.minutes
    )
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
