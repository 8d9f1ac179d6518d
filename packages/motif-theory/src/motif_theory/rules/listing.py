"""The rules that a graph obeys, by name, for people to read."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from motif_theory.errors import InputError
from motif_theory.graphs.graph import Graph
from motif_theory.lifting import PreparedGraph
from motif_theory.lifting.weights import SMOOTHING
from motif_theory.output.progress import stage
from motif_theory.rows import Ints, ranks, row_keys

_LEAST_SUPPORT = 2
_MOST_CONSTANTS, _ENTITIES_AT_ONCE = 1000, 8192

Atom = tuple[str, str, str]


class Rule(NamedTuple):
    """If all facts of the ``body`` hold, the ``conclusion`` often does.

    Attributes:
        conclusion: A head, a relation and a tail. ``?x``, ``?y`` and ``?z`` stand for any entity.
        body: One or two such facts.
        support: In how many ways the graph has both the body and the conclusion.
        matches: In how many ways it has the body.
        confidence: What the model reads: the support over the matches plus five, so that a rare
            rule is less sure.
    """

    conclusion: Atom
    body: tuple[Atom, ...]
    support: int
    matches: int
    confidence: float

    def text(self, graph: Graph) -> str:
        """The rule in the graph's labels, such as ``aunt(x, z) if sister(x, y), parent(y, z)``."""

        def shown(atom: Atom) -> str:
            ends = (e[1:] if e in ("?x", "?y", "?z") else graph.label(e) for e in atom[::2])
            return f"{graph.relation_label(atom[1])}({', '.join(ends)})"

        return f"{shown(self.conclusion)} if {', '.join(map(shown, self.body))}"


@stage("Counting rules")
def list_rules(
    graph: Graph, *, relation: str | None = None, top: int | None = 20, constants: bool = False
) -> list[Rule]:
    """List the rules that the pretrained model counts on a graph, the most confident first.

    Args:
        graph: The graph.
        relation: Only the rules that conclude this relation. By default, all.
        top: How many to give, or None for all that hold at least twice.
        constants: Give the rules that name entities instead, such as that drugs of one class treat
            one disease. They are counted among the 1,000 answers that the most entities have.

    Returns:
        The rules.

    >>> graph = Graph.from_triples(map(tuple, ["afb", "bga", "cfd", "dgc", "efh"]))
    >>> [(rule.text(graph), rule.support, rule.matches) for rule in list_rules(graph, relation="g")]
    [('g(x, y) if f(y, x)', 2, 3)]
    """
    if top is not None and top < 1:
        raise InputError(f"The number of rules must be at least 1, not {top}.")
    wanted = np.arange(len(graph.relations))
    wanted = wanted if relation is None else wanted[[graph.relation_id(relation)]]
    rules = (_with_constants if constants else _of_paths)(graph, wanted, top)
    return sorted(rules, key=lambda rule: (-rule.confidence, rule[:2]))[:top]


def path_rules(graph: Graph, bodies: Ints, conclusion: int, most: int) -> dict[int, Rule | None]:
    """By their places, the most confident of some bodies of one relation or two, and their rules.

    A body that never goes with the conclusion has none.
    """
    tuples, support, confidences = _counted(graph, "para" if bodies.shape[1] == 1 else "triangle")
    own = np.flatnonzero(tuples[:, -1] == conclusion)
    row_of = dict(zip(map(tuple, tuples[own, :-1].tolist()), own.tolist(), strict=True))
    rows = [row_of.get(tuple(body)) for body in bodies.tolist()]
    best = sorted(enumerate(rows), key=lambda x: 0 if x[1] is None else -confidences[x[1]])[:most]
    return {
        place: None if i is None else _named(graph, tuples[i], support[i], confidences[i])
        for place, i in best
    }


def atom(graph: Graph, head: str, relation: int, tail: str) -> Atom:
    """A step along a relation or an inverse one, as the fact that the graph would store."""
    turned, relation = divmod(relation, len(graph.relations))
    return (
        (tail, graph.relations[relation], head)
        if turned
        else (head, graph.relations[relation], tail)
    )


