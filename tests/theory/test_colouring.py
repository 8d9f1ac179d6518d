from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motif_theory import Graph, InputError, colour_links, lift, strategies
from motif_theory.colouring import hashes, refining
from oracles import all_links, link_colours

rounds = st.none() | st.integers(0, 3)


@given(
    strategies.graphs(max_entities=4) | strategies.symmetric_graphs(),
    strategies.motif_sets(),
    st.fixed_dictionaries(
        {"distinct": st.booleans(), "relation_rounds": rounds, "entity_rounds": rounds}
    ),
)
def test_the_colouring_equals_the_definition(graph, motifs, options):
    links = all_links(graph)
    assert colour_links(graph, motifs, links, **options) == link_colours(
        graph, motifs, links, **options
    )


@pytest.mark.parametrize("collide", [False, True])
@settings(max_examples=40)
@given(strategies.symmetric_graphs(), strategies.motif_sets(), rounds, rounds)
def test_hashing_changes_no_colour_even_if_all_collide(collide, graph, motifs, first, second):
    links, options = all_links(graph), {"relation_rounds": first, "entity_rounds": second}
    expected = colour_links(graph, motifs, links, **options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(refining, "_MESSAGES_WORTH_HASHING", 0)
        if collide:
            patch.setattr(hashes, "add_hashes", lambda *_: None)
        assert colour_links(graph, motifs, links, **options) == expected


def test_weights_tell_apart_relations_that_differ_in_counts_alone():
    graph = Graph.from_triples([*map(tuple, ["xay", "ubv", "sbt"])], relations="q")
    links = ("x", "q", "y"), ("u", "q", "v")
    assert colour_links(graph, "path3+rmpi", links) == [0, 0]
    assert colour_links(graph, "h2h", links, weighted=True) == [0, 1]


def test_figure_7_needs_paths_of_three():
    # Every two relations meet in every way, and only r1 starts a path r1, r2, r3.
    relations = "r1", "r2", "r3"
    facts = [("u", "r1", "v1"), ("u", "r2", "v2")]
    for a, b in product(relations, repeat=2):
        facts += [(f"{a}{b}x", a, f"{a}{b}y"), (f"{a}{b}y", b, f"{a}{b}z")]
    facts += [(f"from {r}", r, "sink") for r in relations]
    facts += [("spring", r, f"to {r}") for r in relations]
    facts += [("p0", "r1", "p1"), ("p1", "r2", "p2"), ("p2", "r3", "p3")]
    graph, links = Graph.from_triples(facts), [("u", "r3", "v1"), ("u", "r3", "v2")]
    assert [len(edges) for edges in lift(graph, "ultra").hyperedges] == [9] * 4
    assert colour_links(graph, "ultra", links) == [0, 0]
    assert colour_links(graph, "path3", links) == [0, 1]


def test_depth_limits_what_is_separated():
    chain = Graph.from_triples((str(i), "r", str(i + 1)) for i in range(8))
    links = [("0", "r", "4"), ("0", "r", "5")]
    assert colour_links(chain, "none", links, entity_rounds=3) == [0, 0]
    assert colour_links(chain, "none", links, entity_rounds=4) == [0, 1]


def test_the_query_relation_colours_targets_out_of_reach():
    graph = Graph.from_triples([("x", "r", "y")], entities="uv", relations="qr")
    assert colour_links(graph, "h2h", [("u", "q", "v"), ("u", "r", "v")]) == [0, 1]


def test_an_unknown_name_in_a_link():
    with pytest.raises(InputError, match=r"no relation 'know'\. Did you mean 'knows'"):
        colour_links(Graph.from_triples([("x", "knows", "y")]), "ultra", [("x", "know", "y")])
