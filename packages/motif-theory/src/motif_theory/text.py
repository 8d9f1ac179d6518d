"""Users' text, on its way in and out."""

import gzip
import io
import os
import re
import sys
import unicodedata
import zlib
from pathlib import Path

from motif_theory.errors import InputError, suggestion

FilePath = str | os.PathLike[str]
STANDARD_INPUT = Path("-")

# What to tell a user whose file is no text at all, by its first bytes.
_SIGNATURES = {
    b"PK\x03\x04": "a zip archive. Unpack it or, if it is a workbook, end its name in .xlsx",
    b"\x1f\x8b": "packed with gzip. Unpack it, or end its name in .gz",
    b"BZh": "packed with bzip2. Unpack it",
    b"\xfd7zXZ": "packed with xz. Unpack it",
    b"\x28\xb5\x2f\xfd": "packed with Zstandard. Unpack it",
    b"\xd0\xcf\x11\xe0": "an Office file. If it is a workbook, end its name in .xls",
    b"PAR1": "Parquet. End its name in .parquet",
    b"SQLite format": "an SQLite database. Export the table as CSV",
    b"%PDF": "a PDF document",
    b"\x80\x04": "a Python pickle, which is never loaded",
    b"\x80\x05": "a Python pickle, which is never loaded",
}
_CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


def read_bytes(path: FilePath) -> bytes:
    """The content of a file, unpacked if its name ends in ``.gz``. ``-`` is standard input."""
    path = Path(path)
    try:
        content = sys.stdin.buffer.read() if path == STANDARD_INPUT else path.read_bytes()
        return gzip.decompress(content) if path.suffix.lower() == ".gz" else content
    except FileNotFoundError:
        raise InputError(f"{path}: no such file.{nearest_file(path)}") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: cannot be read: {error}.") from None


def read_text(path: FilePath) -> str:
    """The text of a UTF-8 file, with ``\\n`` for every kind of line ending."""
    content = read_bytes(path)
    try:
        text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
        if (fault := content.find(0)) < 0:
            return text
    except UnicodeDecodeError as error:
        fault = error.start + len(content) - len(error.object)
    for signature, kind in _SIGNATURES.items():
        if content.startswith(signature):
            raise InputError(f"{file_label(path)}: this is {kind}.")
    line = len(re.split(rb"\r\n?|\n", content[:fault]))
    raise InputError(f"{file_label(path)}, line {line}: not UTF-8 text. Save the file as UTF-8.")


def file_label(path: FilePath) -> str:
    """What a message calls a file."""
    return "Standard input" if Path(path) == STANDARD_INPUT else str(Path(path))


def nearest_file(path: Path) -> str:
    """A sentence that offers the nearest name in the folder of a missing file."""
    return suggestion(path.name, (sibling.name for sibling in path.parent.glob("*")))


def normalised(name: str) -> str:
    """One spelling, Unicode's NFC, for all names that differ only in how accents are encoded."""
    return unicodedata.normalize("NFC", name)


def printable(text: str) -> str:
    """Control characters are shown, so that no terminal or viewer obeys them."""
    return re.sub(rf"[\t\n]|{_CONTROLS}", lambda c: repr(c[0])[1:-1], text)


def escape_for_csv(name: str) -> str:
    """Spell control characters out, and put an apostrophe before what looks like a formula."""
    name = re.sub(_CONTROLS, lambda c: f"\\u{ord(c[0]):04x}", name)
    return "'" + name if re.match(r"['\s]*[=+\-@]", name) else name


def unescape_from_csv(cell: str) -> str:
    """The reverse of ``escape_for_csv``."""

    def restored(escape: re.Match[str]) -> str:
        character = chr(int(escape[1], 16))
        return character if re.match(_CONTROLS, character) else escape[0]

    return re.sub(r"\\u([0-9a-f]{4})", restored, re.sub(r"^'(?=['\s]*[=+\-@])", "", cell))
