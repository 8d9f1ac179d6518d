"""The facts that may speak for a link, in groups that each follow one rule."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from motif_theory import Graph, PreparedGraph, Rule
from motif_theory.errors import counted
from motif_theory.lifting.weights import SMOOTHING
from motif_theory.rows import Ints, first_occurrences, spans
from motif_theory.rules import RuleKind, find_evidence
from motif_theory.rules.kind import DEFAULT_KINDS
from motif_theory.rules.listing import atom, path_rules

_MOST_OF_A_KIND = 8


class Ground(NamedTuple):
    """Its ``paths`` are steps ``(count, length, 3)``, which may be along inverse relations.

    Without the ``key`` steps, none of the paths is left.
    """

    kind: str
    text: str
    rule: Rule | None
    paths: Ints
    key: Ints

    @property
    def confidence(self) -> float:
        return self.rule.confidence if self.rule else 0.0


class Grounds:
    """Finds them for a link that the graph lacks."""

    def __init__(self, graph: Graph, link: Ints) -> None:
        self.graph, self.steps = graph, graph.with_inverses().facts
        self.head, self.query, self.tail = link[0].tolist()
        self.inverse = self.query + len(graph.relations)

    def short_paths(self) -> list[Ground]:
        """Paths of one fact or two, by their relations."""
        first, last = self._from(self.head), self.steps[self.steps[:, 2] == self.tail]
        last = last[np.argsort(last[:, 0], kind="stable")]
        owners, places = spans(*(np.searchsorted(last[:, 0], first[:, 2] + i) for i in (0, 1)))
        direct = first[first[:, 2] == self.tail, None]
        both = np.stack([first[owners], last[places]], axis=1)
        found = [*self._by_rule(direct, "implication"), *self._by_rule(both, "path")]
        return sorted(found, key=lambda ground: -ground.confidence)[: 2 * _MOST_OF_A_KIND]

    def long_paths(self, paths: Sequence[Ints]) -> Iterator[Ground]:
        """Those of three facts or more by their relations, but for what ``shared`` finds."""
        groups: dict[tuple[int, ...], list[Ints]] = defaultdict(list)
        for path in paths:
            groups[tuple(path[:, 1].tolist())].append(path)
        for relations, own in groups.items():
            turned = [self._turned(relation) for relation in relations]
            is_shared = len(relations) == 3 and (
                relations[1:] == (turned[0], self.query) or relations[:2] == (self.query, turned[2])
            )
            if len(relations) > 2 and not is_shared:
                yield self._of_paths("path", np.array(own), None)

    def shared(self) -> Iterator[Ground]:
        """What the head has in common with the tail's other heads, and the other way round."""
        yield from self._in_common("similar-heads", self.head, self.query, self.tail)
        yield from self._in_common("similar-tails", self.tail, self.inverse, self.head)

    def own_facts(self) -> Iterator[Ground]:
        """The facts of the head and of the tail, by relation."""
        for end, wanted in (self.tail, self.inverse), (self.head, self.query):
            steps = self._from(end)
            relations, sizes = np.unique(steps[:, 1], return_counts=True)
            for relation in relations[np.lexsort((-sizes, relations != wanted))][:_MOST_OF_A_KIND]:
                own = steps[steps[:, 1] == relation]
                more = f" and {counted(len(own) - 1, 'other')}" * (len(own) > 1)
                yield Ground("own facts", self.route(own[:1]) + more, None, own[:, None], own)

    def of_other_kinds(self, kinds: dict[str, RuleKind], distinct: bool) -> Iterator[str]:
        """A sentence for each kind of rule of a user's that fires."""
        for name, kind in kinds.items():
            if name not in DEFAULT_KINDS:
                prepared = PreparedGraph(self.graph, distinct=distinct)
                found = find_evidence(prepared, [kind], [self.head], [self.query])
                for sure in found.confidences[found.entities == self.tail, 0, 0]:
                    yield f"A rule of the kind {name} fires, with the confidence {sure:.2f}."

    def route(self, steps: Ints) -> str:
        """Such as ``Ada -parent of-> Ben <-child of- Gita``."""
        rest = (self._trait(relation, end) for _, relation, end in steps.tolist())
        return " ".join([self._label(steps[0, 0]), *rest])

    def _by_rule(self, paths: Ints, kind: str) -> Iterator[Ground]:
        bodies, groups = np.unique(paths[:, :, 1], axis=0, return_inverse=True)
        for number, rule in path_rules(self.graph, bodies, self.query, _MOST_OF_A_KIND).items():
            yield self._of_paths(kind, paths[groups.ravel() == number], rule)

    def _of_paths(self, kind: str, paths: Ints, rule: Rule | None) -> Ground:
        text = self.route(paths[0]) + f", and {len(paths) - 1:,} more like it" * (len(paths) > 1)
        if rule:
            text += f". That goes with such a link in {rule.support:,} of {rule.matches:,} cases"
        return Ground(kind, text, rule, paths, paths[:, 0])

    def _in_common(self, kind: str, end: int, query: int, other: int) -> Iterator[Ground]:
        """*Peers* have the other end as their answer. A *trait* is a relation with its answer."""
        steps, count = self.steps, len(self.graph.entities)
        peers = steps[(steps[:, 1] == query) & (steps[:, 2] == other), 0]
        own = self._from(end)
        own = own[np.argsort(own[:, 1] * count + own[:, 2])]
        alike = steps[np.isin(steps[:, 2], own[:, 2]) & (steps[:, 0] != end)]
        keys, wanted = alike[:, 1] * count + alike[:, 2], own[:, 1] * count + own[:, 2]
        alike, traits = (
            alike[np.isin(keys, wanted)],
            np.searchsorted(wanted, keys[np.isin(keys, wanted)]),
        )
        agrees = np.isin(alike[:, 0], peers)
        # As the model counts: a head's like are only those that have any answer.
        counts = np.isin(alike[:, 0], steps[steps[:, 1] == query, 0]) | (kind == "similar-tails")
        support, matches = (np.bincount(traits, x, len(own)).astype(int) for x in (agrees, counts))
        confidences = support / (matches + SMOOTHING + (kind == "similar-tails"))
        order = np.argsort(-confidences, kind="stable")[: np.count_nonzero(support)]
        for trait in order[first_occurrences(own[order, 1:2])][:_MOST_OF_A_KIND]:  # one a relation
            _, relation, value = own[trait].tolist()
            conclusion, body = (
                atom(self.graph, "?x", r, self.graph.entities[e])
                for r, e in ((query, other), (relation, value))
            )
            numbers = int(support[trait]), int(matches[trait]), float(confidences[trait])
            text = (
                f"{self._label(end)} shares [{self._trait(relation, value)}] with {numbers[0]:,} "
                f"of the {len(peers):,} that have [{self._trait(query, other)}]"
            )
            paths = [
                [own[trait], (value, self._turned(relation), peer), (peer, query, other)]
                for peer in alike[agrees & (traits == trait), 0].tolist()
            ]
            rule = Rule(conclusion, (body,), *numbers)
            yield Ground(kind, text, rule, np.array(paths), own[trait, None])

    def _from(self, entity: int) -> Ints:
        return np.asarray(self.steps[self.steps[:, 0] == entity])

    def _turned(self, relation: int) -> int:
        return (relation + len(self.graph.relations)) % (2 * len(self.graph.relations))

    def _label(self, entity: int) -> str:
        return self.graph.label(self.graph.entities[entity])

    def _trait(self, relation: int, end: int) -> str:
        turned, relation = divmod(relation, len(self.graph.relations))
        name = self.graph.relation_label(self.graph.relations[relation])
        return f"<-{name}- {self._label(end)}" if turned else f"-{name}-> {self._label(end)}"
