"""Architectures as users write them: a motif set with any prefixes, or a model."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from motif_theory.architectures.architecture import Architecture
from motif_theory.architectures.stored import names_a_model, read_architecture
from motif_theory.errors import InputError
from motif_theory.motifs.catalogue import NAMES
from motif_theory.motifs.sets import PREFIX, MotifSetLike, label_of, motif_set

ArchitectureLike = Architecture | MotifSetLike


def as_architecture(
    source: ArchitectureLike,
    *,
    inverses: bool = False,
    distinct: bool = False,
    weighted: bool = False,
    rules: bool | Sequence[str] = False,
) -> Architecture:
    """Read a motif set with its lift, or what a model is made of. It needs no PyTorch.

    Args:
        source: A motif set, which may follow ``weighted:``, ``distinct:``, ``directed:`` and
            ``tail-to-head:``. Or a model: its folder, a ``.pth`` file of MOTIF's or ULTRA's
            authors, or ``default`` for the pretrained one.
        inverses: Whether to add the inverse of every fact.
        distinct: The same as the prefix.
        weighted: The same as the prefix.
        rules: Kinds of rule to add, or True for the usual four.

    Returns:
        The architecture. That of a model has its ``rounds``, and takes no option that it lacks.

    >>> as_architecture("weighted:path2", inverses=True).traits
    'the weighted lift, inverse facts, messages from head to tail, no rules'
    """
    found = source if isinstance(source, Architecture) else _read(source)
    options = {"inverses": inverses, "distinct": distinct, "weighted": weighted, "rules": rules}
    added: dict[str, Any] = {k: v for k, v in options.items() if v and not getattr(found, k)}
    if added and found.rounds:
        raise InputError(
            f"The model {name_of(source)} has {found.traits}, so the option "
            f"{next(iter(added))!r} does not apply to it."
        )
    return replace(found, **added) if added else found


def name_of(source: ArchitectureLike) -> str:
    """What to call an architecture: the text that gave it, or else its prefixes and motifs."""
    if isinstance(source, Architecture):
        return source.prefix + label_of(source.motifs)
    return label_of(source)


def _read(source: MotifSetLike) -> Architecture:
    if hasattr(source, "config"):
        raise InputError("Give motif_model.architecture_of(model) in place of the model itself.")
    if isinstance(source, os.PathLike) and names_a_model(Path(source)):
        return read_architecture(Path(source))
    if not isinstance(source, str):
        return Architecture(motif_set(source))
    text = source
    options: dict[str, Any] = {}
    while prefix := PREFIX.match(text):
        word, text = prefix[1].lower(), text[prefix.end() :]
        options |= {"flow": word} if word == "tail-to-head" else {word: True}
    if text.strip() and text.strip().lower() not in NAMES and names_a_model(text):
        if options:
            raise InputError(f"{text} is a model, which has its own lift and takes no prefix.")
        return read_architecture(text)
    return Architecture(motif_set(text), **options)
