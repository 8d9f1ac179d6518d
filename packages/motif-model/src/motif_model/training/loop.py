"""The steps of a run, with validation and checkpoints between them."""

import math
import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from motif_model.distributed import Processes
from motif_model.models.model import MotifModel
from motif_model.tasks.ranking import rank_links
from motif_model.tasks.scoring import NotFiniteError
from motif_model.training.batches import Batch, Batches
from motif_model.training.budget import Budget
from motif_model.training.folder import write_run
from motif_model.training.gradients import Gradients
from motif_model.training.optimizers import Optimizer
from motif_model.training.settings import TrainingSettings
from motif_model.training.splits import Split
from motif_model.training.state import TrainingState

CHECKPOINT_SECONDS = 30
_FACTS_TO_TIME = 48

TrainingProgress = Callable[[int, int, str], None]


class Loop:
    """Advances a state to its last step. Every process runs one, and the first one writes."""

    def __init__(
        self,
        model: MotifModel,
        state: TrainingState,
        splits: Sequence[Split],
        folder: Path,
        processes: Processes,
        budget: Budget | None,
    ) -> None:
        self.state, self.splits, self.folder, self.processes = state, splits, folder, processes
        self.model, self.budget = model.train(), budget
        self.batches = Batches(splits, state.settings, model.config.inverses)
        self.gradients = Gradients(self.model, state.settings, processes)
        self.optimizer = Optimizer(model, state.settings, state.moments)
        self.saved_at = self.drawn_at = time.monotonic()
        self.facts = sum(len(split.askable) for split in splits)

    @property
    def steps(self) -> int:
        return self.state.settings.total_steps(self.facts)

    @property
    def interval(self) -> int:
        return self.state.settings.validation_interval(self.facts)

    def run(self, validate_start: bool, progress: TrainingProgress | None) -> None:
        state, budget = self.state, self.budget
        if state.step < self.steps and state.step % self.interval:
            state.validations.pop(state.step, None)  # an unbroken run would not have had it
        unplanned = None if state.settings.steps else budget
        if validate_start or unplanned:
            ranks = self._rank_in_time(unplanned) if unplanned else self._rank()
            if validate_start or 0 in state.validations:
                self._record(ranks)
        if state.step < self.steps:
            self._save()
        if unplanned:
            self._plan(unplanned)
        for batch in self._coming_batches(self.steps):
            self._step(batch, state.settings.rate_at(state.step, self.steps))
            is_over = budget and self.processes.on_first(lambda: budget.seconds_for_steps() < 0)
            is_last = is_over or state.step == self.steps
            if due := is_last or state.step % self.interval == 0:
                self._record(self._rank())
            if not is_last and (due or self._is_late(self.saved_at)):
                self._save()
            if progress and self.processes.rank == 0:
                progress(state.step, self.steps, self._summary())
            if is_last:
                break
        self._save(finished=True)

    def _plan(self, budget: Budget) -> None:
        """Take and time the first steps, at a rate that does not depend on the length."""
        state, ends = self.state, [time.monotonic()]
        steady = replace(state.settings, steady_steps=sys.maxsize - 1)

        def settings_if_timed() -> TrainingSettings | None:
            ends.append(time.monotonic())
            if ends[-1] - ends[0] < budget.seconds_to_time and budget.seconds_for_steps() > 0:
                return None
            usual = ends[len(ends) // 8 + 1 :] if len(ends) > 2 else ends  # the first ones compile
            each = (usual[-1] - usual[0]) / (len(usual) - 1)
            return budget.planned(state.settings, state.step, each)

        for batch in self._coming_batches(sys.maxsize):
            self._step(batch, steady.rate_at(state.step, sys.maxsize))
            if planned := self.processes.on_first(settings_if_timed):
                state.settings = planned
                break
        if state.step == self.steps or state.step % self.interval == 0:
            self._record(self._rank())
        self._save()

    def _coming_batches(self, stop: int) -> Iterator[Batch]:
        """Spare threads draw and lift the next batches while a step runs."""

        def prepared(step: int) -> Batch:
            batch = self.batches[step]
            self.model.prepare(batch.graph)
            return batch

        steps = range(self.state.step, stop)
        ahead = min(torch.get_num_threads() - 1, 1)
        if self.model.device.type != "cpu":  # torchrun sets one thread, whatever the machine has
            ahead = min(
                max((os.cpu_count() or 1) // int(os.environ.get("LOCAL_WORLD_SIZE", 1)) - 1, 1), 4
            )
        if not ahead:
            yield from map(prepared, steps)
            return
        with ThreadPoolExecutor(ahead) as pool:
            coming = deque(pool.submit(prepared, step) for step in steps[:ahead])
            for step in steps:
                batch = coming.popleft().result()
                if step + ahead < stop:
                    coming.append(pool.submit(prepared, step + ahead))
                yield batch

    def _step(self, batch: Batch, rate: float) -> None:
        state = self.state
        loss = self.gradients.fill(batch, state.step)
        if not math.isfinite(loss):
            raise NotFiniteError
        self.optimizer.step(rate)
        state.losses.append(loss)

    def _rank(self) -> list[list[int]]:
        """Each graph's validation ranks."""
        return [
            rank_links(
                self.model,
                split.validation_graph,
                split.validation_links(self.state.validated, self.model.config.inverses),
                split.known_in_validation,
                processes=self.processes,
            ).pessimistic.tolist()
            for split in self.splits
        ]

    def _rank_in_time(self, budget: Budget) -> list[list[int]]:
        """Decide how many facts every validation takes, and rank those."""
        state = self.state

        def timed(count: int) -> tuple[list[list[int]], float]:
            state.validated, started = count, time.monotonic()
            ranks = self._rank()
            return ranks, self.processes.on_first(lambda: time.monotonic() - started)

        timed(1)  # builds the lifts, and loads the kernels
        ranks, seconds = timed(_FACTS_TO_TIME)
        if (count := int(_FACTS_TO_TIME * budget.seconds_to_validate / seconds)) > _FACTS_TO_TIME:
            ranks, seconds = timed(count)
        budget.validation_seconds = seconds
        return ranks

    def _record(self, ranks: list[list[int]]) -> None:
        state = self.state
        state.validations[state.step] = [float(np.mean(1 / np.array(own))) for own in ranks]
        if state.best_step == state.step and state.step % self.interval == 0:
            state.best_weights = _copied(self.model.state_dict())
            state.ranks = {step: own for step, own in state.ranks.items() if not step}
        if state.best_step == state.step:
            state.ranks[state.step] = ranks

    def _save(self, finished: bool = False) -> None:
        state = self.state
        state.weights = _copied(self.model.state_dict())
        state.moments = _copied(self.optimizer.moments())
        if not all(t.isfinite().all() for t in (*state.weights.values(), *state.moments.values())):
            raise NotFiniteError
        picture = finished or self._is_late(self.drawn_at)
        if self.processes.rank == 0:
            write_run(state, self.folder, picture=picture)
        self.saved_at = time.monotonic()
        self.drawn_at = self.saved_at if picture else self.drawn_at

    def _is_late(self, since: float) -> bool:
        return time.monotonic() - since >= CHECKPOINT_SECONDS

    def _summary(self) -> str:
        mrrs = list(self.state.mrr_by_step.values())
        summary = f"loss {np.mean(self.state.losses[-20:]):.3f}"
        return f"{summary}  MRR {mrrs[-1]:.3f}, best {max(mrrs):.3f}" if mrrs else summary


def _copied(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name: tensor.detach().to("cpu", copy=True) for name, tensor in tensors.items()}
