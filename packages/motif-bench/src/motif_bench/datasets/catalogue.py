"""Which data sets there are, which of their files plays which role, and the paper's figures."""

from __future__ import annotations

import csv
import os
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from motif_theory import InputError
from motif_theory.errors import suggestion
from motif_theory.graphs.reading import ReadKeywords

GROUPS = {
    "inductive-e-r": "Inductive (e, r)",
    "inductive-e": "Inductive (e)",
    "transductive": "Transductive",
    "pretraining": "Pretraining",
    "own": "Own",
    "generated": "Generated",
}
PRETRAINING = ("FB15k237", "WN18RR", "CoDEx-M")
_HERE = Path(__file__).parent
_OWN_STEMS = {
    "train": ("train", "training"),
    "valid": ("valid", "validation", "val", "dev"),
    "test": ("test", "testing"),
    "inference": ("inference", "msg"),
}


@dataclass(frozen=True)
class Source:
    """Where a file comes from: an address, or a member of the zip archive there.

    Where the digest of the file is not known, that of its facts may be.
    """

    url: str
    member: str | None = None
    sha256: str | None = None
    facts_sha256: str | None = None


@dataclass(frozen=True)
class DataSet:
    """The files of a data set, as paths within ``folder``.

    Test targets are predicted on the ``inference`` graph, or else on the training graph.
    ``columns`` are those of head, relation and tail. A schedule is a number of epochs and of
    batches in each, with 0 for a full pass (Table 17). ``counts`` is the set's row of Tables 13 to
    15, and ``seen_in_pretraining`` counts the test targets that the three pretraining graphs hold.
    """

    name: str
    folder: Path
    group: str
    train: list[str]
    valid: str | None
    test: list[str]
    inference: str | None = None
    validates_on_inference: bool = False
    drops_unknown_validation: bool = False
    tails_only: bool = False
    columns: tuple[int, int, int] = (0, 1, 2)
    finetune: tuple[int, int] = (3, 0)
    end_to_end: tuple[int, int] = (10, 0)
    counts: list[int] | None = None
    seen_in_pretraining: int | None = None
    licence: str | None = None
    sources: dict[str, Source] = field(default_factory=dict)
    reading: ReadKeywords = field(default_factory=ReadKeywords)

    @property
    def files(self) -> list[str]:
        return [*self.train, *filter(None, [self.valid, self.inference]), *self.test]

    @property
    def on_disk(self) -> bool:
        return all((self.folder / file).is_file() for file in self.files)


def data_folder() -> Path:
    return Path(os.environ.get("MOTIF_DATA") or "~/.cache/motif/data").expanduser()


def data_sets(names: Iterable[str] = (), reading: ReadKeywords | None = None) -> list[DataSet]:
    """The sets that names, groups and folders stand for, each once. No name means all 54.

    ``inductive`` is both inductive groups, and ``on-disk`` is every set that needs no download.
    ``reading`` has the options for the files of a folder.
    """
    listed = [_listed(name) for name in _table()["sets"]]
    choices = {
        **{one.group: [d for d in listed if d.group == one.group] for one in listed},
        "inductive": [d for d in listed if d.group.startswith("inductive")],
        "on-disk": [d for d in listed if d.on_disk],
        "all": listed,
        **{d.name: [d] for d in listed},
    }
    by_folded_name = {name.casefold(): sets for name, sets in choices.items()}
    found: dict[str, DataSet] = {}
    for name in map(str, list(names) or ["all"]):
        if name.casefold() in by_folded_name:
            sets = by_folded_name[name.casefold()]
        elif Path(name).is_dir():
            sets = [_own(Path(name), reading or {})]
        else:
            raise InputError(
                f"{name!r} is no data set, group or folder.{suggestion(name, choices)}"
            )
        for data_set in sets:
            if found.setdefault(data_set.name, data_set) != data_set:
                raise InputError(f"Two data sets are called {data_set.name!r}. Rename a folder.")
    if not found:
        raise InputError(f"{data_folder()} holds no data set.")
    return list(found.values())


def published(experiment: str, dataset: str, model: str, metric: str) -> float | None:
    """The paper's figure for ``motif`` or ``ultra``, from Tables 7 to 12."""
    row = _published().get((experiment, dataset))
    return float(row[f"{model}_{metric}"]) if row else None


@cache
def _published() -> dict[tuple[str, str], dict[str, str]]:
    rows = csv.DictReader((_HERE / "published.csv").read_text("utf-8").splitlines())
    return {(row["experiment"], row["dataset"]): row for row in rows}


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads((_HERE / "datasets.toml").read_text("utf-8"))


def _listed(name: str) -> DataSet:
    own = _table()["sets"][name]
    keys = {**_table()["families"][own["family"]], **own}
    blanks = {"name": name, **{key: keys.pop(key, "") for key in ("stem", "folder", "family")}}
    url, member = keys.pop("url", ""), keys.pop("member", "")
    urls, digests = (
        keys.pop("urls", {}),
        [keys.pop(kind, {}) for kind in ("sha256", "facts_sha256")],
    )
    for role in keys.keys() & {"valid", "inference"}:
        keys[role] = keys[role].format(**blanks)
    for role in "train", "test":
        keys[role] = [path.format(**blanks) for path in keys[role]]
    data_set = DataSet(name, data_folder() / name, **keys)
    for file in data_set.files:
        address, inside = (text.format(file=file, **blanks) for text in (url, member))
        known = (own.get(file) for own in digests)
        data_set.sources[file] = Source(urls.get(file, address), inside or None, *known)
    return data_set


def _own(folder: Path, reading: ReadKeywords) -> DataSet:
    """A folder with ``train`` and ``test`` files, and perhaps ``valid`` and ``inference``."""
    files: dict[str, str] = {}
    for path in sorted(filter(Path.is_file, folder.iterdir())):
        stem = path.name.split(".")[0].casefold()
        for role in (role for role, stems in _OWN_STEMS.items() if stem in stems):
            if files.setdefault(role, path.name) != path.name:
                raise InputError(f"{folder}: both {files[role]} and {path.name} could be {role}.")
    for role in "train", "test":
        if role not in files:
            raise InputError(f"{folder}: a data set needs a file such as {role}.txt.")
    name = folder.resolve().name
    return DataSet(
        f"./{name}" if name in _table()["sets"] else name,  # so that it gets no paper's figure
        folder.resolve(),
        "own",
        [files["train"]],
        files.get("valid"),
        [files["test"]],
        files.get("inference"),
        reading=reading,
    )
