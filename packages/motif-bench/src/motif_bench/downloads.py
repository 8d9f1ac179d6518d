"""Fetches the files that a data set lacks. A file appears whole and checked, or not at all."""

import hashlib
import zipfile
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from motif_bench.catalogue import DataSet
from motif_model.progress import progress_bar
from motif_theory import InputError
from motif_theory.output.files import write_atomically

_TIMEOUT_SECONDS = 30
_CHUNK_BYTES = 2**18


def fetch_missing(data_set: DataSet) -> None:
    for file, source in data_set.sources.items():
        path = data_set.folder / file
        if path.is_file():
            continue
        try:
            if source.member:
                content = _member(source.url, source.member, data_set.folder.parent / ".archives")
            else:
                content = _download(source.url, f"{data_set.name}/{file}")
            if source.sha256 not in (None, hashlib.sha256(content).hexdigest()):
                raise InputError("its checksum is wrong")
        except (OSError, HTTPException, InputError) as error:
            raise InputError(
                f"{path} is missing, and {source.url} did not provide it: {error}. Put the file "
                "there, or set MOTIF_DATA to a folder that has the data set."
            ) from None
        write_atomically(path.parent, {path.name: content})


def _download(url: str, title: str) -> bytes:
    content = bytearray()
    with urlopen(url, timeout=_TIMEOUT_SECONDS) as response, progress_bar(title) as progress:
        size = response.length
        while chunk := response.read(_CHUNK_BYTES):
            content += chunk
            progress(len(content) // 1000, size and size // 1000, "kB")
    if size not in (None, len(content)):
        raise InputError(f"it was cut off after {len(content):,} of {size:,} bytes")
    return bytes(content)


def _member(url: str, member: str, folder: Path) -> bytes:
    """Several data sets share an archive, so it is kept."""
    archive = folder / f"{hashlib.sha256(url.encode()).hexdigest()[:16]}.zip"
    if not archive.is_file():
        write_atomically(folder, {archive.name: _download(url, url.rpartition("/")[2])})
    try:
        with zipfile.ZipFile(archive) as opened:
            return opened.read(member)
    except (zipfile.BadZipFile, KeyError) as error:
        archive.unlink()
        raise InputError(f"the archive is damaged: {error}") from None
