"""Wrong facts, reasons, labels and a graph that changes."""

import csv
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import motif_model as mm
from motif_model.cli import app
from motif_theory import Graph, InputError, read_graph, read_triples
from motif_theory.rules import RuleKind
from oracles import random_graph

DRUGS = Path(__file__).parents[2] / "examples/drugs"
FILES = DRUGS / "facts.tsv", "--nodes", DRUGS / "nodes.csv"
GAP = {"head": "Nordilol", "relation": "treats", "tail": "High blood pressure"}


@pytest.fixture(scope="module")
def drugs():
    return read_graph(FILES[0], nodes=FILES[2])


def test_the_audit_finds_the_planted_error_and_its_mend(run):
    first = json.loads(run(app, "audit", *FILES, "--json")[1])[0]
    shown = [first[f"{key}_label"] for key in ("head", "relation", "tail", "likelier")]
    assert shown == ["Ulmterine", "has class", "Gut soothers", "Airway wideners"]


def test_the_audit_finds_a_second_value_and_spares_strangers(drugs):
    strangers = [(f"new{i}", "treats", f"I{i + 1:02}") for i in range(15)]
    strangers += [(f"D{i + 1:02}", "causes", f"rare{i}") for i in range(15)]
    graph = Graph.from_triples([*drugs.triples(), *strangers, ("D01", "has class", "C05")])
    found = mm.audit(graph, top=50)
    assert ("D01", "has class", "C05", "C01") in [(*row[:3], row.likelier) for row in found[:2]]
    assert not {row[:3] for row in found} & set(strangers)
    assert found.checked == found.possible == len(graph)
    some = mm.audit(graph, relation="binds", max_facts=20)
    assert (some.checked, some.possible) == (20, 84)
    assert {row.relation for row in some} <= {"binds"}


def test_reasons_have_the_numbers_that_were_shown_and_true_counts(drugs):
    why, facts = mm.explain(drugs, **GAP, top=10), set(drugs.triples())
    as_tail, as_head, as_relation = (
        next(a for a in mm.predict(drugs, **GAP | {asked: None}) if a[:3] == why[:3]).score
        for asked in ("tail", "head", "relation")
    )
    shown = why.score, why.head_score, why.mean_score
    assert shown == pytest.approx((as_tail, as_head, as_relation), abs=1e-4)
    assert {reason.kind for reason in why.reasons} >= {"path", "similar-heads", "similar-tails"}
    treaters = {head for head, *rest in facts if rest == ["treats", why.tail]}
    peers = {head for head, *rest in facts if rest == ["has class", "C02"]}
    text = "Nordilol shares [-has class-> Vessel openers] with "
    text += f"{len(treaters & peers)} of the {len(treaters)} "
    assert any(reason.text.startswith(text) for reason in why.reasons)
    for reason in why.reasons:
        assert {fact for path in reason.paths for fact in path} <= facts
    strongest = why.reasons[0]
    rest = drugs.without(drugs.ids(path[0] for path in strongest.paths), keep_counts=True)
    (without,) = mm.score(rest, [why[:3]], probabilities=False)
    assert why.score - without.score == pytest.approx(strongest.drop, abs=1e-3)


def test_an_implication_is_a_reason():
    facts = [(f"{a}{i}", "married", f"{b}{i}") for i in range(20) for a, b in ("ab", "ba")]
    (reason,) = mm.explain(facts[1:], head="a0", relation="married", tail="b0").reasons
    assert (reason.kind, reason.rule.support, reason.rule.matches) == ("implication", 38, 39)


def test_facts_are_named_where_no_path_leads():
    facts = [(f"p{i}", "lives in", "capital" if i % 4 else f"village{i}") for i in range(40)]
    facts += [(f"p{i}", "has", f"phone{i}") for i in range(41)]
    why = mm.explain(facts, head="p40", relation="lives in", tail="capital")
    assert not why.paths
    assert {reason.kind for reason in why.reasons} == {"own facts"}
    assert any(r.text == "capital <-lives in- p1 and 29 others" for r in why.reasons)


def test_a_kind_of_rule_of_ones_own_is_named():
    class Always(RuleKind, name="always-the-first"):
        def fire(self, graph, source, query):
            yield 0, 0.25

    model = mm.MotifModel(mm.ModelConfig.named("weighted", rules=["always-the-first"]))
    why = mm.explain(random_graph(9, 2, 20), head="e1", relation="r0", tail="e0", model=model)
    assert why.notes == ["A rule of the kind always-the-first fires, with the confidence 0.25."]


