import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import motif_theory as theory
from motif_theory import Graph, LimitError, Motif, Witness, strategies
from motif_theory.cli import app
from motif_theory.lifting import tables
from motif_theory.motifs import homomorphism
from motif_theory.output.tables import Number, Table
from oracles import all_links, link_colours, maps_facts_into, random_graph

# a and b share their pairs, and c and d only their heads and tails.
PARALLEL = "".join(f"{h}\t{r}\t{t}\n" for h, r, t in ["xay", "xby", "ucv", "udw", "tcw", "tdv"])


@pytest.fixture
def ask(run, tmp_path, monkeypatch):
    """Runs a command as text and as JSON, and returns both."""
    monkeypatch.chdir(tmp_path)
    Path("graph.tsv").write_text(PARALLEL)

    def ask(*arguments):
        (status, text, errors), (_, data, _) = run(app, *arguments), run(app, *arguments, "--json")
        assert status == 0, errors
        return text, json.loads(data)

    return ask


def texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def test_list_core_and_hom(ask):
    text, listed = ask("list")
    assert {"name": "para", "facts": "a(x,y), b(x,y)"} in listed["motifs"]
    assert listed["sets"]["ingram"] == ["h2h", "t2t"]
    assert "pathN" in text
    assert len(ask("list", "path4")[1]["motifs"]) == 17
    assert len(ask("list", "--classes", 2)[1]["motifs"]) == 12
    assert ask("core", "a(x,y), a(x,z), b(z,w)")[0] == "a(x,z), b(z,w)\n"
    found = theory.Homomorphism(**ask("hom", "h2h", "para", "--core-onto")[1]["homomorphism"])
    assert maps_facts_into(found, *theory.motif_set("h2h+para"))
    assert ask("hom", "para", "h2h")[1]["exists"]
    assert not ask("hom", "para", "h2h", "--relation-preserving")[1]["exists"]


def test_lift(ask):
    text, (edges,) = ask("lift", "graph.tsv", "para", "--distinct", "--weighted", "--show", 1)
    assert (edges["hyperedges"], edges["tuples"]) == (2, [["a", "b"]])
    assert (edges["support"], edges["confidences"]) == ([1], [[1 / 6, 1 / 6]])
    assert "a | b   support 1" in text


def test_separate(ask):
    Path("graph.tsv").write_text(PARALLEL + "p\ta\tq\nr\tc\ts\n")
    links = "--first", "p", "new", "q", "--second", "r", "new", "s"
    text, result = ask("separate", "graph.tsv", "para", *links)
    assert result == {"separated": True, "relation_rounds": 1, "entity_rounds": 1}
    assert "'new' has no fact" in text
    assert "Never told apart" in ask("separate", "graph.tsv", "ultra", *links)[0]


@settings(max_examples=30)
@given(strategies.graphs(), strategies.motif_sets(), st.data())
def test_the_rounds_of_a_separation_are_the_fewest(graph, motifs, data):
    links = [data.draw(st.sampled_from(all_links(graph))) for _ in range(2)]
    separated, first, second = theory.separate(graph, motifs, *links)
    assert link_colours(graph, motifs, links, False, first, second) == [0, separated]
    assert not first or link_colours(graph, motifs, links, False, first - 1) == [0, 0]
    assert not second or link_colours(graph, motifs, links, False, first, second - 1) == [0, 0]


def test_advise(ask, monkeypatch):
    text, advice = ask("advise", "graph.tsv", "loop", "para", "--no-inverses")
    assert (advice["classes"], advice["best"]) == (1, "para")
    assert [(c["gain"], c["hyperedges"]) for c in advice["candidates"]] == [(0, 0), (1, 6)]
    assert "para tells most apart" in text
    assert "None of these tells" in ask("advise", "graph.tsv", "3-star", "--base", "rmpi")[0]
    monkeypatch.setattr(tables, "MAX_TABLE_BYTES", 2**20)
    refused, tried = theory.advise(random_graph(3, 20, 200), ["6-star", "para"]).candidates
    assert "6-star is too large" in refused.refusal
    assert tried.hyperedges


def families(count):
    """Three generations each, so that a path of two facts implies a third."""
    for i in range(count):
        yield from [(f"a{i}", "parent", f"b{i}"), (f"b{i}", "parent", f"c{i}")]
        yield f"a{i}", "grandparent", f"c{i}"


def test_advise_measures_what_rules_recover(ask):
    Path("families.tsv").write_text("".join("\t".join(fact) + "\n" for fact in families(200)))
    text, advice = ask("advise", "families.tsv", "para", "triangle", "path3")
    para, triangle, path3 = (c["recovered"] for c in advice["candidates"])
    assert (para, triangle, path3) == (0, 1, None)
    assert "The rules of triangle recover 100%" in text
    graph = Graph.from_triples(families(200))
    for own, options in (
        (graph, {"inverses": False}),
        (graph, {"base": "triangle"}),
        (Graph.from_triples(families(5)), {}),
    ):
        assert theory.advise(own, ["triangle"], **options).candidates[0].recovered is None


def test_mirror_images_are_not_recovered_from_each_other():
    facts = random_graph(2000, 1, 2000).triples()
    graph = Graph.from_triples([*facts, *((t, "inverse", h) for h, _, t in facts)])
    assert theory.advise(graph, ["para"]).candidates[0].recovered < 0.02


