import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from motif_bench.cli import app
from motif_bench.experiments import bench as experiments
from motif_bench.experiments import recipes
from motif_bench.experiments.store import Run, Store
from motif_bench.reporting import report, summary
from motif_bench.synthetic.rule_graphs import rule_graphs
from motif_bench.timing import speed
from motif_bench.timing.baseline import Baseline
from motif_model import evaluate, load_model
from motif_model.training.state import TrainingState
from motif_theory import lift
from oracles import random_graph

ROOT = Path(__file__).parents[2]


@pytest.fixture
def bench(run, own_set):
    own_set("one"), own_set("two_&=", seed=1)

    def bench(*arguments, status=0):
        code, text, errors = run(app, *arguments, "--json")
        assert code == status, errors
        return json.loads(text)

    return bench


def test_zero_shot_stores_resumes_and_survives_a_failure(bench, own_set, monkeypatch):
    Path(own_set("broken"), "test.txt").write_text("two\tcells\n")
    (row,) = bench("zero-shot", "broken", "one", status=1)
    expected = evaluate("one/train.txt", "one/test.txt", filters="one/valid.txt")
    assert (row["dataset"], row["mrr"], row["paper_mrr"]) == ("one", expected.mrr, None)
    (stored,) = Store(Path("motif-results")).runs("zero-shot")
    assert stored.environment["versions"]["torch"] in torch.__version__

    monkeypatch.setattr(experiments, "evaluate", None)
    assert bench("zero-shot", "one") == [row]


def test_packed_runs_are_the_same_runs(bench, run, own_set, monkeypatch):
    rows = bench("zero-shot", own_set('=1,"2'), "one")
    before = Store(Path("motif-results")).runs("zero-shot")
    assert run(app, "pack")[0] == 0
    assert [path.name for path in Path("motif-results").rglob("*.*")] == ["zero-shot.csv"]
    assert Store(Path("motif-results")).runs("zero-shot") == before
    monkeypatch.setattr(experiments, "evaluate", None)
    assert bench("zero-shot", '=1,"2', "one") == rows


def test_changed_data_is_run_again(bench):
    bench("zero-shot", "one")
    Path("one/test.txt").write_text("e1\tr0\te2\n")
    assert bench("zero-shot", "one") == bench("report")["zero-shot"]["results"]
    assert [run.metrics["queries"] for run in Store(Path("motif-results")).runs("zero-shot")] in (
        [20, 2],
        [2, 20],
    )


def test_shards_merge_into_every_format(bench, run):
    parts = [bench("zero-shot", "one", "two_&=", "--shard", f"{i}/2") for i in (1, 2)]
    assert bench("report", "--chart", "chart.svg")["zero-shot"]["results"] == parts[0] + parts[1]
    assert "two_&amp;=" in Path("chart.svg").read_text()
    for form, name in ("markdown", r"two\_\&="), ("latex", r"two\_\&="), ("csv", "\ntwo_&="):
        assert name in run(app, "report", "--format", form)[1]


def test_the_paper_is_beside_a_listed_set(shared, datasets, bench, monkeypatch):
    monkeypatch.setenv("MOTIF_DATA", str(datasets))
    (row,) = bench("zero-shot", "wn-v1", "--model", shared / "checkpoints/motif_3g.pth")
    assert (row["paper_mrr"], row["overlap"]) == (0.682, 1)
    assert row["mrr"] == pytest.approx(0.682, abs=0.005)


def test_training_experiments(bench):
    (row,) = bench("finetune", "one", "--seed", 1, "--seed", 2, "--max-steps", 2)
    assert (row["seeds"], row["steps"], row["shortened"]) == ([1, 2], 2, True)
    assert row["mrr_deviation"] is not None
    (row,) = bench("end-to-end", "one", "--architecture", "weighted")
    assert (row["steps"], row["shortened"], row["overlap"]) == (10 * 5, False, 0)
    panels = bench("similarity", "one", "--max-steps", 1, "--out", "cosines.png")
    assert [panel["model"] for panel in panels] == ["ultra", "ultra", "motif", "motif"]
    np.testing.assert_allclose(np.diag(panels[0]["cosines"]), 1, atol=1e-5)
    assert Path("cosines.png").stat().st_size


def test_a_model_is_fine_tuned_by_its_own_recipe_or_the_papers(bench, run):
    (own,) = bench("finetune", "one", "--max-steps", 2)
    (paper,) = bench("finetune", "one", "--max-steps", 2, "--paper-recipe")
    assert (own["own_recipe"], paper["own_recipe"]) == (load_model().recipe, None)
    recipes = [load_model(folder).recipe for folder in Path("motif-results/models").iterdir()]
    recipes.remove(load_model().recipe)
    assert [(r["loss"], r["optimizer"], r["learning_rate"]) for r in recipes] == [
        ("adversarial", "adamw", 5e-4)
    ]
    assert len(bench("report")["finetune"]["results"]) == 2
    assert "its own loss and optimizer" in run(app, "report", "--format", "markdown")[1]


def test_ablation_has_the_verdicts_of_compare(bench):
    sets = "--motifs", "path2", "--motifs", "ultra", "--motifs", "none"
    rows = bench(
        "ablation",
        "one",
        "two_&=",
        *sets,
        "--train-on",
        "one",
        "--recipe",
        "quick",
        "--max-steps",
        2,
    )
    assert [row.get("verdict") for row in rows] == [None, "equivalent", "weaker"]
    assert rows[2]["lead"] == pytest.approx(rows[2]["mrr"] - rows[1]["mrr"])
    assert rows[2]["interval"][0] <= rows[2]["lead"] <= rows[2]["interval"][1]