def test_people_read_labels_and_programs_get_both(run, tmp_path):
    asked = [part for key, name in GAP.items() for part in (f"--{key}", name.lower())]
    out = run(app, "explain", *FILES, *asked, "--draw", tmp_path / "why.svg")[1]
    assert out.startswith("Nordilol -treats-> High blood pressure has the probability 0.")
    assert "D12" not in out
    assert "Nordilol" in (tmp_path / "why.svg").read_text()
    out = run(app, "predict", *FILES, *asked[:4], "--csv")[1]
    first = next(csv.DictReader(out.splitlines()))
    assert (first["head"], first["tail"], first["tail_label"]) == ("D12", "I03", GAP["tail"])
    for command in "predict", "missing", "audit":
        out = run(app, command, *FILES, *asked[:4] * (command == "predict"), "--csv")[1]
        (tmp_path / "out.csv").write_text(out)
        rows = [tuple(row[:3]) for row in csv.reader(out.splitlines()[1:])]
        assert read_triples(tmp_path / "out.csv") == rows


def test_types_and_candidates_restrict_the_answers(run, drugs, tmp_path):
    query = {"head": "Nordilol", "relation": "treats", "top": None, "probabilities": False}
    every, some = mm.predict(drugs, **query), mm.predict(drugs, **query, types=["Protein", "class"])
    assert some == [answer for answer in every if answer.tail[0] in "PC"]
    assert {link.tail[0] for link in mm.missing_facts(drugs, types="condition")} == {"I"}
    (tmp_path / "list").write_text("name\nGout\nI01\nScurvy\n")
    given = "predict", *FILES, "--head", "D12", "--relation", "treats", "--json"
    _, out, errors = run(app, *given, "--candidates", tmp_path / "list")
    assert {row["tail_label"] for row in json.loads(out)} == {"Gout", "Anxiety"}
    assert "lacks 1 candidate, such as 'Scurvy'" in errors
    assert "Did you mean 'drug'" in run(app, *given, "--type", "drugs")[2]
    assert "--nodes" in run(app, *given[:2], *given[4:], "--type", "drug")[2]


def test_literals_answer_only_where_literals_do(tmp_path):
    lines = ["@prefix : <http://x.org/> . @prefix r: <http://www.w3.org/2000/01/rdf-schema#> ."]
    lines += [f':e{i} r:label "E {i}"; :age {20 + i}; :next :e{(i + 1) % 9} .' for i in range(9)]
    (tmp_path / "g.ttl").write_text("\n".join(lines))
    graph = read_graph(tmp_path / "g.ttl")
    for query in {"head": "E 1", "relation": ":next"}, {"tail": "E 1", "relation": "next"}:
        answers = mm.predict(graph, **query, top=None)
        assert len(answers) == 8
        assert not {n for a in answers for n in a[:3]} & graph.nodes.literals
    assert "25" in [a.tail for a in mm.predict(graph, head="E 1", relation="age", top=None)]
    assert not any(
        "label" in x.relation or x.head in graph.nodes.literals
        for x in mm.missing_facts(graph, top=500)
    )
    assert mm.evaluate(graph, [("E 1", "next", "E 5")]).ranks.pessimistic.max() <= 8


def test_an_unknown_name_does_not_stop_a_batch(run, drugs, tmp_path):
    queries = [("Nordilol", "treats", "?"), ("Nordilal", "treats", "?"), ("?", "binds", "P01")]
    first, second, third = mm.predict_many(drugs, queries)
    assert first
    assert third
    assert (first.error, second) == (None, [])
    assert "Did you mean 'Nordilol'" in second.error
    (tmp_path / "asked").write_text("".join("\t".join(query) + "\n" for query in queries))
    status, out, errors = run(app, "predict", *FILES, "--queries", tmp_path / "asked", "--json")
    assert (status, {row["query"] for row in json.loads(out)}) == (
        0,
        {1, 3},
    )
    assert "Query 2" in errors


def test_an_edited_graph_answers_like_one_built_afresh(drugs):
    facts, live = drugs.triples(), mm.Predictor(drugs)
    new = [("new", "has class", "C02"), ("new", "sold as", "pill"), ("D01", "sold as", "drops")]
    live.add([("new", "has class", "Vessel openers"), *new[1:], facts[5]])
    live.remove([new[2], facts[0]])
    afresh = Graph.from_triples(facts[1:] + new[:2])
    assert (live.graph.entities, live.graph.triples()) == (afresh.entities, afresh.triples())
    query = {"head": "new", "relation": "treats"}
    assert live.predict(**query) == mm.predict(afresh, **query)
    assert live.graph.label("D12") == "Nordilol"
    with pytest.raises(InputError, match=r"no fact \[new \| treats"):
        live.remove([facts[1], ("new", "treats", "I01")])
    assert len(live.graph) == len(afresh)


def test_threads_ask_and_edit_at_once():
    graph = random_graph(30, 3, 100)
    live = mm.Predictor(graph)

    def work(number):
        live.add([(f"new{number}", "r0", "e1")])
        return live.predict(head=f"new{number}", relation="r0", top=None)

    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(work, range(12)))
    assert len(live.graph) == len(graph) + 12
    assert all("e1" not in {a.tail for a in own} and len(own) >= 30 for own in answers)
