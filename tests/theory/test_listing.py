"""The rules that are shown are the ones that a search by hand finds."""

from itertools import product

import pytest

from motif_theory import list_rules
from oracles import random_graph

GRAPH = random_graph(9, 3, 60)


@pytest.mark.parametrize("constants", [False, True])
def test_support_and_matches(constants):
    facts, rules = set(GRAPH.triples()), list_rules(GRAPH, top=None, constants=constants)
    assert len(rules) > 50
    assert {len(rule.body) for rule in rules} == ({1} if constants else {1, 2})
    for rule in rules[::7]:
        variables = sorted({name for atom in rule.body for name in atom if name[0] == "?"})
        support = matches = 0
        for values in product(GRAPH.entities, repeat=len(variables)):
            given = dict(zip(variables, values, strict=True))
            last, *body = (
                tuple(given.get(n, n) for n in a) in facts for a in (rule.conclusion, *rule.body)
            )
            support, matches = support + (all(body) and last), matches + all(body)
        assert rule[2:] == (support, matches, pytest.approx(support / (matches + 5)))
    own = [rule for rule in rules if rule.conclusion[1] == "r1"]
    assert list_rules(GRAPH, relation="r1", top=5, constants=constants) == own[:5]
    assert [rule.confidence for rule in own] == sorted(
        (rule.confidence for rule in own), reverse=True
    )
