"""Models from the Hugging Face Hub."""

import difflib
import re
from contextlib import suppress
from pathlib import Path

from motif_theory import InputError
from motif_theory.text import FilePath, nearest_file

PREFIX = "hf://"


def download(source: FilePath, files: list[str], revision: str | None, offline: bool) -> Path:
    """The folder of ``owner/name``. Nothing that reads as a mistyped local path is asked for."""
    path, name = Path(source), str(source).removeprefix(PREFIX)
    missing = f"{source}: no such file or folder"
    if not (isinstance(source, str) and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name)):
        raise InputError(f"{missing}.{nearest_file(path)}")
    if name == source and (meant := _local_meaning(path)) is not None:
        raise InputError(f"{missing}.{meant} For the Hugging Face Hub, write {PREFIX}{name}.")
    from huggingface_hub import snapshot_download

    try:
        folder = snapshot_download(
            name, revision=revision, local_files_only=offline, allow_patterns=files
        )
    except Exception as error:  # the client raises its own errors and those of its transport
        place = "Hugging Face's local cache" if offline else "Hugging Face"
        cause = type(error).__name__
        raise InputError(f"{missing}, and {place} did not provide it ({cause}).") from None
    return Path(folder)


def _local_meaning(path: Path) -> str | None:
    """A suggestion, perhaps empty, if the path resembles one that exists. Otherwise None."""
    if path.parent.is_dir() or path.suffix in (".pth", ".pt", ".safetensors", ".json"):
        return nearest_file(path)
    folders = {folder.name: folder for folder in Path().iterdir() if folder.is_dir()}
    for folder in [*folders.values(), Path("..", path.parent)]:
        with suppress(OSError):
            if (folder / path.name / "config.json").is_file():
                return f" Did you mean {str(folder / path.name)!r}?"
    by_folded_name = {name.casefold(): name for name in folders}
    near = difflib.get_close_matches(path.parent.name.casefold(), by_folded_name, n=1, cutoff=0.65)
    return f" Did you mean {str(Path(by_folded_name[near[0]], path.name))!r}?" if near else None
