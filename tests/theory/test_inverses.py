"""Comparisons with inverse facts, where one motif is a reversal of another."""

import pytest

from brute_force import assert_witness
from motif_theory import Witness, as_architecture, compare, minimize, motif_classes, refines
from motif_theory.refinement import search
from motif_theory.refinement.report import describe
from motif_theory.refinement.reversal import reversal_closure

TWO_OUT_ONE_IN = "a(x,y), b(x,z), c(w,x)"


def assert_no_fact_can_go(verdict):
    facts, links = verdict.witness.graph.triples(), verdict.witness.links
    for gone in facts:
        smaller = Witness.of([fact for fact in facts if fact != gone], links)
        assert not smaller.proves(verdict.first, verdict.second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("ingram", "ultra"),
        ("h2t", "ultra"),
        ("h2t", "h2h"),
        ("h2h", "h2t"),
        ("ultra+para", "rmpi"),
        ("ultra+loop", "para"),
        ("ultra+tft", "path3"),
        ("ultra+3-star", "3-outstar"),
        ("3-cycle", "triangle"),
    ],
)
def test_a_search_finds_a_witness_from_which_no_fact_can_go(first, second):
    verdict = refines(first, second, inverses=True)
    assert (verdict.holds, verdict.refutation.case) == (False, None)
    assert_witness(verdict.witness, verdict.first, verdict.second)
    assert_no_fact_can_go(verdict)


def test_a_search_is_seeded():
    assert refines("loop", "para", True).to_dict() == refines("loop", "para", True).to_dict()


@pytest.mark.parametrize(
    ("first", "second", "case"),
    [
        ("h2h+h2t", "t2t", 8),
        ("triangle", "3-cycle", 8),
        ("tft+hft+hfh", "tfh", 8),
        ("directed:h2h+h2t+t2h", "t2t", 8),
        ("weighted:loop+h2h", "h2t", 9),
        (TWO_OUT_ONE_IN, "3-star+3-outstar", 15),
    ],
)
def test_inverse_facts_turn_a_no_into_a_yes(first, second, case):
    assert refines(first, second).holds is False
    verdict = refines(first, second, inverses=True)
    assert (verdict.holds, {finding.case for finding in verdict.findings}) == (True, {case})


def test_every_reversal_of_a_small_motif_with_two_relations_is_decided():
    pairs = [
        (motif, other)
        for motif in motif_classes(3)
        for other in reversal_closure((motif,))
        if other != motif
    ]
    assert len(pairs) == 170
    for motif, other in [pair for pair in pairs if pair[0].arity <= 2][::5]:
        verdict = refines(motif, other, inverses=True)
        assert_witness(verdict.witness, verdict.first, verdict.second)


def test_case_15_is_not_claimed_beside_another_motif(monkeypatch):
    """It bounds the star's own colouring, which says nothing of the two motifs together."""
    monkeypatch.setattr(search, "_STEPS", (("links", 1, 0), ("collisions", 7, 0)))
    comparison = compare(TWO_OUT_ONE_IN, f"{TWO_OUT_ONE_IN} + 3-star", inverses=True)
    assert comparison.relation == "unknown"
    text = " ".join(describe(comparison, "one", "other").split())
    assert "Searched: all links of 12 small graphs, the relations of 7 graphs" in text


@pytest.mark.parametrize(
    ("first", "second", "line"),
    [
        ("ultra", "path3", "This also holds with inverse facts"),
        ("ingram", "ultra", "This also holds with inverse facts"),
        ("h2h+h2t", "ultra", "this changes: h2h+h2t and ultra are equivalent"),
        ("h2t", "a(x,y)", "this changes: h2t is stronger"),
    ],
)
def test_a_verdict_says_whether_it_holds_with_inverses(first, second, line):
    comparison = compare(first, second)
    assert line in describe(comparison, first, second).splitlines()[1]
    with_inverses = compare(first, second, inverses=True)
    assert comparison.to_dict()["relation_with_inverses"] == with_inverses.relation
    assert with_inverses.relation_with_inverses is None


def test_minimize_uses_the_inverses():
    result = minimize("path3", inverses=True)
    assert [motif.name for motif in result.kept] == ["h2h", "h2t", "tfh", "tft", "hfh"]
    assert refines(result.kept, as_architecture("path3"), inverses=True).holds
