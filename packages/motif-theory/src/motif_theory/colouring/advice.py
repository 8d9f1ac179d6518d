"""What further motifs would gain on one graph, and what they would cost."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import cache, partial
from typing import Any

import numpy as np

from motif_theory.architectures import ArchitectureLike, as_architecture, name_of
from motif_theory.colouring import colour_relations, count_classes
from motif_theory.errors import LimitError
from motif_theory.graphs.graph import Graph
from motif_theory.lifting import Lift, lift
from motif_theory.motifs.sets import MotifSet

CANDIDATES = ("para", "loop", "triangle", "3-star", "path3")


@dataclass(frozen=True)
class Candidate:
    """What adding some motifs does. ``refusal`` says why the rest could not be found out.

    ``gain`` is how many more classes the relations fall into before any is marked as the query, and
    ``most_for_a_query`` is the largest such gain for any query relation. ``recovered`` is the
    further share of hidden facts that the rules of these motifs put among the ten best answers. It
    is None if they bring no rule, or the graph is too small to tell.
    """

    motifs: str
    gain: int | None = None
    most_for_a_query: int | None = None
    hyperedges: int | None = None
    bytes: int | None = None
    refusal: str | None = None
    recovered: float | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Advice:
    """The ``relations``, inverse ones included, fall into ``classes`` under the ``base`` set."""

    base: str
    relations: int
    classes: int
    candidates: tuple[Candidate, ...]

    @property
    def best(self) -> Candidate | None:
        """The candidate that tells most apart, and of equals the cheapest. None if none does."""
        gaining = [c for c in self.candidates if c.gain or c.most_for_a_query]
        return max(
            gaining, key=lambda c: (c.gain, c.most_for_a_query, -(c.hyperedges or 0)), default=None
        )

    def to_dict(self) -> dict[str, Any]:
        return {**asdict(self), "best": self.best and self.best.motifs}


def advise(
    graph: Graph,
    candidates: Iterable[ArchitectureLike] = CANDIDATES,
    *,
    base: ArchitectureLike = "ultra",
    inverses: bool = True,
) -> Advice:
    """Add each candidate to ``base`` in turn, colour the relations, and try the rules.

    Args:
        graph: The graph.
        candidates: The motif sets to try. One with no prefix takes the lift of the base.
        base: The set or the model to add them to.
        inverses: Whether to add the inverse of every fact. A model has its own setting.

    Returns:
        What each candidate gains and costs, and the ``best``.

    >>> graph = Graph.from_triples(map(tuple, "xay xby ucv udw tcw tdv".split()))
    >>> advise(graph, ["loop", "para"], inverses=False).best
    Candidate(motifs='para', gain=1, most_for_a_query=0, hyperedges=6, bytes=64, refusal=None)
    """
    from motif_theory.rules.recovery import HiddenFacts, kinds_that_read  # it loads numba

    given = as_architecture(base)
    inverses = given.inverses or (inverses and not given.rounds)
    has_rules = inverses and not graph.has_inverses
    hidden = cache(partial(HiddenFacts, graph))
    graph = graph.with_inverses() if inverses else graph
    sets = {
        name_of(c): as_architecture(c)
        for c in ([candidates] if isinstance(candidates, str) else candidates)
    }
    known = lift(graph, given)
    (unmarked,) = colour_relations(known, np.array([-1]), directed=given.directed)
    # Marking a relation that has a colour of its own changes nothing.
    tied = np.bincount(unmarked)[unmarked] > 1
    queries = np.flatnonzero(tied)
    before = count_classes(known, queries, given.directed)

    def recovered(new: MotifSet) -> float | None:
        kinds = kinds_that_read(given.motifs), kinds_that_read(given.motifs + new)
        if not has_rules or kinds[0] == kinds[1] or not hidden().is_enough:
            return None
        return hidden().recovered(kinds[1]) - hidden().recovered(kinds[0])

    def tried(name: str) -> Candidate:
        try:
            own = given if sets[name].is_plain else sets[name]
            held = given.motifs if own.prefix == given.prefix else ()
            new = tuple(motif for motif in sets[name].motifs if motif not in held)
            added = lift(graph, replace(own.only(*new), inverses=False))
            both = Lift(known.relations, known.hyperedges + added.hyperedges)
            after = count_classes(both, queries, given.directed) if tied.any() else before
            share = recovered(new)
        except LimitError as error:
            return Candidate(name, refusal=str(error))
        gains = after - before
        size = sum(edges.nbytes for edges in added.hyperedges)
        most = int(gains[int(tied.all()) :].max(initial=0))
        return Candidate(name, int(gains[0]), most, len(added), size, recovered=share)

    return Advice(name_of(base), len(graph.relations), int(before[0]), tuple(map(tried, sets)))
