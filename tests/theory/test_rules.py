from collections import defaultdict
from itertools import product

import numpy as np
import pytest

from motif_theory import Graph, InputError, PreparedGraph
from motif_theory.rules import find_evidence, rule_kinds
from oracles import random_graph


def firings(graph, u, q):
    """For each entity and kind of rule, the confidence of every way in which one fires."""
    facts = set(map(tuple, graph.facts.tolist()))
    paths = [(x, a, b, z) for (x, a, y), (y2, b, z) in product(facts, repeat=2) if y == y2]
    found = defaultdict(list)

    def sure(cases):
        return sum(cases) / (len(cases) + 5)

    for _, a, c in (fact for fact in facts if fact[0] == u):
        found[c, 0].append(sure([(x, q, y) in facts for x, r, y in facts if r == a]))
        asked = {x for x, r, _ in facts if r == q and x != u and (x, a, c) in facts}
        for v in range(len(graph.entities)):
            found[v, 2].append(sure([(x, q, v) in facts for x in asked]))
    for _, a, b, v in (path for path in paths if path[0] == u):
        found[v, 1].append(sure([(x, q, z) in facts for x, *rs, z in paths if rs == [a, b]]))
    for v, b, c in facts:
        cases = [(u, q, y) in facts for y, *rest in facts if rest == [b, c]]
        found[v, 3].append(0 if all(cases) else sure(cases))
    return found


def typed_graph():
    """Classes are hubs, and many of their instances have the same classes."""
    facts = [(f"x{i}", "is a", c) for i in range(18) for c in ("top", f"c{i % 3}")[:: (-1) ** i]]
    facts += [(f"x{i}", "is a", "rare") for i in (0, 3, 4)]
    facts += [(f"x{i}", "likes", f"x{i * i % 5}") for i in range(9)]
    return Graph.from_triples(facts)


@pytest.mark.parametrize("graph", [*(random_graph(9, 2, 22, s) for s in range(3)), typed_graph()])
def test_evidence_equals_brute_force(graph):
    graph, count = graph.with_inverses(), len(graph.entities)
    prepared = PreparedGraph(graph, inverses=False)
    queries = np.array(list(product(range(4), range(count))))[:, ::-1]
    items, entities, confidences, highest = find_evidence(prepared, rule_kinds(True), *queries.T)
    ours, expected = np.zeros((2, len(queries), count, 4, 2))
    ours[items, entities] = confidences
    for item, (u, q) in enumerate(queries.tolist()):
        for (v, kind), values in firings(graph, u, q).items():
            expected[item, v, kind] = max(values), sum(values)
    assert expected.any(axis=(0, 1)).all()
    np.testing.assert_allclose(ours, expected, atol=2e-5)  # each is cut to 20 binary places
    np.testing.assert_array_equal(highest, ours.max(axis=1))


def test_rules_need_inverses():
    with pytest.raises(InputError, match="need inverses"):
        find_evidence(
            PreparedGraph(random_graph(5, 2, 9), inverses=False), rule_kinds(True), [], []
        )
