"""The kernels that count the pretrained model's motifs, and their caps."""

from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from motif_theory import Graph, lift, strategies
from motif_theory.lifting import counting
from oracles import random_graph

MOTIFS = "ultra+para+loop+triangle+a(x,y),b(y,z),c(z,x)"


def weights(graph, motifs=MOTIFS, **options):
    both = graph.with_inverses()
    return [
        {
            tuple(both.relations[r] for r in row): (support, *confidences)
            for row, support, confidences in zip(edges.tuples(), *edges.weights, strict=True)
        }
        for edges in lift(both, motifs, weighted=True, **options).hyperedges
    ]


@given(strategies.graphs(max_facts=20), st.booleans())
def test_within_the_caps_the_weights_are_those_of_the_general_join(graph, distinct):
    assert weights(graph, distinct=distinct, capped=True) == weights(graph, distinct=distinct)


@pytest.mark.parametrize("sizes", [(30, 3, 400), (80, 900, 700), (0, 0, 0)])
def test_also_with_hashed_tables(sizes):
    graph = random_graph(*sizes) if sizes[0] else Graph([], [], [])
    assert weights(graph, capped=True) == weights(graph)


@given(strategies.graphs(max_facts=25), st.integers(0, 30), st.integers(0, 30), st.data())
def test_caps_depend_on_neither_names_nor_order(graph, pairs, triangles, data):
    renamed, new = data.draw(strategies.renamings(graph))
    new |= {f"{old}⁻": f"{name}⁻" for old, name in new.items()}
    most = 2 * len(graph.relations) + pairs
    with patch.multiple(counting, most_pairs=lambda _: most, MOST_TRIANGLE_TUPLES=triangles):
        before, after = (weights(g, "h2h+para+triangle", capped=True) for g in (graph, renamed))
    assert [{tuple(map(new.get, row)): w for row, w in part.items()} for part in before] == after
    assert len(before[0]) <= most
    assert len(before[2]) <= triangles
    assert all(0 < sure < 1 for part in before for _, *rest in part.values() for sure in rest)


def test_a_hub_keeps_its_common_relations_together():
    rare = [("hub", f"rare{i}", f"leaf{i}") for i in range(2000)]
    common = [(x, r, f"{r} of {x}") for x in ("hub", "a", "b") for r in ("name", "place")]
    (pairs,) = weights(Graph.from_triples(rare + common), "h2h", capped=True)
    assert pairs["name", "place"] == (3, 3 / 8, 3 / 8)
    assert pairs["rare7", "rare7"][0] == 1
    assert ("rare7", "name") not in pairs


def test_too_many_steps_split_a_dense_graph(monkeypatch):
    monkeypatch.setattr(counting, "MOST_STEPS", 0)
    graph = random_graph(60, 9, 30_000)
    capped, exact = (weights(graph, "triangle", capped=cap)[0] for cap in (True, False))
    assert 0 < len(capped) < len(exact)
    assert np.all([support <= exact[row][0] for row, (support, *_) in capped.items()])
