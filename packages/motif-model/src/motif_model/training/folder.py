"""A run's folder: its state, and the model, log and picture that are made from the state."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from motif_model.models.storage import CONFIG_FILE, WEIGHTS_FILE, write_model
from motif_model.training.state import TrainingState
from motif_theory import InputError
from motif_theory.output.files import write_atomically
from motif_theory.text import nearest_file

STATE_FILE = "training-state.safetensors"
LOG_FILE = "metrics.jsonl"
CURVE_FILE = "learning-curve.png"
_LOCK_FILE = ".training.lock"


@contextmanager
def claimed(folder: Path, resume: bool) -> Iterator[TrainingState | None]:
    """Keep other runs out of the folder. Yields the state to resume from, if there is one."""
    if resume and not folder.is_dir():
        raise InputError(
            f"{folder}: no such folder, so there is no run to resume.{nearest_file(folder)} Leave "
            "out --resume to start one."
        )
    lock = FileLock(folder / _LOCK_FILE, timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"Another run is training in {folder} now.") from None
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror}.") from None
    try:
        if (folder / STATE_FILE).exists():
            if not resume:
                raise InputError(
                    f"{folder} already holds a run. Go on with it by --resume, or choose another "
                    "folder."
                )
            yield TrainingState.load(folder / STATE_FILE)
            return
        for name in CONFIG_FILE, WEIGHTS_FILE, LOG_FILE, CURVE_FILE:
            if (folder / name).exists():
                raise InputError(
                    f"{folder} already holds {name}, and no run to resume. Choose another folder; "
                    "--init starts from a model."
                )
        yield None
    finally:
        lock.release()


def write_run(state: TrainingState, folder: Path, *, picture: bool) -> None:
    """The state comes first: whatever a crash cuts off after it, a resumed run writes again."""
    state.save(folder / STATE_FILE)
    if state.best_step is not None:
        write_model(state.description, state.kept_weights, folder)
    write_atomically(folder, {LOG_FILE: _log(state).encode()})
    if picture:
        write_atomically(folder, {CURVE_FILE: _curve(state)})


def _log(state: TrainingState) -> str:
    records: dict[int, dict[str, object]] = {
        step: {"loss": loss} for step, loss in enumerate(state.losses, 1)
    }
    for step, mrr in state.mrr_by_step.items():
        records.setdefault(step, {}).update(mrr=mrr, mrr_by_graph=state.validations[step])
    return "".join(json.dumps({"step": step, **records[step]}) + "\n" for step in sorted(records))


def _curve(state: TrainingState) -> bytes:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 5), layout="constrained")
    above, below = figure.subplots(2, sharex=True)
    steps, window = np.arange(1, state.step + 1), max(1, state.step // 50)
    above.plot(steps, state.losses, alpha=0.25, linewidth=0.7)
    if state.losses:
        smooth = np.convolve(state.losses, np.ones(window) / window, "valid")
        above.plot(steps[window - 1 :], smooth, color="C0")
    mrrs = state.mrr_by_step
    below.plot(list(mrrs), list(mrrs.values()), marker=".", color="C1")
    if (best := state.best_step) is not None:
        below.plot(best, mrrs[best], "k*", markersize=11, label=f"kept: {mrrs[best]:.3f}")
        below.legend()
    above.set(ylabel="training loss")
    below.set(xlabel="step", ylabel="validation MRR")
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()
