import numpy as np
import pytest

from motif_theory import Graph, InputError, split_graph, summarise_relations
from motif_theory.graphs import mirrors
from oracles import mirrored_graph, random_graph


@pytest.mark.parametrize("seed", range(3))
def test_no_fact_can_be_read_off_another_part(seed):
    graph = mirrored_graph(100, 200)
    parts = split_graph(graph, seed=seed)
    assert sorted(fact for part in parts for fact in part) == sorted(graph.triples())
    reverse = {"friend": "friend", "parent": "child", "child": "parent"}
    for part in parts:
        assert {(t, reverse[r], h) for h, r, t in part} == set(part)
    assert len(parts.test) == pytest.approx(len(graph) / 10, abs=4)
    assert Graph.from_triples(parts.train).known_shares(parts.valid + parts.test) == (1, 1)


def test_every_relation_that_can_be_is_tested():
    rare = [(f"e{i}", f"rare{i // 2}", f"e{i + 30}") for i in range(20)]
    others = [("e1", "once", "e2"), ("e1", "leaves", "x"), ("e2", "leaves", "y")]
    graph = Graph.from_triples(random_graph(60, 1, 400).triples() + rare + others)
    tested = {relation for _, relation, _ in split_graph(graph).test}
    assert set(graph.relations) - tested == {"once", "leaves"}


def test_groups_do_not_depend_on_the_size_of_the_parts(monkeypatch):
    graph = random_graph(8, 4, 120)
    whole = mirrors.mirror_groups(graph)
    monkeypatch.setattr(mirrors, "_MATCHES_AT_ONCE", 7)
    assert len(set(whole)) < len(graph)
    assert np.array_equal(mirrors.mirror_groups(graph), whole)


def test_a_relation_that_implies_another_is_no_mirror():
    inside = [(f"town{i}", "in", f"land{i % 5}") for i in range(50)]
    capitals = [(h, "capital of", t) for h, _, t in inside[:5]]
    copies = [(h, "within", t) for h, _, t in inside]
    summaries = summarise_relations(Graph.from_triples(inside + capitals + copies))
    assert {s.relation: (s.mirrors, s.heads_per_tail) for s in summaries} == {
        "in": ("within", 10),
        "within": ("in", 10),
        "capital of": (None, 1),
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [({"test": 0}, "above 0"), ({"test": 0.6, "valid": 0.4}, "less than 1"), ({}, "too small")],
)
def test_impossible_splits(options, message):
    with pytest.raises(InputError, match=message):
        split_graph(Graph.from_triples([("a", "r", "b"), ("b", "r", "a")]), **options)
