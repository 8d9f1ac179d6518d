"""Users' text, on its way in and out."""

import gzip
import os
import re
import zlib
from pathlib import Path

from motif_theory.errors import InputError, suggestion

FilePath = str | os.PathLike[str]


def read_lines(path: FilePath) -> list[str]:
    return read_text(path).split("\n")


def read_text(path: FilePath) -> str:
    """The text of a UTF-8 file, which is unpacked first if its name ends in ``.gz``."""
    path = Path(path)
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            text: str = file.read()
    except FileNotFoundError:
        raise InputError(f"{path}: no such file.{nearest_file(path)}") from None
    except UnicodeDecodeError as error:
        line = len(re.split(rb"\r\n?|\n", error.object[: error.start]))
        raise InputError(f"{path}, line {line}: not UTF-8 text. Save the file as UTF-8.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: cannot be read: {error}.") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text. Save the file as UTF-8.")
    return text


def printable(text: str) -> str:
    """Control characters are shown, so that no terminal or viewer obeys them."""
    return re.sub(
        r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", lambda c: repr(c[0])[1:-1], text
    )


def nearest_file(path: Path) -> str:
    """A sentence that offers the nearest name in the folder of a missing file."""
    return suggestion(path.name, (sibling.name for sibling in path.parent.glob("*")))
