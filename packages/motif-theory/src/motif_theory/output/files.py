"""Writing files so that each is either whole or not there."""

import os
from pathlib import Path

from motif_theory.errors import InputError


def write_atomically(folder: Path, contents: dict[str, bytes]) -> None:
    """Replace files once all are on disk, so that a full disk leaves the old ones as they were."""
    partials = {name: folder / f"{name}.{os.getpid()}.partial" for name in contents}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            for name, partial in partials.items():
                with open(partial, "wb") as file:
                    file.write(contents[name])
                    file.flush()
                    os.fsync(file.fileno())
            for name, partial in partials.items():
                partial.replace(folder / name)
        finally:
            for partial in partials.values():
                partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror}.") from None
