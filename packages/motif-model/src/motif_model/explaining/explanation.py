"""What ``explain`` finds, as data, as text and as a picture."""

from __future__ import annotations

from typing import Any, NamedTuple

from motif_theory import Graph, Rule
from motif_theory.graphs.graph import Triple
from motif_theory.output.drawing import panel_figure, save_figure
from motif_theory.text import FilePath

_DRAWN_PATHS, _INCHES = 4, 8.0


class Path(NamedTuple):
    """Facts that lead from the head to the tail, each in its own direction or against it.

    Without any one of them, the logit falls by ``drop`` or more.
    """

    facts: tuple[Triple, ...]
    drop: float


class Reason(NamedTuple):
    """Facts that speak for a link in one way.

    Attributes:
        kind: ``implication``, ``path``, ``similar-heads``, ``similar-tails`` or ``own facts``.
        text: The reason in the graph's labels.
        rule: The rule that they follow, if the model counts one.
        paths: The facts, path by path.
        drop: How far the link's logit as a tail falls without the first fact of each path.
        head_drop: The same for its logit as a head.
        probability_without: Its probability then, if it has one.
    """

    kind: str
    text: str
    rule: Rule | None
    paths: tuple[tuple[Triple, ...], ...]
    drop: float
    head_drop: float
    probability_without: float | None


class Explanation(NamedTuple):
    """A link, its numbers on the graph without it, and what carries them.

    Attributes:
        head: Its head.
        relation: Its relation.
        tail: Its tail.
        score: Its logit as a tail, which ``score`` and a query for the tail give.
        paths: Single paths, the largest ``drop`` first.
        head_score: Its logit as a head, which a query for the head gives.
        mean_score: The mean, which ``missing``, ``audit`` and a query for the relation give.
        probability: The estimated chance that it is true, if that was computed.
        reasons: The evidence by rule, the strongest first.
        notes: What kinds of rule of your own say.
    """

    head: str
    relation: str
    tail: str
    score: float
    paths: list[Path]
    head_score: float
    mean_score: float
    probability: float | None
    reasons: list[Reason]
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        """The JSON of the command."""
        reasons = [r._asdict() | {"rule": r.rule and r.rule._asdict()} for r in self.reasons]
        return self._asdict() | {"paths": [p._asdict() for p in self.paths], "reasons": reasons}

    def route(self, path: Path) -> str:
        """A path as text, such as ``Ada -parent of-> Ben <-child of- Gita``."""
        text = here = self.head
        for head, relation, tail in path.facts:
            text += f" -{relation}-> {tail}" if head == here else f" <-{relation}- {head}"
            here = tail if head == here else head
        return text

    def draw(self, graph: Graph, path: FilePath) -> None:
        """Draw the link and a few paths of each reason, in the graph's labels, as SVG or PNG."""
        facts = [f for reason in self.reasons for own in reason.paths[:_DRAWN_PATHS] for f in own]
        link, *shown = (
            (graph.label(head), graph.relation_label(relation), graph.label(tail))
            for head, relation, tail in [self[:3], *dict.fromkeys(facts)]
        )
        title = "" if self.probability is None else f"probability {self.probability:.2f}"
        save_figure(panel_figure([(title, shown, [link])], "", _INCHES), path)
