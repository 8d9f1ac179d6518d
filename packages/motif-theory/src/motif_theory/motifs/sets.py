"""Motif sets as users write them: names, files and inline motifs, joined by ``+``."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from motif_theory.errors import InputError, suggestion
from motif_theory.motifs.catalogue import NAMES, named_motifs
from motif_theory.motifs.motif import Motif
from motif_theory.text import FilePath, read_text

MotifSet = tuple[Motif, ...]
MotifSetLike = FilePath | Motif | Iterable[str | Motif]

PREFIX = re.compile(r"\s*(weighted|distinct|directed|tail-to-head)\s*:\s*", re.IGNORECASE)
_NAMED_MOTIF = re.compile(r"([\w-]+)\s*[:=](.*)")


def motif_set(source: MotifSetLike) -> MotifSet:
    """Read a motif set.

    Args:
        source: A motif set: names, files and inline motifs joined by ``+``, or a list of motifs.

    Returns:
        Its motifs in order, each once.

    >>> [motif.label for motif in motif_set("ingram + h2h + a(x,y), b(x,y)")]
    ['h2h', 't2t', '[a(x,y), b(x,y)]']
    """
    if isinstance(source, Motif):
        return (source,)
    if isinstance(source, os.PathLike):
        motifs = _read_file(source)
    elif not isinstance(source, str):
        motifs = [motif for part in source for motif in motif_set(part)]
    elif "+" in source and os.path.isfile(source):
        motifs = _read_file(source)
    else:
        motifs = _parse(source, files=True)
    return tuple(dict.fromkeys(motifs))


def label_of(source: MotifSetLike) -> str:
    """What to call a set: the text that gave it, or else its motifs."""
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    return "+".join(motif.label for motif in motif_set(source)) or "none"


def _parse(text: str, files: bool) -> list[Motif]:
    motifs = []
    for term in map(str.strip, text.split("+")):
        if not term:
            raise InputError(
                f"The motif set {text!r} has an empty part. The set with no motif is 'none'."
            )
        if (named := named_motifs(term)) is not None:
            motifs += named
        elif files and (os.path.exists(term) or (re.search(r"[./\\]", term) and "(" not in term)):
            motifs += _read_file(term)
        elif (prefix := PREFIX.match(term)) and (files or "(" not in term):
            raise InputError(
                f"{prefix[1] + ':'!r} cannot stand here, in {text.strip()!r}. It goes once before "
                "a whole set, as in weighted:path2+para. A new model takes its lift from its own "
                "options."
            )
        elif definition := _NAMED_MOTIF.fullmatch(term):
            motifs.append(Motif.parse(definition[2], definition[1]))
        elif "(" in term or ")" in term:
            motifs.append(Motif.parse(term))
        else:
            raise InputError(_unknown(term, text))
    return motifs


def _unknown(term: str, text: str) -> str:
    place = "" if term == text.strip() else f" in {text.strip()!r}"
    parts = re.split(r"[\s,;]+", term)
    if len(parts) > 1 and all(part.lower() in NAMES for part in parts):
        advice = f" Did you mean {'+'.join(parts)!r}?"
    else:
        advice = suggestion(term, NAMES) or (
            " Give a name such as ultra, path3 or star4, a file, or facts such as a(x,y), b(y,z)."
        )
    return f"Unknown motif or motif set {term!r}{place}.{advice}"


def _read_file(path: FilePath) -> list[Motif]:
    lines = [line.partition("#")[0].strip() for line in read_text(path).split("\n")]
    if not any(lines):
        raise InputError(f"{Path(path)}: the file holds no motif. The set with none is 'none'.")
    motifs = []
    for number, line in enumerate(lines, 1):
        try:
            if line.endswith(",") and any(lines[number:]):
                raise InputError(
                    "The line ends in a comma. Put each motif on one line, with no comma after."
                )
            motifs += _parse(line, files=False) if line else []
        except InputError as error:
            raise type(error)(f"{Path(path)}, line {number}: {error}") from None
    return motifs
