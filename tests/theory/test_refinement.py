import json
from collections import Counter
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from motif_theory import Graph, compare, motif_classes, motif_set, refines, strategies
from motif_theory.refinement import balance, constructions, ring
from motif_theory.refinement.report import describe
from oracles import evaluations, link_colours, maps_facts_into


def assert_proved(motifs, finding, inverses=False):
    """Check a finding's proof against the definitions alone."""
    target = finding.motif
    if cover := finding.cover:
        assert cover.by in motifs
        turned = cover.by.reversed([cover.by.relations.index(name) for name in cover.reversed])
        assert maps_facts_into(cover.there, turned, target)
        assert maps_facts_into(cover.back, target, turned)
        if cover.relation:
            assert list(cover.back.relations.values()) == [cover.relation]
            assert cover.relation not in cover.reversed
        else:
            assert {b: a for a, b in cover.back.relations.items()} == cover.there.relations
            assert cover.by.arity == target.arity
    elif finding.witness:
        stored = json.loads(json.dumps(finding.witness.to_dict()))
        graph = Graph.from_triples(stored["facts"], relations=stored["relations"])
        graph = graph.with_names_of(stored["links"])
        graph = graph.with_inverses() if inverses else graph
        assert link_colours(graph, motifs, stored["links"]) == [0, 0]
        assert link_colours(graph, [target], stored["links"]) == [0, 1]


def test_all_pairs_of_motifs_with_up_to_three_facts():
    cases, ruled_out = Counter(), Counter()
    for i, (first, second) in enumerate(product(motif_classes(3), repeat=2)):
        verdict = refines(first, second)
        (finding,) = verdict.findings
        cases[verdict.holds, finding.case] += 1
        ruled_out[verdict.holds] += bool(verdict.ruled_out_by_theorem)
        assert verdict.holds or len(verdict.witness.graph) <= 559
        if finding.case in (1, 2, 3, 6) or i % 23 == 0:
            assert_proved([first], finding)
    assert {case: count for (holds, case), count in cases.items() if holds} == {1: 87, 2: 55}
    assert sum(count for (holds, _), count in cases.items() if holds is False) == 7427
    assert (cases.total(), cases[False, 6]) == (7569, 25)
    assert ruled_out == {False: 6609, True: 0}


@pytest.mark.parametrize(
    ("first", "second", "inverses", "relation"),
    [
        ("path3", "ultra", False, "first-stronger"),
        ("ultra", "path2", False, "equivalent"),
        ("star3", "star4", False, "second-stronger"),
        ("3-star", "2-star", False, "incomparable"),
        ("h2h", "para", False, "incomparable"),
        ("none", "none", False, "equivalent"),
        ("none", "a(x,y)", False, "second-stronger"),
        ("h2h", "a(x,y)", False, "first-stronger"),
        ("h2t", "a(x,y)", False, "incomparable"),
        ("loop", "a(x,y), a(y,x)", False, "incomparable"),
        ("h2t", "a(x,y)", True, "first-stronger"),
        ("ultra", "path3", True, "second-stronger"),
        ("t2t", "h2h", True, "incomparable"),
        ("3-star", "2-star", True, "incomparable"),
        ("h2t", "h2h", True, "incomparable"),
    ],
)
def test_comparisons(first, second, inverses, relation):
    comparison = compare(first, second, inverses)
    assert comparison.relation == relation
    for verdict in comparison.first_refines_second, comparison.second_refines_first:
        for finding in verdict.findings:
            assert_proved(verdict.motifs, finding, inverses)
            assert finding.holds is None or finding.cover or finding.witness


@given(strategies.motif_sets(max_facts=4, min_motifs=1), st.data(), st.booleans())
def test_a_set_against_a_quotient_of_one_of_its_motifs(motifs, data, inverses):
    motif = data.draw(st.sampled_from(motifs))
    blocks = [data.draw(st.integers(0, 2)) for _ in motif.relations]
    (finding,) = refines(motifs, motif.quotient(blocks), inverses).findings
    assert finding.holds is not None or inverses or finding.motif.arity == 1
    if not finding.witness or len(finding.witness.graph) < 60:
        assert_proved(motifs, finding, inverses)


@pytest.mark.parametrize("solver_fails", [False, True])
def test_the_certificate_stands_in_for_a_witness_that_is_too_large(monkeypatch, solver_fails):
    monkeypatch.setattr(ring, "MAX_WITNESS_FACTS", 5)
    if solver_fails:
        monkeypatch.setattr(balance, "smallest_solution", lambda *args, **kwargs: None)
    comparison = compare("3-star+para", "2-star")
    stored = json.loads(json.dumps(comparison.to_dict()))["first_refines_second"]
    assert (stored["holds"], stored["witness"]) == (False, None)

    def surplus(name):
        pairs = zip(stored["certificate"]["z"], stored["certificate"]["gadgets"], strict=True)
        return sum(
            z
            * sum(len(set(row)) > 1 for row in evaluations(*motif_set(name), motif_set(g)[0].graph))
            for z, g in pairs
        )

    assert surplus("3-star") == surplus("para") == 0 != surplus("2-star")
    assert "integer certificate" in describe(comparison, "one", "other")


def test_a_wrong_witness_is_never_returned(monkeypatch):
    for_another_motif = refines("h2h", "para").witness
    monkeypatch.setattr(constructions, "free_witness", lambda *_: for_another_motif)
    with pytest.raises(AssertionError, match="rejects the witness"):
        refines("h2h", "loop")