def _counted(graph: Graph, motif: str) -> tuple[Ints, np.ndarray, np.ndarray]:
    (edges,) = PreparedGraph(graph).lift(motif, weighted=True).hyperedges
    assert edges.weights
    return edges.tuples(), edges.weights.support, edges.weights.confidences[:, -1]


def _named(graph: Graph, relations: Ints, support: float, confidence: float) -> Rule:
    ends, (*steps, conclusion) = ["?x", "?y", "?z"][: len(relations)], relations.tolist()
    body = tuple(atom(graph, ends[i], step, ends[i + 1]) for i, step in enumerate(steps))
    matches = round(support / confidence) - SMOOTHING
    return Rule(
        atom(graph, "?x", conclusion, ends[-1]), body, int(support), matches, float(confidence)
    )


def _best(kept: np.ndarray, confidences: np.ndarray, top: int | None) -> Ints:
    """The most confident rows, with all that tie with the last, so that names can decide."""
    rows = np.flatnonzero(kept)
    if top is None or top >= len(rows):
        return rows
    return np.asarray(rows[confidences[rows] >= np.partition(confidences[rows], -top)[-top]])


def _of_paths(graph: Graph, wanted: Ints, top: int | None) -> Iterator[Rule]:
    for motif in "para", "triangle":
        tuples, support, confidences = _counted(graph, motif)
        kept = np.isin(tuples[:, -1], wanted) & (support >= _LEAST_SUPPORT)
        if motif == "para":
            kept &= tuples[:, 0] != tuples[:, 1]
        for i in _best(kept, confidences, top):
            yield _named(graph, tuples[i], support[i], confidences[i])


def _with_constants(graph: Graph, wanted: Ints, top: int | None) -> Iterator[Rule]:
    """A *trait* is a relation with an answer. A rule concludes one trait from another."""
    facts = graph.with_inverses().facts
    facts = facts[np.argsort(facts[:, 0], kind="stable")]
    traits = ranks(row_keys(facts[:, 1:].T))
    sizes, named = np.bincount(traits), np.zeros((traits.max(initial=-1) + 1, 2), np.int64)
    named[traits] = facts[:, 1:]
    order = np.argsort(-sizes, kind="stable")
    bodies = order[:_MOST_CONSTANTS]
    heads = order[np.isin(named[order, 0] % len(graph.relations), wanted)][:_MOST_CONSTANTS]
    owners, support = ranks(facts[:, 0]), np.zeros((len(heads), len(bodies)))
    bounds = np.searchsorted(
        owners, np.arange(0, len(owners) + _ENTITIES_AT_ONCE, _ENTITIES_AT_ONCE)
    )
    for start, stop in pairwise(bounds):
        if start < stop:
            part = owners[start:stop] - owners[start], traits[start:stop], len(sizes)
            support += _marks(*part, heads).T @ _marks(*part, bodies)
    confidences = support / (sizes[bodies] + SMOOTHING)
    kept = (support >= _LEAST_SUPPORT) & (named[heads, 1:] != named[bodies, 1])
    for head, body in zip(
        *np.divmod(_best(kept, confidences.ravel(), top), len(bodies)), strict=True
    ):
        conclusion, condition = (
            atom(graph, "?x", relation, graph.entities[answer])
            for relation, answer in named[[heads[head], bodies[body]]].tolist()
        )
        counts = int(support[head, body]), int(sizes[bodies[body]])
        yield Rule(conclusion, (condition,), *counts, float(confidences[head, body]))


def _marks(owners: Ints, traits: Ints, trait_count: int, chosen: Ints) -> np.ndarray:
    """Which entities have which of the chosen traits."""
    column = np.full(trait_count, len(chosen))
    column[chosen] = np.arange(len(chosen))
    marks = np.zeros((owners[-1] + 1, len(chosen) + 1), np.float32)
    marks[owners, column[traits]] = 1
    return marks[:, :-1]
