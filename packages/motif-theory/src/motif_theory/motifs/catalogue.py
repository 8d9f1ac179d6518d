"""The motifs and motif sets that have names."""

import re
from itertools import product
from string import ascii_lowercase

from motif_theory.errors import InputError, LimitError
from motif_theory.motifs.motif import MAX_ARITY, Motif

MOTIFS = {
    "h2h": "a(x,y), b(x,z)",
    "t2t": "a(y,x), b(z,x)",
    "h2t": "a(x,y), b(z,x)",
    "t2h": "a(y,x), b(x,z)",
    "tfh": "a(w,x), b(x,y), c(y,z)",
    "tft": "a(w,x), b(x,y), c(z,y)",
    "hft": "a(x,w), b(x,y), c(z,y)",
    "hfh": "a(x,w), b(x,y), c(y,z)",
    "para": "a(x,y), b(x,y)",
    "loop": "a(x,y), b(y,x)",
    "triangle": "a(x,y), b(y,z), c(x,z)",
}
SETS = {
    "none": "",
    "ultra": "h2h t2t h2t t2h",
    "ingram": "h2h t2t",
    "rmpi": "h2h t2t h2t t2h para loop",
    "path2": "h2h t2t h2t",
    "path3": "h2h t2t h2t tfh tft hft hfh",
}
FAMILIES = {
    "pathN": "every orientation of the paths of 2 to N facts",
    "starN": "2-star to N-star",
    "N-star": "N facts into one centre, each with its own relation",
    "N-outstar": "N facts out of one centre",
    "N-path": "N facts in a row, each from the tail of the one before",
    "N-cycle": "the N-path whose last tail is its first head",
}
NAMES = tuple(
    dict.fromkeys(
        [
            *SETS,
            *MOTIFS,
            *(name.replace("N", str(n)) for name in FAMILIES for n in range(2, MAX_ARITY + 1)),
        ]
    )
)
_SIZED_NAME = re.compile(r"(path|star)([0-9]{1,9})|([0-9]{1,9})-(star|outstar|path|cycle)")


def named_motifs(name: str) -> list[Motif] | None:
    """The motifs that a name stands for, in any letter case, or None for an unknown name."""
    name = name.lower()
    if name in MOTIFS:
        return [Motif.parse(MOTIFS[name], name)]
    if name in SETS:
        return [Motif.parse(MOTIFS[member], member) for member in SETS[name].split()]
    if not (match := _SIZED_NAME.fullmatch(name)):
        return None
    family, size = match[1], int(match[2] or match[3])
    if size < 2:
        raise InputError(f"There is no {name!r}: paths, cycles and stars start at 2 facts.")
    if size > MAX_ARITY:
        raise LimitError(f"{name!r} is past the limit of {MAX_ARITY} relations in a motif.")
    if family is None:
        return [_single(match[4], size)]
    smaller = named_motifs(f"{family}{size - 1}") if size > 2 else None
    return (smaller or []) + (_paths(size) if family == "path" else [_single("star", size)])


def _single(shape: str, size: int) -> Motif:
    ends = {
        "star": [(f"x{i + 1}", "z") for i in range(size)],
        "outstar": [("z", f"x{i + 1}") for i in range(size)],
        "path": [(f"x{i}", f"x{i + 1}") for i in range(size)],
        "cycle": [(f"x{i}", f"x{(i + 1) % size}") for i in range(size)],
    }[shape]
    triples = [(head, ascii_lowercase[i], tail) for i, (head, tail) in enumerate(ends)]
    return Motif.from_triples(triples, f"{size}-{shape}")


def _paths(length: int) -> list[Motif]:
    """Every orientation of a path, but for those that mirror an earlier one."""
    path = _single("path", length)
    return [
        path.reversed([i for i, backward in enumerate(turns) if backward])
        for turns in product((False, True), repeat=length)
        if turns <= tuple(not backward for backward in reversed(turns))
    ]
