"""Results on disk: one JSON file a run, so that folders from several machines merge by copying."""

from __future__ import annotations

import hashlib
import json
import os
import re
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from motif_theory import InputError
from motif_theory.output.files import write_atomically

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Run:
    """One model on one data set with one seed.

    ``paper`` names the paper's model to set it beside. ``protocol`` holds all else that decides the
    result, with digests of the data and the weights. ``overlap`` is the share of the test targets
    that the model's pretraining graphs hold, or None if one of those is not known.
    """

    experiment: str
    dataset: str
    group: str
    model: str
    paper: str
    seed: int
    protocol: dict[str, Any]
    metrics: dict[str, Any] = field(default_factory=dict)
    overlap: float | None = None
    environment: dict[str, Any] = field(default_factory=dict)

    @property
    def stem(self) -> str:
        """A file name that two runs share exactly if one repeats the other."""
        key = [self.experiment, self.dataset, self.model, self.seed, self.protocol]
        words = re.sub(r"[^A-Za-z0-9_+-]+", "_", f"{self.dataset[:40]}-{self.model[:40]}")
        return f"{words}-{digest(key)[:10]}"


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def find(self, wanted: Run) -> Run | None:
        path = self._path(wanted)
        return _read(path) if path.is_file() else None

    def add(self, run: Run, device: Any) -> Run:
        run, path = replace(run, environment=environment(device)), self._path(run)
        text = json.dumps({"format_version": FORMAT_VERSION, **asdict(run)}, allow_nan=False)
        write_atomically(path.parent, {path.name: f"{text}\n".encode()})
        return run

    def runs(self, experiment: str) -> list[Run]:
        """Oldest first."""
        runs = map(_read, sorted((self.folder / experiment).glob("*.json")))
        return sorted(runs, key=lambda run: run.environment["date"])

    def model_folder(self, run: Run) -> Path:
        """Where a run trains, so that it too goes on after a break."""
        return self.folder / "models" / f"{run.experiment}-{run.stem}"

    def _path(self, run: Run) -> Path:
        return self.folder / run.experiment / f"{run.stem}.json"


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def environment(device: Any) -> dict[str, Any]:
    """The date, the versions and the hardware."""
    import torch

    from motif_model import hardware, versions

    return {
        "date": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "versions": {"motif-bench": version("motif-bench"), **versions()},
        "hardware": f"{hardware(device)}, {os.cpu_count()} cores",
        "threads": torch.get_num_threads(),
    }


def _read(path: Path) -> Run:
    try:
        fields = json.loads(path.read_bytes())
        if (found := fields.pop("format_version")) != FORMAT_VERSION:
            raise InputError(f"its format version is {found!r}. Upgrade motif-bench")
        return Run(**fields)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: not a stored result: {error}.") from None
