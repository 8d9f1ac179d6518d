from itertools import permutations

from hypothesis import given
from hypothesis import strategies as st

from motif_theory import (
    Graph,
    Motif,
    canonical_form,
    core,
    find_core_onto,
    find_equivalence,
    find_homomorphism,
    motif_classes,
    motif_set,
    strategies,
)
from oracles import evaluations, maps_facts_into


def named(name):
    return motif_set(name)[0]


@given(strategies.motifs(), strategies.graphs(max_entities=4), st.booleans())
def test_a_homomorphism_is_found_exactly_when_there_is_one(motif, graph, preserving):
    tuples = evaluations(motif, graph)
    if preserving:
        tuples &= set(permutations(range(len(graph.relations))))
    found = find_homomorphism(motif, graph, relation_preserving=preserving)
    assert (found is not None) == bool(tuples)
    if found:
        assert maps_facts_into(found, motif, graph)
        assert tuple(graph.relation_id(found.relations[r]) for r in motif.relations) in tuples


def test_what_has_no_fact_is_mapped_too():
    source = Graph.from_triples([("x", "a", "y")], entities=["z"], relations=["b"])
    target = Graph.from_triples([("u", "c", "u")], relations=["c", "d"])
    found = find_homomorphism(source, target, relation_preserving=True)
    assert found.to_dict() == {
        "entities": dict.fromkeys("xyz", "u"),
        "relations": {"a": "c", "b": "d"},
    }


def test_the_core_of_a_graph_keeps_its_relations():
    square = Graph.from_triples([(h, "r", t) for h in "ab" for t in "cd"], relations="qr")
    assert (len(core(square)), core(square).relations) == (1, ("q", "r"))


def test_core_onto_may_merge_entities_and_relations():
    assert find_core_onto(named("h2h"), named("para"))
    assert find_core_onto(named("3-star"), named("2-star"))
    assert not find_core_onto(named("2-star"), named("3-star"))
    assert not find_core_onto(named("h2t"), named("para"))


def test_equivalence_ignores_the_order_of_relations_and_redundant_facts():
    assert find_equivalence(named("h2t"), named("t2h"))
    assert find_equivalence(named("h2h"), Motif.parse("a(x,y), a(w,y), b(x,z)"))
    assert not find_equivalence(named("h2h"), named("para"))


@given(strategies.motifs(max_facts=6), st.data())
def test_isomorphic_motifs_have_one_canonical_form(motif, data):
    shuffled = Motif.from_triples(data.draw(st.permutations(motif.triples())))
    assert canonical_form(shuffled) == canonical_form(motif)
    assert find_equivalence(canonical_form(motif), motif)


def test_the_numbers_of_classes():
    assert [len(motif_classes(size)) for size in (1, 2, 3, 4)] == [2, 12, 87, 1113]
