"""What follows from refinement: the least part of a set that does its work, and orders of sets."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import permutations
from typing import TYPE_CHECKING, Any

from motif_theory.architectures import Architecture, ArchitectureLike, as_architecture, name_of
from motif_theory.motifs.sets import MotifSet, motif_set
from motif_theory.output.drawing import figure_bytes, hasse_figure
from motif_theory.refinement.decide import holds, prover_for, side_by_side
from motif_theory.refinement.finding import Finding

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Minimized:
    """The motifs that are ``kept`` refine each one that was ``dropped``, by its finding.

    ``needed_if_directed`` has the dropped motifs that ULTRA's encoder may not do without, since it
    passes messages one way along a pair.
    """

    kept: MotifSet
    dropped: tuple[Finding, ...]
    needed_if_directed: MotifSet = ()

    def to_dict(self) -> dict[str, Any]:
        return {
            "kept": [motif.to_dict() for motif in self.kept],
            "dropped": [finding.to_dict() for finding in self.dropped],
            "needed_if_directed": [motif.to_dict() for motif in self.needed_if_directed],
        }


def minimize(motifs: ArchitectureLike, inverses: bool = False) -> Minimized:
    """Drop each motif that the others provably refine. Of equivalent ones, the smallest stays.

    Args:
        motifs: A motif set with any prefixes, or a model, as ``as_architecture`` reads them.
        inverses: Whether graphs have the inverse of every fact, as trained models see them.

    Returns:
        The motifs that are ``kept``, and a proof for each that is ``dropped``.

    >>> [motif.label for motif in minimize("ultra + a(x,y)").kept]
    ['h2h', 't2t', 'h2t']
    >>> [motif.label for motif in minimize("directed:ultra").kept]
    ['h2h', 't2t', 'h2t', 't2h']
    """
    model = as_architecture(motifs, inverses=inverses)
    kept, needed = model.motifs, _read_by_rules(model)
    findings: list[Finding] = []
    for motif in sorted(kept, key=lambda motif: len(motif.facts))[::-1]:
        others = tuple(other for other in kept if other != motif)
        if motif not in needed and _findings(model, others, (motif,))[0].holds:
            # Each proof must rest on what is kept alone.
            found = _findings(model, others, tuple(m for m in model.motifs if m not in others))
            if all(finding.holds for finding in found):
                kept, findings = others, found
    dropped = tuple(motif for motif in model.motifs if motif not in kept)
    if model.weighted or model.directed or any(motif.arity != 2 for motif in kept):
        return Minimized(kept, tuple(findings))
    pairs = tuple(motif for motif in dropped if motif.arity == 2)
    one_way = _findings(replace(model, motifs=pairs, directed=True), kept, pairs)
    return Minimized(
        kept, tuple(findings), tuple(f.motif for f in one_way if f.motif and not f.holds)
    )


def _findings(model: Architecture, kept: MotifSet, dropped: MotifSet) -> list[Finding]:
    prover = prover_for(model.only(*kept))
    return [Finding(motif, *prover.prove(model, motif) or (None,)) for motif in dropped]


def _read_by_rules(model: Architecture) -> MotifSet:
    if not model.rules:
        return ()
    from motif_theory.rules import rule_kinds

    return motif_set(kind.motifs for kind in rule_kinds(model.rules))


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


def order(sets: Iterable[ArchitectureLike], inverses: bool = False) -> Order:
    """Order motif sets by their expressive power.

    Args:
        sets: The motif sets or models.
        inverses: Whether graphs have the inverse of every fact, as trained models see them.

    Returns:
        Their Hasse diagram.

    >>> order(["path3", "ultra", "h2h", "path2"])
    Order(classes=(('h2h',), ('ultra', 'path2'), ('path3',)), edges=((0, 1), (1, 2)), unknown=())
    """
    sets = list(sets)
    named = dict(zip(map(name_of, sets), side_by_side(sets, inverses), strict=True))
    answers = {(a, b): holds(named[a], named[b]) for a, b in permutations(named, 2)}
    refined = {a: frozenset(b for b in named if a == b or answers[a, b]) for a in named}
    levels = sorted(dict.fromkeys(refined.values()), key=len)
    edges = [
        (i, j)
        for j, upper in enumerate(levels)
        for i, lower in enumerate(levels)
        if lower < upper and not any(lower < middle < upper for middle in levels)
    ]
    classes = [tuple(name for name in named if refined[name] == level) for level in levels]
    return Order(tuple(classes), tuple(edges), tuple(p for p in answers if answers[p] is None))
