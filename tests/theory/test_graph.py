import numpy as np
import pytest

from motif_theory import Graph, InputError
from motif_theory.rows import row_keys


def test_names_keep_their_order_and_need_no_fact():
    graph = Graph.from_triples([("b", "r", "a")] * 2, entities=["z"], relations=["q"])
    assert (graph.entities, graph.relations) == (("z", "b", "a"), ("q", "r"))
    assert graph.facts.tolist() == [[1, 1, 2]]


def test_an_inverse_never_takes_the_name_of_a_relation():
    graph = Graph.from_triples([("x", "r", "y"), ("y", "r⁻", "z")]).with_inverses()
    assert len(set(graph.relations)) == 4
    assert graph.facts.tolist() == [[0, 0, 1], [1, 1, 2], [1, 2, 0], [2, 3, 1]]


def test_without_keeps_the_vocabulary():
    graph = Graph.from_triples([("x", "r", "y"), ("y", "s", "z")])
    rest = graph.without(graph.ids([("y", "s", "z"), ("x", "s", "x")]))
    assert (rest.triples(), rest.entities) == ([("x", "r", "y")], graph.entities)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Graph("xy", "r", [[0, 1, 1]]), "outside"),
        (lambda: Graph("xy", "r", [[0, 0, -1]]), "outside"),
        (lambda: Graph("xy", "r", [[0.5, 0, 1]]), "integers"),
        (lambda: Graph("xx", "r", []), "name of its own"),
        (lambda: Graph.from_triples([("x", "r")]), "Fact 1"),
        (lambda: Graph.from_triples(["xry"]), "Fact 1"),
        (lambda: Graph.from_triples([("x", "r", 7)]), "must be text"),
        (lambda: Graph(["Zürich"], [], []).entity_id("zurich"), "Did you mean 'Zürich'"),
    ],
)
def test_bad_graphs_are_refused(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_row_keys_stay_exact_past_64_bits():
    rows = np.random.default_rng(0).choice([0, 1, 2**40], (500, 6))
    assert rows[np.argsort(row_keys(rows.T))].tolist() == sorted(rows.tolist())
