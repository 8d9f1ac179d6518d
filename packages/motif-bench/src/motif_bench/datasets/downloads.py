"""Fetches the files that a data set lacks. A file appears whole and checked, or not at all."""

import hashlib
import tempfile
import zipfile
from pathlib import Path

from motif_bench.datasets.catalogue import DataSet, Source
from motif_theory import InputError, read_triples
from motif_theory.output.files import write_atomically


def fetch_missing(data_set: DataSet) -> None:
    for file, source in data_set.sources.items():
        path = data_set.folder / file
        try:
            if not path.is_file():
                _fetch(source, path, data_set)
        except (OSError, ValueError) as error:
            raise InputError(
                f"{path} is missing, and {source.url} did not provide it: {error}. Put the file "
                "there, or set MOTIF_DATA to a folder that has the data set."
            ) from None


def facts_digest(path: Path, data_set: DataSet) -> str:
    """Over the sorted lines ``head TAB relation TAB tail LF``, with any repeats."""
    facts = read_triples(path, columns=[column + 1 for column in data_set.columns], header=False)
    return hashlib.sha256("".join(sorted("\t".join(f) + "\n" for f in facts)).encode()).hexdigest()


def _fetch(source: Source, path: Path, data_set: DataSet) -> None:
    import pooch

    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        if source.member:
            copy.write_bytes(
                _member(source.url, source.member, data_set.folder.parent / ".archives")
            )
        else:
            pooch.retrieve(source.url, source.sha256, copy.name, folder)
        content = copy.read_bytes()
        if source.sha256 not in (None, hashlib.sha256(content).hexdigest()):
            raise InputError("its SHA256 hash is wrong")
        if source.facts_sha256 and source.facts_sha256 != facts_digest(copy, data_set):
            raise InputError("it has other facts than it should")
    write_atomically(path.parent, {path.name: content})


def _member(url: str, member: str, archives: Path) -> bytes:
    """Several data sets share an archive, so it is kept."""
    import pooch

    name = f"{hashlib.sha256(url.encode()).hexdigest()[:16]}.zip"
    archive = Path(pooch.retrieve(url, None, name, archives))
    try:
        with zipfile.ZipFile(archive) as opened:
            return opened.read(member)
    except (zipfile.BadZipFile, KeyError) as error:
        archive.unlink()
        raise InputError(f"the archive is damaged: {error}") from None
