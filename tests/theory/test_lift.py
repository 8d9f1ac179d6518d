import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from motif_theory import Graph, LimitError, Motif, lift, motif_set, read_graph, strategies
from motif_theory.lifting import kernel, tables
from motif_theory.lifting.triangles import on_triangles
from oracles import evaluations, random_graph, weights


def assert_lift_is_right(graph, motifs, distinct=False):
    hyperedges = lift(graph, motifs, distinct=distinct).hyperedges
    for motif, edges in zip(motif_set(motifs), hyperedges, strict=True):
        expected = sorted(map(list, evaluations(motif, graph, distinct)))
        assert (edges.tuples().tolist(), len(edges)) == (expected, len(expected))


@pytest.fixture(params=["compiled", "interpreted"])
def either_kernel(request, monkeypatch):
    monkeypatch.setattr(tables, "_interpreted_steps_left", 0)
    monkeypatch.setattr(tables, "_FACTS_WORTH_SIFTING", int(request.param == "interpreted") * 10**6)
    if request.param == "interpreted":
        monkeypatch.setattr(kernel, "compiled_join_rows", lambda: kernel.join_rows)


@pytest.mark.usefixtures("either_kernel")
@given(strategies.graphs(), strategies.motif_sets(max_facts=5, min_motifs=1), st.booleans())
def test_the_lift_equals_brute_force(graph, motifs, distinct):
    assert_lift_is_right(graph, motifs, distinct)


@pytest.mark.usefixtures("either_kernel")
@given(strategies.graphs(max_facts=6), strategies.motifs(), st.booleans(), st.booleans())
def test_weights_equal_brute_force(graph, motif, distinct, inverses):
    graph, motifs = graph.with_inverses() if inverses else graph, [motif, motif.reversed([0])]
    for edges in lift(graph, motifs, distinct=distinct, weighted=True).hyperedges:
        tuples = sorted(evaluations(edges.motif, graph, distinct))
        assert list(map(tuple, edges.tuples().tolist())) == tuples
        for row, support, confidences in list(zip(tuples, *edges.weights, strict=True))[::7]:
            assert (support, *confidences) == weights(edges.motif, graph, row)


@pytest.mark.parametrize("motifs", ["triangle", "a(x,y), b(y,z), a(z,x), c(z,w)"])
def test_facts_on_no_triangle_are_sifted_out(motifs, monkeypatch):
    monkeypatch.setattr(tables, "_FACTS_WORTH_SIFTING", 0)
    graph = random_graph(60, 30, 170)
    assert 0.1 < on_triangles(graph.facts, 60).mean() < 0.9
    assert_lift_is_right(graph, motifs)


def test_counts_survive_a_growing_table():
    graph = random_graph(6, 30, 400)
    by_head = np.zeros((6, 30))
    np.add.at(by_head, tuple(graph.facts[:, :2].T), 1)
    (edges,) = lift(graph, "h2h", weighted=True).hyperedges
    assert np.array_equal(edges.weights.support, (by_head.T @ by_head)[tuple(edges.tuples().T)])


@pytest.mark.parametrize("relations", [1, 31, 32, 64, 75])
@pytest.mark.parametrize("distinct", [False, True])
def test_reversed_motifs_share_a_table_where_there_are_inverses(relations, distinct):
    assert_lift_is_right(random_graph(40, relations, 50).with_inverses(), "path3+rmpi", distinct)


@pytest.mark.parametrize("distinct", [False, True])
@pytest.mark.parametrize(
    "motifs",
    ["path3+rmpi+triangle", "a(x,y), b(y,z), a(z,w), b(w,x)", "a(x,x), b(x,y), c(y,z), b(z,x)"],
)
@pytest.mark.parametrize("relations", [3, 150])
def test_many_relations_and_growing_tables(relations, motifs, distinct):
    assert_lift_is_right(random_graph(25, relations, 90), motifs, distinct)


def test_keys_wider_than_one_word():
    facts = [(f"x{i}", f"r{997 * i}", f"x{i + 1}") for i in range(9)]
    graph = Graph.from_triples(facts, relations=[f"r{i}" for i in range(8000)])
    assert_lift_is_right(graph, Motif.from_triples(facts[:8]))


def test_homomorphisms_are_not_listed():
    hub = Graph.from_triples((f"leaf{i}", f"r{i % 3}", "hub") for i in range(30_000))
    assert len(lift(hub, "6-star")) == 3**6  # of 30,000^6 homomorphisms


@pytest.mark.parametrize("motif", ["5-star", "big: a(x,y), b(x,y), c(x,y), d(x,y)"])
def test_a_lift_past_the_limit_names_its_motif(monkeypatch, motif):
    monkeypatch.setattr(tables, "MAX_TABLE_BYTES", 2**20)
    with pytest.raises(LimitError, match=r"lift of (5-star|big) is too large"):
        lift(random_graph(3, 40, 400), f"h2h+{motif}")


def test_a_cycle_with_too_many_matches_is_refused_from_a_sample(monkeypatch):
    monkeypatch.setattr(tables, "MAX_STEPS", 2**22)
    monkeypatch.setattr(tables, "_run", None)
    with pytest.raises(LimitError, match=r"triangle is too large: it takes more than 4,194,304"):
        lift(random_graph(30, 40, 20_000), "triangle", weighted=True)


def test_a_refusal_estimates_the_size():
    hub = Graph.from_triples((f"leaf{i}", f"r{i}", "hub") for i in range(1000))
    with pytest.raises(LimitError, match="4-star is too large") as refusal:
        lift(hub, "star4")
    estimate = float(re.search(r"about ([\d.]+) GiB", str(refusal.value))[1])
    assert 0.5 < estimate / (1000**3 * 352 / 2**30) < 2  # a row has 352 bytes


@pytest.mark.parametrize("weighted", [False, True])
def test_a_lift_of_nothing(weighted):
    assert len(lift(Graph([], [], []).with_inverses(), "path3+triangle", weighted=weighted)) == 0


def test_fb15k237_has_the_hyperedges_of_table_4(datasets):
    hypergraph = lift(read_graph(datasets / "FB15k237/train.txt").with_inverses(), "path3")
    assert list(map(len, hypergraph.hyperedges)) == [27_060] * 3 + [1_051_728] * 4
    assert len(hypergraph) == 4_288_092
