"""How many of a graph's facts its rules find again when they are hidden."""

from collections.abc import Sequence

import numpy as np

from motif_theory.graphs.graph import Graph
from motif_theory.graphs.splitting import DEFAULT_SHARE, hold_out
from motif_theory.lifting import PreparedGraph
from motif_theory.motifs.sets import MotifSet, motif_set
from motif_theory.rows import Ints, rows_among
from motif_theory.rules.evidence import find_evidence
from motif_theory.rules.kind import DEFAULT_KINDS, RuleKind, rule_kinds

TOP = 10
_LEAST_HIDDEN, _MOST_HIDDEN = 20, 500
_MOST_LINKS_AT_ONCE = 2**22


def kinds_that_read(motifs: MotifSet) -> tuple[str, ...]:
    """Those of our kinds of rule whose confidences come from some of these motifs."""
    needs = (set(motif_set(kind.motifs)) for kind in rule_kinds(DEFAULT_KINDS))
    return tuple(
        name for name, own in zip(DEFAULT_KINDS, needs, strict=True) if own and own <= set(motifs)
    )


class HiddenFacts:
    """A sample of a graph's facts, hidden with their mirror images. The graph has no inverses."""

    def __init__(self, graph: Graph) -> None:
        count = min(round(DEFAULT_SHARE * len(graph)), _MOST_HIDDEN)
        (hidden,) = hold_out(graph, [count], np.random.default_rng(0))
        self.links = graph.both_ways(hidden)
        self.is_enough = len(hidden) >= _LEAST_HIDDEN
        self._known = graph.with_inverses().facts
        self._visible = PreparedGraph(graph.without(hidden))

    def recovered(self, kinds: Sequence[str]) -> float:
        """The share of the heads and tails that these rules put among the ten best new answers."""
        if not kinds:
            return 0.0
        parts = 1 + len(self.links) * len(self._visible.graph.entities) // _MOST_LINKS_AT_ONCE
        batches = np.array_split(self.links, min(parts, len(self.links)))
        return sum(self._count(links, rule_kinds(kinds)) for links in batches) / len(self.links)

    def _count(self, links: Ints, kinds: Sequence[RuleKind]) -> int:
        items, entities, confidences, _ = find_evidence(self._visible, kinds, *links.T[:2])
        # The most confident rule decides, and among equals the sum of all.
        scores = confidences[:, :, 0].max(axis=1) + 1e-9 * confidences[:, :, 1].sum(1, np.float64)
        own, is_answer = np.full(len(links), np.inf), entities == links[items, 2]
        own[items[is_answer]] = scores[is_answer]
        ahead = scores >= own[items]
        rivals = np.column_stack([links[items[ahead], :2], entities[ahead]])
        known = self._known[np.isin(self._known[:, 0], links[:, 0])]
        counts = np.bincount(items[ahead][~rows_among(rivals, known)], minlength=len(links))
        return int((np.isfinite(own) & (counts < TOP)).sum())
