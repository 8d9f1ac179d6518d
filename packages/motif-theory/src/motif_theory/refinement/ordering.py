"""What follows from refinement: the least part of a set that does its work, and orders of sets."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import permutations
from typing import TYPE_CHECKING, Any

from motif_theory.motifs.sets import MotifSet, MotifSetLike, label_of, motif_set
from motif_theory.output.drawing import figure_bytes, hasse_figure
from motif_theory.refinement.cover import find_cover
from motif_theory.refinement.decide import refines
from motif_theory.refinement.verdict import Finding

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Minimized:
    """The motifs that are ``kept`` refine each one that was ``dropped``, by its finding."""

    kept: MotifSet
    dropped: tuple[Finding, ...]

    def to_dict(self) -> dict[str, Any]:
        return {
            "kept": [motif.to_dict() for motif in self.kept],
            "dropped": [finding.to_dict() for finding in self.dropped],
        }


def minimize(motifs: MotifSetLike, inverses: bool = False) -> Minimized:
    """Drop each motif that the others provably refine. Of equivalent ones, the smallest stays.

    Args:
        motifs: A motif set: names, files and inline motifs joined by ``+``, or a list of motifs.
        inverses: Whether graphs have the inverse of every fact, as trained models see them.

    Returns:
        The motifs that are ``kept``, and a proof for each that is ``dropped``.

    >>> [motif.label for motif in minimize("ultra + a(x,y)").kept]
    ['h2h', 't2t', 'h2t']
    """
    everything = kept = motif_set(motifs)
    for motif in sorted(everything, key=lambda motif: len(motif.facts))[::-1]:
        others = tuple(other for other in kept if other != motif)
        if find_cover(others, motif, inverses):
            kept = others
    dropped = [motif for motif in everything if motif not in kept]
    return Minimized(kept, refines(kept, dropped, inverses).findings)


@dataclass(frozen=True)
class Order:
    """A Hasse diagram. Each of the ``classes`` has equivalent sets, and the weakest come first.

    In ``edges``, a pair (i, j) says that class j refines class i, with no class between them.
    ``unknown`` has the pairs of sets for which it is open whether the first refines the second.
    """

    classes: tuple[tuple[str, ...], ...]
    edges: tuple[tuple[int, int], ...]
    unknown: tuple[tuple[str, str], ...]

    def to_dict(self) -> dict[str, Any]:
        return {key: list(map(list, rows)) for key, rows in vars(self).items()}

    def figure(self) -> Figure:
        return hasse_figure(self.classes, self.edges, complete=not self.unknown)

    def _repr_svg_(self) -> str:
        return figure_bytes(self.figure(), "svg").decode()


def order(sets: Iterable[MotifSetLike], inverses: bool = False) -> Order:
    """Order motif sets by their expressive power.

    Args:
        sets: The motif sets.
        inverses: Whether graphs have the inverse of every fact, as trained models see them.

    Returns:
        Their Hasse diagram.

    >>> order(["path3", "ultra", "h2h", "path2"])
    Order(classes=(('h2h',), ('ultra', 'path2'), ('path3',)), edges=((0, 1), (1, 2)), unknown=())
    """
    named = {label_of(motifs): motif_set(motifs) for motifs in sets}
    holds = {(a, b): refines(named[a], named[b], inverses).holds for a, b in permutations(named, 2)}
    refined = {a: frozenset(b for b in named if a == b or holds[a, b]) for a in named}
    levels = sorted(dict.fromkeys(refined.values()), key=len)
    edges = [
        (i, j)
        for j, upper in enumerate(levels)
        for i, lower in enumerate(levels)
        if lower < upper and not any(lower < middle < upper for middle in levels)
    ]
    classes = [tuple(name for name in named if refined[name] == level) for level in levels]
    return Order(tuple(classes), tuple(edges), tuple(p for p in holds if holds[p] is None))