def test_advise_sees_a_gain_that_only_a_query_shows():
    graph = Graph.from_triples(map(tuple, ["xay", "xby", "ucv", "udv"]))
    (para,) = theory.advise(graph, ["para"], base="none", inverses=False).candidates
    assert (para.gain, para.most_for_a_query) == (0, 1)


@settings(max_examples=30)
@given(strategies.motif_sets(max_motifs=5, max_facts=2), st.booleans())
def test_minimize_keeps_the_power_and_nothing_else(motifs, inverses):
    kept = theory.minimize(motifs, inverses).kept
    assert theory.refines(kept, motifs, inverses).holds
    for motif in kept:
        assert not theory.refines([m for m in kept if m != motif], motif, inverses).holds


def test_minimize_and_order(ask):
    assert ask("minimize", "ultra")[0].startswith("h2h + t2t + h2t\nDropped t2h")
    text, result = ask(
        "order", "rmpi", "path3", "ultra", "none", "path2", "--out", "order.svg", "--overwrite"
    )
    assert result["classes"] == [["none"], ["ultra", "path2"], ["rmpi"], ["path3"]]
    assert result["edges"] == [[0, 1], [1, 2], [1, 3]]
    assert "path3  >  ultra = path2" in text
    assert "ultra = path2" in texts(Path("order.svg").read_text())
    assert "so keep t2h for it" in ask("minimize", "ultra")[0]
    result = ask("order", "h2t", "h2h", "ultra", "h2h+h2t", "--inverses")[1]
    assert (result["classes"][-1], result["unknown"]) == (["ultra", "h2h+h2t"], [])


@pytest.mark.parametrize(
    "sets", [("h2h", "para"), ("ultra+a(x,y)", "path2"), ("h2t", "a(x,y)", "--inverses")]
)
def test_a_saved_certificate_is_verified(ask, run, sets):
    assert run(app, "compare", *sets, "--witness", "proof")[0] == 0
    assert ask("verify", "proof")[1]["verified"]
    assert run(app, "compare", *sets, "--witness", "proof")[0] == 2


@pytest.mark.parametrize(
    "forge",
    [
        lambda saved: saved["first_refines_second"]["witness"]["facts"].pop(),
        lambda saved: saved["first_refines_second"].update(holds=True),
        lambda saved: saved["first_refines_second"].update(witness=None),
        lambda saved: saved["second_refines_first"]["findings"][0].update(motif="a(x,y), b(y,z)"),
        lambda saved: saved.update(relation="equivalent"),
    ],
)
def test_a_forged_certificate_is_not(ask, run, forge):
    saved = ask("compare", "h2h", "h2h+para")[1]
    saved["first_refines_second"]["witness"]["facts"].sort(key=lambda fact: fact[0] == "x1")
    forge(saved)
    Path("forged.json").write_text(json.dumps(saved))
    status, out, errors = run(app, "verify", "forged.json")
    assert (status, errors) == (1, "")
    assert "WRONG" in out or "not checked" in out


def test_the_files_of_a_witness(ask, run):
    run(app, "compare", "h2h", "h2h+para", "--witness", "proof")
    folder = Path("proof/first-misses")
    assert (folder / "witness.png").read_bytes().startswith(b"\x89PNG")
    assert texts((folder / "witness.svg").read_text()).count("q?") == 2
    with (folder / "graph.tsv").open("a") as file:
        file.write("x\ta1\ty\n")
    assert run(app, "verify", "proof")[0] == 1


def test_draw(ask, run):
    assert run(app, "draw", "para+a(x,x)", "--out", "m.svg")[0] == 0
    assert {"para", "a", "b", "x", "y"} == set(texts(Path("m.svg").read_text()))
    assert run(app, "draw", "para", "--missed-by", "h2h", "--out", "w.png")[0] == 0
    assert "--overwrite" in run(app, "draw", "loop", "--out", "m.svg")[2]
    assert "para" in texts(Path("m.svg").read_text())
    assert "no witness" in run(app, "draw", "h2h", "--missed-by", "ultra", "--out", "n.png")[2]
    assert ".svg or .png" in run(app, "draw", "para", "--out", "graph.tsv")[2]
    assert Path("graph.tsv").read_text() == PARALLEL
    assert "y" in texts(Motif.parse("a(x,y)")._repr_svg_())


def test_names_stay_text():
    names = "<script>&", "$x^2$", "\x1b[31m"
    witness = Witness(Graph.from_triples([names]), (names, names))
    assert {*names[:2], r"\x1b[31m"} <= set(texts(witness._repr_svg_()))
    table = Table(["name", "n"], [["=1+1", Number("-1")], ["a|b_*&%", Number("2")], [names[2], ""]])
    assert [*csv.reader(table.csv().splitlines())][1] == ["'=1+1", "-1"]
    assert r"| a\|b\_\*\&% | 2 |" in table.markdown()
    assert r"a\textbar{}b\_{*}\&\% & 2 \\" in table.latex()
    assert "\x1b" not in table.terminal() + table.csv() + table.markdown() + table.latex()


def test_a_search_past_its_limit_is_refused(monkeypatch):
    monkeypatch.setattr(homomorphism, "MAX_SEARCH_STEPS", 10)
    with pytest.raises(LimitError, match="homomorphism"):
        theory.find_homomorphism(random_graph(9, 1, 30), random_graph(9, 2, 30, seed=1))
