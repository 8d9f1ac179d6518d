"""The errors that a user can cause, and help with a mistyped name."""

import difflib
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
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""


def counted(count: int, noun: str) -> str:
    """The count with its noun, such as ``1 fact`` or ``2,000 facts``."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
