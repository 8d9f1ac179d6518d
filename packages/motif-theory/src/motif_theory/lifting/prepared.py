"""A graph as a model sees it, with everything that has been computed from it."""

from __future__ import annotations

from collections.abc import Callable
from threading import Lock
from typing import Concatenate

from motif_theory.graphs.graph import Graph
from motif_theory.lifting.hypergraph import Hyperedges, Lift, lift
from motif_theory.motifs.motif import Motif
from motif_theory.motifs.sets import MotifSetLike, motif_set


class PreparedGraph:
    """Gives a graph's lifts, indices and rules, and computes each once.

    They are stored in the graph itself. So preparing a graph again costs nothing, and they are
    freed with it.

    Args:
        graph: The graph.
        inverses: Whether to add the inverse of every fact.
        distinct: Whether lifts drop the tuples that repeat a relation.

    Attributes:
        graph: The graph with any inverses. Of R relations, the inverse of r has the id r + R.

    >>> graph = Graph.from_triples([("x", "r", "y"), ("y", "s", "z")])
    >>> once, again = (PreparedGraph(graph).lift("h2t").hyperedges[0] for _ in range(2))
    >>> once is again
    True
    """

    def __init__(self, graph: Graph, *, inverses: bool = True, distinct: bool = False) -> None:
        self.graph = graph.with_inverses() if inverses else graph
        self.distinct = distinct

    @property
    def counted(self) -> PreparedGraph:
        """Where to count motifs and rules: this graph, unless it was made with ``keep_counts``."""
        whole = self.graph.counted_on
        return (
            self if whole is None else PreparedGraph(whole, inverses=False, distinct=self.distinct)
        )

    def lift(self, motifs: MotifSetLike, *, weighted: bool = False) -> Lift:
        """The hyperedges of some motifs, as ``motif_theory.lift`` gives them with ``capped``."""
        chosen, counted = motif_set(motifs), self.counted
        known = counted.derived(_known_hyperedges, weighted)
        if new := [motif for motif in chosen if motif not in known]:
            found = lift(counted.graph, new, distinct=self.distinct, weighted=weighted, capped=True)
            known.update(zip(new, found.hyperedges, strict=True))
        return Lift(self.graph.relations, tuple(known[motif] for motif in chosen))

    def derived[**Options, Result](
        self,
        function: Callable[Concatenate[PreparedGraph, Options], Result],
        *args: Options.args,
        **kwargs: Options.kwargs,
    ) -> Result:
        """``function(self, ...)``, computed once for each set of hashable arguments.

        The result should not refer to the graph, or only the garbage collector can free the two.
        """
        key, known = (function, self.distinct, args, *kwargs.items()), self.graph.derived
        if key not in known:
            with known.setdefault((key, "lock"), Lock()):  # another thread may be at it
                if key not in known:
                    known[key] = function(self, *args, **kwargs)
        result: Result = known[key]
        return result


def _known_hyperedges(graph: PreparedGraph, weighted: bool) -> dict[Motif, Hyperedges]:
    return {}
