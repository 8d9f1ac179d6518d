"""The errors that a user can cause, and help with a mistyped name."""

from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The message says where and why."""


class LimitError(InputError):
    """Input past a stated limit."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or nothing when none is near.

    >>> suggestion("Ultar", ["path3", "ultra"])
    " Did you mean 'ultra'?"
    """
    from rapidfuzz import fuzz, process

    nearest = process.extractOne(
        name, list(known), scorer=fuzz.ratio, processor=str.casefold, score_cutoff=50
    )
    return f" Did you mean {nearest[0]!r}?" if nearest else ""


def counted(count: int, noun: str) -> str:
    """The count with its noun, such as ``1 fact`` or ``2,000 facts``."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