def test_ablation_takes_prefixes_and_sets_advice_beside_the_gain(bench):
    sets = "--motifs", "weighted:path3", "--motifs", "path3", "--motifs", "path2"
    options = "--train-on", "one", "--recipe", "short", "--max-steps", 1, "--generated", 1
    rows = bench("ablation", "one", *sets, *options)
    assert [row.get("verdict") for row in rows] == [None, "weaker", "weaker"]
    assert [own["dataset"] for own in rows[0]["results"]] == ["one"]
    models = map(load_model, Path("motif-results/models").iterdir())
    assert sorted(model.config.relation_encoder for model in models) == ["hcnet"] * 2 + ["weighted"]
    *_, step = bench("report")["ablation"]["advice"]
    assert (step["step"], step["group"]) == ("path3 over path2", "generated")
    assert step["told_apart"] >= 0.25
    assert step["lead"] == step["first"]["mrr"] - step["second"]["mrr"]


def test_the_default_recipe_makes_a_model_like_the_shipped_one(bench, monkeypatch):
    monkeypatch.setitem(
        recipes.RECIPES["default"], "generated", dict.fromkeys(recipes.GENERATORS, 2)
    )
    bench("pretrain", "--recipe", "default", "--train-on", "one", "--max-steps", 3, "--out", "new")
    model = load_model("new")
    assert model.config == load_model().config
    assert [graph.name for graph in model.trained_on] == ["one", *recipes.GENERATORS]
    settings = TrainingState.load(Path("new/training-state.safetensors")).settings
    assert settings.whole_shares == (0.19, 0, 0)


def test_generated_graphs_follow_rules():
    graph = rule_graphs(3, seed=1)
    (pairs,) = lift(graph, "para", weighted=True, distinct=True).hyperedges
    assert pairs.weights.confidences.max() > 0.8
    assert np.array_equal(graph.facts, rule_graphs(3, seed=1).facts)


def test_averages_and_intervals_cover_the_sets_that_ran():
    def stored(model, name, mrr, seed=0):
        metrics = {"mrr": mrr, "hits@10": 1.0}
        return Run("zero-shot", name, "inductive-e", model, "motif", seed, {}, metrics)

    runs = [stored("a", "WN-v1", 0.5), stored("a", "WN-v1", 0.7, seed=1), stored("a", "FB-v1", 0.2)]
    rows = summary.results([*runs, stored("b", "WN-v1", 0.5), stored("b", "NL-v1", 0.9)])
    first = summary.averages(rows, "zero-shot")[0]
    assert (first["mrr"], first["paper_mrr"]) == pytest.approx((0.4, (0.682 + 0.503) / 2))
    (lead,) = summary.differences(rows, "zero-shot")
    assert (lead["sets"], lead["lead"], lead["interval"]) == (1, pytest.approx(0.1), None)
    renewed = replace(runs[0], protocol={"weights": "other"})
    assert len({row["model"] for row in summary.results([*runs, renewed])}) == 2


def test_models_that_ran_on_different_sets_are_compared_on_those_they_share():
    def stored(model, name, group, mrr, best_step):
        metrics = {"mrr": mrr, "hits@10": 1.0, "best_step": best_step}
        environment = {"hardware": "any"}
        return Run(
            "finetune",
            name,
            group,
            model,
            "motif",
            0,
            {"steps": 9},
            metrics,
            environment=environment,
        )

    runs = [
        stored("a", "WN-v1", "inductive-e", 0.5, 0),
        stored("b", "WN-v1", "inductive-e", 0.3, 9),
    ]
    by_set, _, leads = report.tables([*runs, stored("a", "CoDEx-S", "transductive", 0.9, 9)])
    assert [row[:5] for row in leads.rows] == [["a", "b", "Inductive (e)", "1", "+0.200"]]
    assert [row[-1] for row in (by_set.header, *by_set.rows)] == ["kept its start", "a", ""]


def test_the_results_page_is_made_from_the_stored_runs(run):
    text = run(app, "report", "--results", ROOT / "results", "--format", "markdown")[1]
    assert text == (ROOT / "docs/results.md").read_text("utf-8")


def test_a_damaged_result_is_named(bench, run):
    bench("zero-shot", "one")
    (path,) = Path("motif-results/zero-shot").iterdir()
    path.write_text(path.read_text().replace('"format_version": 1', '"format_version": 2'))
    assert f"{path}: not a stored result: its format version is 2" in run(app, "report")[2]


@torch.no_grad()
def test_the_pyg_baseline_computes_ultra():
    graph, sources, queries = random_graph(30, 3, 60), torch.tensor([1, 2]), torch.tensor([0, 4])
    baseline = Baseline(graph, torch.device("cpu"))
    torch.testing.assert_close(baseline(sources, queries), baseline.ultra(graph, sources, queries))


def test_speed(bench, run, monkeypatch):
    (timing,) = bench("speed", "one", "--work", "lift")["timings"]  # in a process of its own
    assert timing["seconds"] > 0
    monkeypatch.setattr(speed, "_SECONDS_TO_REPEAT", 1e-9)
    monkeypatch.setattr(speed, "measure", speed._measure)
    monkeypatch.setattr(speed, "TABLE_4", dict(list(speed.TABLE_4.items())[:1]))
    status, text, errors = run(app, "speed", "one", "--batch-size", 2)
    assert status == 0, errors
    assert text.count("\none ") == 5
    assert text.count("168,705") == 2  # ULTRA's parameters, ours and the paper's
