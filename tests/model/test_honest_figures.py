"""Nothing can be predicted on a random graph, so no route may report that it can."""

import json
from pathlib import Path

import numpy as np
import pytest

import motif_model as mm
from motif_model.cli import app
from motif_model.data import hiding
from motif_model.tasks.scoring import link_scores
from motif_theory import Graph, InputError, read_triples
from motif_theory.output.tables import facts_as_tsv
from oracles import mirrored_graph, random_graph

GRAPH = mirrored_graph(600, 900)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("graph.tsv").write_bytes(facts_as_tsv(GRAPH.triples()))
    Path("some.tsv").write_bytes(facts_as_tsv(GRAPH.triples()[::15]))
    Path("foreign.tsv").write_text("x\tfriend\ty\n")


@pytest.mark.parametrize(
    "command",
    [
        "evaluate graph.tsv",
        "evaluate graph.tsv some.tsv",
        "evaluate graph.tsv graph.tsv --tails-only",
        "evaluate parts/train.tsv parts/test.tsv --filter parts/valid.tsv",
        "train graph.tsv --init default --out run --steps 2",
        "train graph.tsv --init default --out run --steps 2 --valid some.tsv",
    ],
)
def test_no_route_flatters_the_model(run, command):
    assert run(app, "split", "graph.tsv", "--out", "parts")[0] == 0
    status, out, errors = run(app, *command.split(), "--json")
    assert status == 0, errors
    assert json.loads(out)["mrr"] < 0.05


def test_a_benchmark_can_let_the_model_see_its_targets():
    assert mm.evaluate(GRAPH, "some.tsv", hide_known=False).mrr > 0.5


def test_targets_that_the_graph_holds_in_reverse_are_reported_apart(run):
    seen, unseen = GRAPH.triples()[:100:2], GRAPH.triples()[100:200]
    graph = GRAPH.without(GRAPH.ids(seen + unseen))
    report = mm.evaluate(graph, seen + unseen).to_dict()
    assert report["targets_in_reverse"] == 50
    assert report["not_in_reverse"]["mrr"] < 0.05 < 0.5 < report["in_reverse"]["mrr"]


def test_a_known_target_is_ranked_as_if_the_graph_lacked_it():
    graph = random_graph(200, 3, 500)
    targets = graph.triples()[:20]
    results = [mm.evaluate(g, targets) for g in (graph, graph.without(graph.facts[:20]))]
    assert np.array_equal(results[0].ranks, results[1].ranks)
    assert [result.targets_in_graph for result in results] == [20, 0]


def test_score_hides_a_fact_as_explain_does(monkeypatch):
    graph = random_graph(100, 3, 300)
    links = [*graph.triples()[:30], ("e1", "r0", "e2")]
    scores = [link.score for link in mm.score(graph, links)]
    for (head, relation, tail), logit in list(zip(links, scores, strict=True))[-3:]:
        explained = mm.explain(graph, head=head, relation=relation, tail=tail)
        assert logit == pytest.approx(explained.score, abs=1e-4)
    monkeypatch.setattr(hiding, "_FACTS_OF_ALL_ROUNDS", 1)
    when_seen = link_scores(mm.load_model(), graph, graph.ids(links[:-1]))
    assert max(*scores, *(link.score for link in mm.score(graph, links))) < when_seen.min()


def test_the_popularity_baseline():
    graph, targets = random_graph(12, 2, 40), random_graph(12, 2, 9, seed=1)
    graph = graph.without(targets.facts)
    seen = graph.with_inverses().facts.tolist()
    true, expected = seen + targets.with_inverses().facts.tolist(), []
    for source, query, answer in targets.with_inverses().facts.tolist():
        scores = [
            (sum(f[1:] == [query, e] for f in seen), sum(f[2] == e for f in seen))
            for e in range(12)
        ]
        rivals = [scores[e] for e in range(12) if [source, query, e] not in true]
        expected.append(
            [1 + sum(map(f, rivals)) for f in (scores[answer].__lt__, scores[answer].__le__)]
        )
    assert np.transpose(mm.evaluate(graph, targets).popularity).tolist() == expected


@pytest.mark.parametrize(
    "command",
    [
        "evaluate graph.tsv some.tsv --filter foreign.tsv",
        "train graph.tsv --out run --valid foreign.tsv",
        "train graph.tsv --out run --filter foreign.tsv",
    ],
)
def test_a_file_about_another_graph_is_an_error(run, command):
    status, _, errors = run(app, *command.split())
    assert (status, Path("run").exists()) == (2, False)
    assert "foreign.tsv hardly shares a name" in errors


def test_a_filter_may_be_about_much_more_than_the_graph():
    wider = [(f"x{i}", f"s{i}", f"y{i}") for i in range(20_000)] + GRAPH.triples()
    assert mm.evaluate(GRAPH, "some.tsv", filters=[wider]).mrr == mm.evaluate(GRAPH, "some.tsv").mrr


def test_train_filters_and_says_what_it_did(run):
    run(app, "split", "graph.tsv", "--out", "parts")
    train, valid = (read_triples(f"parts/{name}.tsv") for name in ("train", "valid"))
    rivals = [(h, r, name) for h, r, _ in valid[:9] for name in Graph.from_triples(train).entities]
    Path("filter.tsv").write_bytes(facts_as_tsv(rivals))
    command = "train parts/train.tsv --valid parts/valid.tsv --filter filter.tsv --out run"
    out = run(app, *command.split(), "--init", "default", "--steps", 1)[1]
    first = json.loads(Path("run/metrics.jsonl").read_text().splitlines()[0])["mrr"]
    assert first == pytest.approx(mm.evaluate(train, valid, filters=[rivals]).mrr)
    assert first > mm.evaluate(train, valid).mrr + 0.01
    assert f"{len(train):,} facts to train on, {len(valid)} to validate" in out
    drugs = Path(__file__).parents[2] / "examples/drugs/facts.tsv"
    harm = "--init", "default", "--steps", 2, "--learning-rate", 5, "--no-decay"
    assert "Kept the starting model" in run(app, "train", drugs, "--out", "worse", *harm)[1]


def test_nothing_is_resumed_or_overwritten_by_accident(run):
    with pytest.raises(InputError, match="no run to resume"):
        mm.train(GRAPH, "nowhere", resume=True)
    assert not Path("nowhere").exists()
    split = "split", "graph.tsv", "--out", "parts"
    assert [run(app, *split, *more)[0] for more in ([], [], ["--overwrite"])] == [0, 2, 0]


def test_inspect(run):
    report = json.loads(run(app, "inspect", "graph.tsv", "--json")[1])
    assert (report["facts"], report["relations"]) == (len(GRAPH), 3)
    assert {r["relation"]: (r["both_ways"] == 1, r["mirrors"]) for r in report["by_relation"]} == {
        "friend": (True, None),
        "parent": (False, "child"),
        "child": (False, "parent"),
    }
    text = run(app, "inspect", "graph.tsv", "--columns", "tail,head")[1]
    assert "head from column 3 (tail), tail from column 1 (head)" in text
