"""Progress on standard error. A command in a terminal shows it for any work that takes a while."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_QUIET_SECONDS = 1.0


class _Display:
    """One line for the innermost stage, which appears once work has gone on for a second."""

    def __init__(self) -> None:
        self.enabled = False
        self.stages: list[dict[str, Any]] = []
        self._lock = threading.Lock()
        self._ended = threading.Event()
        self._drawer: threading.Thread | None = None

    def enter(self, stage: dict[str, Any]) -> None:
        with self._lock:
            self.stages.append(stage)
            if len(self.stages) == 1:
                self._ended.clear()
                self._drawer = threading.Thread(target=self._draw, daemon=True)
                self._drawer.start()

    def leave(self, stage: dict[str, Any]) -> None:
        with self._lock:
            self.stages = [other for other in self.stages if other is not stage]
            if not self.stages and self._drawer:
                self._ended.set()
                self._drawer.join()

    def _draw(self) -> None:
        if self._ended.wait(_QUIET_SECONDS):
            return
        from rich import progress
        from rich.console import Console

        with progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TextColumn("{task.fields[note]}", markup=False),
            progress.TimeElapsedColumn(),
            progress.TimeRemainingColumn(),
            console=Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        ) as bar:
            shown, task = None, None
            while stages := self.stages:
                # Work that is counted says more than the steps within it.
                stage = next((s for s in reversed(stages) if s["total"]), stages[-1])
                if task is None or stage is not shown:
                    if task is not None:
                        bar.remove_task(task)
                    shown, task = stage, bar.add_task(**stage)
                bar.update(task, refresh=True, **stage)
                self._ended.wait(0.25)


display = _Display()


def is_first_process() -> bool:
    """Under torchrun, only one process shows progress and results."""
    return os.environ.get("RANK", "0") == "0"


def clear_line() -> None:
    """Make room for a line of text. Any bar is drawn again below it."""
    if display.enabled:
        print("\r\x1b[2K", end="", file=sys.stderr, flush=True)


@contextmanager
def shown_in_a_terminal() -> Iterator[None]:
    display.enabled = sys.stderr.isatty() and is_first_process()
    try:
        yield
    finally:
        display.enabled = False


@contextmanager
def stage(title: str) -> Iterator[Callable[..., None]]:
    """Name the work that is going on. Yields a function ``(done, total, note="")`` to count it."""
    state = {"description": title, "completed": 0, "total": None, "note": ""}

    def advance(done: int, total: int, note: str = "") -> None:
        state.update(completed=done, total=total, note=f"{done:,}/{total:,} {note}")

    if shown := display.enabled:
        display.enter(state)
    try:
        yield advance
    finally:
        if shown:
            display.leave(state)
