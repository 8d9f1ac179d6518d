"""Writing a file so that it is either whole or not there."""

import os
from pathlib import Path

from motif_theory import InputError

PARTIAL = ".partial"


def write_atomically(path: Path, content: bytes) -> None:
    """Replace the file in one step. A crash or a full disk leaves the old one as it was."""
    partial = path.with_name(path.name + PARTIAL)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(partial, "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from None
