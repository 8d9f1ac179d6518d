"""Comparisons under the weighted and the distinct lift, and for ULTRA's directed encoder."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brute_force import assert_witness, colours
from motif_theory import (
    Architecture,
    check_witness,
    colour_links,
    compare,
    minimize,
    motif_classes,
    read_graph,
    refines,
    strategies,
)
from oracles import all_links

EXAMPLES = Path(__file__).parents[2] / "examples"


@st.composite
def architectures(draw):
    kind = draw(st.sampled_from(["plain", "weighted", "directed"]))
    motifs = [m for m in draw(strategies.motif_sets()) if kind != "directed" or m.arity == 2]
    return Architecture(
        motifs,
        weighted=kind == "weighted",
        directed=kind == "directed",
        distinct=draw(st.booleans()),
        inverses=draw(st.booleans()),
        degrees=draw(st.booleans()),
        flow=draw(st.sampled_from(["head-to-tail", "tail-to-head"])),
        head_queries=draw(st.sampled_from(["inverse", "original"])),
    )


@settings(max_examples=60)
@given(strategies.symmetric_graphs(max_copies=2), architectures())
def test_the_colouring_is_its_definition(graph, model):
    links = all_links(graph.with_inverses() if model.inverses else graph)
    assert colour_links(graph, model, links) == colours(graph, model, links)


@pytest.mark.parametrize("inverses", [False, True])
@pytest.mark.parametrize(
    ("first", "second", "relation"),
    [
        ("weighted:path2", "path3", "incomparable"),
        ("weighted:path2", "ultra", "first-stronger"),
        ("weighted:ultra", "weighted:path2", "equivalent"),
        ("weighted:path2", "weighted:path2+para", "second-stronger"),
        ("weighted:3-star", "star3", "first-stronger"),
        ("weighted:3-star", "weighted:2-star", "incomparable"),
        ("weighted:h2h", "weighted:a(x,y)", "first-stronger"),
        ("weighted:h2h", "weighted:a(x,y), a(x,w), b(x,z)", "incomparable"),
        ("weighted:none", "none", "equivalent"),
        ("distinct:star2", "distinct:star3", "second-stronger"),
        ("distinct:3-star", "distinct:2-star", "incomparable"),
        ("distinct:h2t", "h2t", "incomparable"),
        ("weighted:h2t", "distinct:h2t", "first-stronger"),
        ("directed:ultra", "path2", "equivalent"),
        ("directed:h2t", "h2t", "second-stronger"),
        ("directed:h2t", "directed:t2h", "incomparable"),
        ("tail-to-head:ultra", "ultra", "incomparable"),
    ],
)
def test_comparisons(first, second, relation, inverses):
    comparison = compare(first, second, inverses)
    assert comparison.relation == relation
    for verdict in comparison.first_refines_second, comparison.second_refines_first:
        if verdict.holds is False:
            assert_witness(verdict.witness, verdict.first, verdict.second)


@pytest.mark.parametrize(
    ("first", "second", "holds", "case"),
    [
        ("weighted:3-star", "2-star", True, 7),
        ("star3", "distinct:star3", True, 10),
        ("distinct:h2h+a(x,y)", "h2h", True, 10),
        ("weighted:hft", "weighted:a(x,y)", True, 11),
        ("3-star", "distinct:3-star", False, 5),
        ("path3", "weighted:tfh", False, 12),
        ("weighted:a(x,y), b(y,z), c(x,x)", "weighted:a(x,x)", False, 13),  # by equal ratios
        ("weighted:a(x,y), b(x,y), c(x,z)", "weighted:h2h", False, 13),  # by rings
        ("distinct:3-star+a(x,y)", "3-star", False, 14),
        ("h2t", "distinct:h2t", False, 14),
    ],
)
def test_each_case(first, second, holds, case):
    verdict = refines(first, second)
    assert (verdict.holds, verdict.findings[-1].case) == (holds, case)
    if not holds:
        assert_witness(verdict.witness, verdict.first, verdict.second)


def test_motifs_of_up_to_four_facts_against_weighted_path2():
    for motif in motif_classes(4)[::30]:
        verdict = refines("weighted:path2", motif)
        assert verdict.holds is not None
        if verdict.witness and len(verdict.witness.graph) < 30:
            assert_witness(verdict.witness, verdict.first, verdict.second)


@pytest.mark.parametrize("k", range(2, 7))
def test_the_separations_of_table_1(k):
    stronger = f"distinct:star{k + 1}"
    assert refines(stronger, f"distinct:star{k}").holds
    for weaker in f"distinct:star{k}", "distinct:directed:ultra":
        verdict = refines(weaker, stronger)
        assert verdict.holds is False
        assert verdict.witness.proves(weaker, stronger)


@pytest.mark.parametrize("inverses", [False, True])
@pytest.mark.parametrize(
    ("name", "weaker", "stronger", "links"),
    [
        ("counting", "rmpi+path3", "weighted:ultra", [("u", "r1", "v"), ("u", "r3", "v")]),
        ("parallel", "weighted:ultra", "ultra+para", [("u", "r1", "v"), ("u", "r3", "v")]),
        ("figure7", "directed:ultra", "path3", [("u", "r3", "v1"), ("u", "r3", "v2")]),
    ],
)
def test_the_examples_of_appendix_b_and_figure_7(name, weaker, stronger, links, inverses):
    graph = read_graph(EXAMPLES / f"{name}.tsv")
    result = check_witness(weaker, stronger, graph, links, inverses)
    verdict = refines(weaker, stronger, inverses)
    assert (bool(result), verdict.holds) == (True, False)
    assert_witness(result.witness, verdict.first, verdict.second)
    assert not check_witness(stronger, weaker, graph, links, inverses)


def test_ultras_encoder_needs_t2h():
    assert [motif.name for motif in minimize("ultra").needed_if_directed] == ["t2h"]
    assert not minimize("directed:ultra").dropped
    assert not minimize("ingram + a(x,y), b(x,z), a(x,w)").needed_if_directed
    verdict = refines("directed:path2", "directed:ultra")
    assert verdict.refutation.motif.name == "t2h"
    assert_witness(verdict.witness, verdict.first, verdict.second)
