"""The steps of a run, with validation and checkpoints between them."""

import math
import os
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from motif_model.distributed import Processes
from motif_model.models.model import MotifModel
from motif_model.tasks.ranking import rank_links
from motif_model.tasks.scoring import NotFiniteError
from motif_model.training.batches import Batch, Batches
from motif_model.training.folder import write_run
from motif_model.training.gradients import Gradients
from motif_model.training.splits import Split
from motif_model.training.state import TrainingState

CHECKPOINT_SECONDS = 30
_MAX_GRADIENT_NORM = 2.0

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
    ) -> None:
        self.state, self.splits, self.folder, self.processes = state, splits, folder, processes
        facts = sum(len(split.graph) for split in splits)
        self.steps = state.settings.total_steps(facts)
        self.interval = state.settings.validation_interval(facts)
        self.model = model.train()
        self.batches = Batches(splits, state.settings, model.config.inverses)
        self.gradients = Gradients(self.model, state.settings, processes)
        fused = model.device.type in ("cpu", "cuda")
        self.optimizer = torch.optim.AdamW(
            self.model.parameters(), state.settings.learning_rate, fused=fused
        )
        parameters = dict(self.model.named_parameters())
        for key, moment in state.moments.items():
            name, kind = key.split("/")
            self.optimizer.state[parameters[name]][kind] = (
                moment if kind == "step" and not fused else moment.to(model.device)
            )
        self.saved_at = self.drawn_at = time.monotonic()

    def run(self, validate_start: bool, progress: TrainingProgress | None) -> None:
        state = self.state
        if state.step < self.steps and state.step % self.interval:
            state.validations.pop(state.step, None)  # an unbroken run would not have had it
        if validate_start:
            self._validate()
        if state.step < self.steps:
            self._save()
        for batch in self._coming_batches():
            self._step(batch)
            due = state.step % self.interval == 0 or state.step == self.steps
            if due:
                self._validate()
            if state.step < self.steps and (due or self._is_late(self.saved_at)):
                self._save()
            if progress and self.processes.rank == 0:
                progress(state.step, self.steps, self._summary())
        self._save(finished=True)

    def _coming_batches(self) -> Iterator[Batch]:
        """Spare threads draw and lift the next batches while a step runs."""

        def prepared(step: int) -> Batch:
            batch = self.batches[step]
            self.model.prepare(batch.graph)
            return batch

        steps = range(self.state.step, self.steps)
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
                if step + ahead < self.steps:
                    coming.append(pool.submit(prepared, step + ahead))
                yield batch

    def _step(self, batch: Batch) -> None:
        state = self.state
        loss = self.gradients.fill(batch, state.step)
        if not math.isfinite(loss):
            raise NotFiniteError
        if state.settings.decay:  # the high rate that it is meant for needs this
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), _MAX_GRADIENT_NORM)
        self.optimizer.param_groups[0]["lr"] = state.settings.rate_at(state.step, self.steps)
        self.optimizer.step()
        state.losses.append(loss)

    def _validate(self) -> None:
        mrrs = []
        for split in self.splits:
            graph, links = split.validation_graph, split.validation
            if self.model.config.inverses:
                links = graph.both_ways(links)
            known = split.known_in_validation
            ranks = rank_links(self.model, graph, links, known, processes=self.processes)
            mrrs.append(float(np.mean(1 / ranks.pessimistic)))
        state = self.state
        state.validations[state.step] = mrrs
        if state.best_step == state.step and state.step % self.interval == 0:
            state.best_weights = _copied(self.model.state_dict())

    def _save(self, finished: bool = False) -> None:
        state = self.state
        state.weights = _copied(self.model.state_dict())
        state.moments = {
            f"{name}/{kind}": moment
            for name, parameter in self.model.named_parameters()
            for kind, moment in _copied(self.optimizer.state.get(parameter, {})).items()
        }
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
