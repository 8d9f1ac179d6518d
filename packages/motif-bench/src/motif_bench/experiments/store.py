"""Results on disk: one JSON file a run, so that folders from several machines merge by copying.

For keeping, an experiment's files can be packed into one sorted table.
"""

from __future__ import annotations

import csv
import hashlib
import io
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from motif_theory import InputError
from motif_theory.output.files import write_atomically
from motif_theory.output.tables import Number, Table
from motif_theory.text import read_text, unescape_from_csv

FORMAT_VERSION = 1
_TEXT_COLUMNS = "experiment", "dataset", "group", "model", "paper"  # the others hold JSON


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
        return _read(path) if path.is_file() else self._packed(wanted.experiment).get(wanted.stem)

    def add(self, run: Run, device: Any) -> Run:
        run, path = replace(run, environment=environment(device)), self._path(run)
        text = json.dumps({"format_version": FORMAT_VERSION, **asdict(run)}, allow_nan=False)
        write_atomically(path.parent, {path.name: f"{text}\n".encode()})
        return run

    def runs(self, experiment: str) -> list[Run]:
        """Oldest first."""
        loose = {run.stem: run for run in map(_read, self._loose(experiment))}
        runs = (self._packed(experiment) | loose).values()
        return sorted(runs, key=lambda run: run.environment["date"])

    def pack(self, experiment: str) -> int:
        """Move an experiment's files into its table. Returns how many there were."""
        if loose := self._loose(experiment):
            runs = sorted(self.runs(experiment), key=lambda r: (r.dataset, r.model, r.seed, r.stem))
            write_atomically(self.folder, {f"{experiment}.csv": _table(runs).encode()})
        for path in loose:
            path.unlink()
        return len(loose)

    def model_folder(self, run: Run) -> Path:
        """Where a run trains, so that it too goes on after a break."""
        return self.folder / "models" / f"{run.experiment}-{run.stem}"

    def _loose(self, experiment: str) -> list[Path]:
        return sorted((self.folder / experiment).glob("*.json"))

    def _packed(self, experiment: str) -> dict[str, Run]:
        path = self.folder / f"{experiment}.csv"
        return {run.stem: run for run in _read_table(path)} if path.is_file() else {}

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
    with _naming(path):
        return _run(json.loads(path.read_bytes()))


def _table(runs: list[Run]) -> str:
    """A row for each run, with a column for each of its fields and metrics."""
    rows = []
    for run in runs:
        fields = {"format_version": FORMAT_VERSION, **asdict(run)}
        metrics = {f"metrics.{name}": value for name, value in fields.pop("metrics").items()}
        last = {name: fields.pop(name) for name in ("protocol", "environment")}
        cells = (fields | metrics | last).items()
        rows.append({k: v if k in _TEXT_COLUMNS else Number(json.dumps(v)) for k, v in cells})
    header = list(dict.fromkeys(name for row in rows for name in row))
    return Table(header, [[row.get(name, "") for name in header] for row in rows]).csv() + "\n"


def _read_table(path: Path) -> Iterator[Run]:
    with _naming(path):
        for row in csv.DictReader(io.StringIO(read_text(path))):
            fields: dict[str, Any] = {"metrics": {}}
            for name, cell in row.items():
                if name in _TEXT_COLUMNS:
                    fields[name] = unescape_from_csv(cell)
                elif cell:
                    place = fields["metrics"] if name.startswith("metrics.") else fields
                    place[name.removeprefix("metrics.")] = json.loads(cell)
            yield _run(fields)


def _run(fields: dict[str, Any]) -> Run:
    if (found := fields.pop("format_version")) != FORMAT_VERSION:
        raise InputError(f"its format version is {found!r}. Upgrade motif-bench")
    return Run(**fields)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError, AttributeError, csv.Error) as error:
        raise InputError(f"{path}: not a stored result: {error}.") from None
