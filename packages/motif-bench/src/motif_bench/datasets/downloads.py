"""Fetches the files that a data set lacks. A file appears whole and checked, or not at all."""

import hashlib
import zipfile
from pathlib import Path

from motif_bench.datasets.catalogue import DataSet, Source
from motif_theory import InputError
from motif_theory.output.files import write_atomically


def fetch_missing(data_set: DataSet) -> None:
    for file, source in data_set.sources.items():
        path = data_set.folder / file
        try:
            if not path.is_file():
                _fetch(source, path, data_set.folder.parent / ".archives")
        except (OSError, ValueError) as error:
            raise InputError(
                f"{path} is missing, and {source.url} did not provide it: {error}. Put the file "
                "there, or set MOTIF_DATA to a folder that has the data set."
            ) from None


def _fetch(source: Source, path: Path, archives: Path) -> None:
    import pooch

    if not source.member:
        pooch.retrieve(source.url, source.sha256, path.name, path.parent)
        return
    # Several data sets share an archive, so it is kept.
    name = f"{hashlib.sha256(source.url.encode()).hexdigest()[:16]}.zip"
    archive = Path(pooch.retrieve(source.url, None, name, archives))
    try:
        with zipfile.ZipFile(archive) as opened:
            content = opened.read(source.member)
    except (zipfile.BadZipFile, KeyError) as error:
        archive.unlink()
        raise InputError(f"the archive is damaged: {error}") from None
    if source.sha256 not in (None, hashlib.sha256(content).hexdigest()):
        raise InputError("its SHA256 hash is wrong")
    write_atomically(path.parent, {path.name: content})
