"""A progress bar on standard error, shown only in a terminal."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def is_first_process() -> bool:
    """Under torchrun, only one process shows progress and results."""
    return os.environ.get("RANK", "0") == "0"


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[..., None]]:
    """Yields a function ``(done, total, note="")`` that moves the bar."""
    if not sys.stderr.isatty() or not is_first_process():
        yield lambda done, total, note="": None
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("{task.fields[note]}", markup=False),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    ) as bar:
        task = bar.add_task(title, total=None, note="")
        yield lambda done, total, note="": bar.update(task, completed=done, total=total, note=note)
