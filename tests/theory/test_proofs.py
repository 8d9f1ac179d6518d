"""Saved proofs of every kind pass `verify`, and fail it once they are changed."""

import json

import pytest

from motif_theory import compare, refines, verify
from motif_theory.cli import app
from motif_theory.refinement import ring

FORWARD = "first_refines_second"


@pytest.fixture
def passes(tmp_path):
    def passes(saved):
        (tmp_path / "saved.json").write_text(json.dumps(saved))
        return all(check.passed for check in verify(tmp_path / "saved.json"))

    return passes


def saved_comparison(*arguments):
    return json.loads(json.dumps(compare(*arguments).to_dict()))


def without(key):
    return lambda saved: saved["first"].update({key: False})


def without_a_cover(saved):
    saved[FORWARD]["findings"][-1]["covers"].pop()


@pytest.mark.parametrize(
    ("sets", "forge"),
    [
        (("h2h+h2t", "t2t", True), without_a_cover),
        (
            ("h2h+h2t", "t2t", True),
            lambda s: [s[k].update(inverses=False) for k in ("first", "second")],
        ),
        (("a(x,y), b(x,z), c(w,x)", "3-star", True), without_a_cover),
        (("weighted:3-star", "2-star"), without("weighted")),
        (("weighted:3-star", "2-star"), lambda s: s["second"].update(weighted=True)),
        (("weighted:loop+h2h", "tail-to-head:h2t", True), without("weighted")),
        (("star3", "distinct:3-star"), without_a_cover),
        (("path2", "ultra"), lambda s: s["first"].update(directed=True)),
        (("ultra", "path2"), lambda s: s["second"].update(flow="tail-to-head")),
        (("ultra", "path2"), lambda s: s["second"]["motifs"].append(s["first"]["motifs"][3])),
        (("path3", "weighted:h2h"), lambda s: s["first"].update(weighted=True)),
        (("ingram", "ultra", True), lambda s: s[FORWARD]["witness"].update(facts=[])),
    ],
)
def test_a_proof_passes_until_it_is_changed(passes, sets, forge):
    saved = saved_comparison(*sets)
    assert passes(saved)
    forge(saved)
    assert not passes(saved)


@pytest.mark.parametrize(
    "sets",
    [
        ("3-star", "2-star"),
        ("3-star", "2-star", True),
        ("3-star", "distinct:3-star"),
        ("loop", "a(x,y), a(y,x)"),
        ("h2t", "a(x,y), a(y,z)", True),
    ],
)
def test_an_integer_certificate_is_checked_exactly(passes, monkeypatch, sets):
    monkeypatch.setattr(ring, "MAX_WITNESS_FACTS", 0)
    saved = saved_comparison(*sets)
    assert saved[FORWARD]["witness"] is None
    assert passes(saved)
    z = saved[FORWARD]["findings"][0]["certificate"]["z"]
    if len(z) > 1:  # any multiple is a certificate too, far past what floats can hold
        z[:] = [10**30 * copies for copies in z]
        assert passes(saved)
    z[0] += 1
    assert not passes(saved)


def test_a_theorem_answers_where_the_witness_is_too_large_to_colour(passes):
    saved = saved_comparison("star7", "star8")
    assert (saved["relation"], saved["relation_with_inverses"]) == ("second-stronger",) * 2
    finding = saved[FORWARD]["findings"][-1]
    assert (finding["case"], finding["witness"], finding["by_theorem"]) == (4, None, True)
    assert passes(saved)
    # The same claim for a motif that the set has.
    saved[FORWARD]["findings"][0]["by_theorem"] = True
    assert not passes(saved)


@pytest.mark.parametrize(
    ("first", "second", "case"),
    [("10-star", "9-star", 5), ("star9", "weighted:10-star", 12), ("9-outstar", "10-star", 4)],
)
def test_the_largest_motifs_get_a_verdict(first, second, case):
    verdict = refines(first, second)
    assert (verdict.holds, verdict.refutation.case) == (False, case)


def test_a_saved_witness_on_entities_with_no_fact(run, tmp_path):
    assert run(app, "compare", "h2h", "h2t", "--inverses", "--witness", tmp_path)[0] == 0
    assert run(app, "verify", tmp_path)[0] == 0
    files = [tmp_path / "second-misses" / name for name in ("graph.tsv", "links.tsv")]
    status, out, _ = run(app, "check", "h2t", "h2h", *files, "--inverses")
    assert (status, out.splitlines()[0]) == (0, "A witness: h2t does not refine h2h.")
    assert "With no fact in the graph: u, v." in out


def test_a_users_witness(run, tmp_path):
    graph, links = tmp_path / "graph.csv", tmp_path / "links.csv"
    graph.write_text("relation,head,tail\na,x,y\nb,y,z\n")
    links.write_text("relation,head,tail\na,y,x\na,y,z\n")
    status, out, _ = run(app, "check", "ingram", "ultra", graph, links, "--inverses", "--json")
    assert (status, json.loads(out)["links"]) == (0, [["y", "a", "x"], ["y", "a", "z"]])
    status, out, _ = run(app, "check", "ultra", "path3", graph, links, "--inverses")
    assert (status, out.splitlines()[0]) == (1, "Not a witness.")
    assert "ultra gives a(y,x) and a(y,z) two colours" in out
    assert run(app, "check", "ingram", "ultra", graph, "--inverses")[0] == 0
    assert run(app, "check", "ultra", "ingram", graph, "--inverses")[0] == 1
    links.write_text("relation,head,tail\na,y,x\n")
    assert "two links" in run(app, "check", "ingram", "ultra", graph, links)[2]
    graph.write_text("head,relation,tail\n" + "".join(f"x{i},a,y{i}\n" for i in range(400)))
    assert "Give the two" in run(app, "check", "ingram", "ultra", graph)[2]
