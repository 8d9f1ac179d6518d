"""Recipes, budgets, chosen relations and sampled negatives."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import motif_model as mm
from motif_model.cli import app
from motif_model.distributed import Processes
from motif_model.tasks.sampling import priority_sample
from motif_model.training import budget, gradients, loop, recipes
from motif_model.training import run as training_run
from motif_model.training.batches import Batches
from motif_model.training.settings import TrainingSettings
from motif_model.training.splits import Split
from motif_model.training.state import TrainingState
from motif_model.training.subgraphs import sample_subgraph
from motif_theory import Graph, InputError
from motif_theory.rows import rows_among
from oracles import random_graph

GRAPH = random_graph(40, 3, 150)
SMALL = {"width": 16, "relation_layers": 1, "entity_layers": 2, "device": "cpu"}


def settings_of(folder):
    return TrainingState.load(folder / "training-state.safetensors").settings


@pytest.mark.parametrize(
    ("first", "then", "loss", "optimizer"),
    [
        ({}, {}, "softmax", "muon"),
        ({"loss": "adversarial"}, {}, "adversarial", "adamw"),
        ({"optimizer": "adamw"}, {}, "softmax", "adamw"),
        ({}, {"negatives": 4}, "adversarial", "adamw"),
        ({"negatives": 4}, {"loss": "softmax"}, "softmax", "muon"),
    ],
)
def test_fine_tuning_goes_on_with_the_recipe(tmp_path, first, then, loss, optimizer):
    mm.train(GRAPH, tmp_path / "first", steps=1, **SMALL, **first)
    mm.train(GRAPH, tmp_path / "then", steps=1, init=tmp_path / "first", device="cpu", **then)
    used = settings_of(tmp_path / "then")
    assert (used.loss, used.optimizer, used.decay) == (loss, optimizer, loss == "softmax")


def test_a_checkpoint_of_the_authors_keeps_their_loss(shared):
    model = mm.load_model(shared / "checkpoints/ultra_3g.pth")
    assert recipes.new_settings({}, model.recipe) == TrainingSettings()


def test_only_a_large_graph_gets_subgraphs():
    graphs, cpu = [GRAPH, random_graph(30_000, 3, 50_000)], torch.device("cpu")
    settings = recipes.new_settings({}, None)
    assert recipes.with_sampling(settings, graphs[:1], cpu) == settings
    small, large = recipes.with_sampling(settings, graphs, cpu).whole_shares
    assert 0 < large < small == 1
    assert recipes.with_sampling(TrainingSettings(), graphs, cpu).subgraph_entities is None


def test_whole_graphs_get_their_share_of_the_steps():
    graph = random_graph(600, 3, 2500)
    settings = TrainingSettings(subgraph_entities=100, whole_shares=[0.25], loss="softmax")
    batches = Batches([Split.of("graph", graph, settings)], settings, True)
    assert [len(batches[step].graph.entities) == 600 for step in range(8)] == [0, 0, 0, 1] * 2


def test_a_subgraph_did_not_grow_along_the_facts_that_it_asks_for():
    # Rings of five: without one fact, the way round is still there, unless it was thinned out.
    facts = [(f"{r}.{i}", "next", f"{r}.{(i + 1) % 5}") for r in range(400) for i in range(5)]
    graph = Graph.from_triples(facts)
    for seed in range(5):
        part, askable, known = sample_subgraph(graph, 1000, np.random.default_rng(seed))
        assert rows_among(askable, part.facts).all()
        assert rows_among(part.facts, known).all()
        assert np.isin(askable[:, ::2], part.without(askable).facts[:, ::2]).all()
        assert set(part.triples(known)) <= set(facts)


def test_a_share_of_the_facts_hide_their_pair_from_the_step_and_from_its_lift():
    graph = random_graph(300, 2, 2500)
    graph = Graph(graph.entities, graph.relations, [*graph.facts, *graph.facts[:, ::-1]])
    settings = TrainingSettings(pair_share=0.5, hold_out="facts", steps_per_lift=4)
    batches, hidden = Batches([Split.of("graph", graph, settings)], settings, False), []
    for batch in map(batches.__getitem__, range(12)):
        reverses = np.column_stack([batch.candidates[:, 0], batch.queries, batch.sources])
        hidden += (~rows_among(reverses, batch.graph.facts)).tolist()
        assert rows_among(batch.graph.counted_on.facts, batch.graph.facts).all()
    assert 0.35 < np.mean(hidden) < 0.75


def test_a_priority_sample_estimates_the_sum():
    sizes = torch.linspace(-6, 3, 300).double().expand(2000, -1).clone()
    sizes[:, :50] = -torch.inf
    places, weights = priority_sample(sizes, 8, ([row] for row in range(2000)))
    assert (sizes.gather(1, places) + weights).exp().sum(1).mean() == pytest.approx(
        float(sizes[0].exp().sum()), rel=0.03
    )
    places, weights = priority_sample(sizes[:1, 48:53], 5, [[0]])
    assert sorted(places[weights == 0].tolist()) == [2, 3, 4]
    assert weights.isneginf().sum() == 2


def test_sampled_negatives_give_nearly_the_gradient_of_all(monkeypatch):
    graph, model = random_graph(2500, 4, 6000), mm.load_model(device="cpu").train()
    settings = recipes.new_settings({}, None)
    batch, found = Batches([Split.of("graph", graph, settings)], settings, True)[0], []
    assert gradients.sampling_pays(model, batch.graph)
    for pays in True, False:
        monkeypatch.setattr(gradients, "sampling_pays", lambda *_, pays=pays: pays)
        loss = gradients.Gradients(model, settings, Processes()).fill(batch, 0)
        found.append((loss, torch.cat([p.grad.flatten() for p in model.parameters()])))
    assert found[0][0] == pytest.approx(found[1][0], rel=0.02)
    assert found[0][0] != found[1][0]
    assert torch.cosine_similarity(found[0][1], found[1][1], 0) > 0.98


def test_the_second_loss_is_that_of_the_model_without_its_rules():
    model, losses = mm.load_model(device="cpu").train(), []
    for weight, keeps_rules in (0.5, True), (0, True), (0, False):
        model.evidence = model.evidence if keeps_rules else None
        settings = TrainingSettings(loss="softmax", network_loss=weight)
        batch = Batches([Split.of("graph", GRAPH, settings)], settings, True)[0]
        losses.append(gradients.Gradients(model, settings, Processes()).fill(batch, 0))
    assert losses[0] == pytest.approx(losses[1] + losses[2] / 2)


@pytest.fixture
def clock(monkeypatch):
    """A step takes a second, and a validation a hundredth of one for each link."""
    clock = SimpleNamespace(now=0.0, step=1.0, monotonic=lambda: clock.now)
    fill, rank = gradients.Gradients.fill, loop.rank_links

    def timed(function, seconds):
        def call(*arguments, **options):
            clock.now += seconds(arguments)
            return function(*arguments, **options)

        return call

    monkeypatch.setattr(gradients.Gradients, "fill", timed(fill, lambda _: clock.step))
    monkeypatch.setattr(loop, "rank_links", timed(rank, lambda given: len(given[2]) / 100))
    for module in budget, loop, training_run:
        monkeypatch.setattr(module, "time", clock)
    return clock


def test_a_run_fills_its_minutes_and_resumes_to_the_bit(tmp_path, clock):
    graph = random_graph(60, 3, 2000)
    result = mm.train(graph, tmp_path / "whole", minutes=1, **SMALL)
    planned = settings_of(tmp_path / "whole")
    assert 45 < clock.now <= 60
    assert result.steps == result.planned_steps == planned.steps
    assert 48 < result.gains[0].facts < 200  # there is no time to validate on all
    assert planned.rate_at(planned.steps - 1, planned.steps) < planned.learning_rate / 10

    def interrupt(step, *_):
        if step == 25:
            raise KeyboardInterrupt

    clock.now = 0.0
    with pytest.raises(KeyboardInterrupt):
        mm.train(graph, tmp_path / "broken", minutes=1, progress=interrupt, **SMALL)
    clock.step = 0.5
    mm.train(graph, tmp_path / "broken", minutes=1, resume=True, device="cpu")
    for name in "model.safetensors", "metrics.jsonl":
        assert (tmp_path / "whole" / name).read_bytes() == (tmp_path / "broken" / name).read_bytes()
    longer = mm.train(graph, tmp_path / "broken", minutes=1.5, resume=True, device="cpu")
    assert longer.steps == pytest.approx(1.5 * result.steps, abs=1)


def test_a_machine_that_slows_down_keeps_the_budget(tmp_path, clock):
    def slow_down(*_):
        clock.step = 3.0

    result = mm.train(GRAPH, tmp_path, minutes=1, progress=slow_down, **SMALL)
    assert clock.now <= 60
    assert result.steps < result.planned_steps
    clock.step = 0.1
    assert mm.train(GRAPH, tmp_path, resume=True, device="cpu").steps == result.planned_steps


@pytest.mark.parametrize(("slowness", "calibrated"), [(1, True), (3.5, True), (5, False)])
def test_a_slow_machine_keeps_more_time_to_calibrate(
    tmp_path, clock, monkeypatch, slowness, calibrated
):
    def score(model, graph, links):
        clock.now += slowness * budget.seconds_for_links(model, graph, len(links) // 2)

    def calibrate(*_):
        clock.now += slowness * 4
        return {"facts": len(GRAPH)}

    monkeypatch.setattr(budget, "plan_for", lambda *_: SimpleNamespace(seconds=4))
    monkeypatch.setattr(budget, "link_scores", score)
    monkeypatch.setattr(training_run, "to_store", calibrate)
    clock.step = 4.0
    result = mm.train(GRAPH, tmp_path, init="default", minutes=1, device="cpu")
    assert bool(result.model.calibration) == calibrated  # it may take a quarter of the minute
    assert 45 < clock.now <= 60


@pytest.mark.parametrize("subgraph_entities", [None, 100])
def test_chosen_relations_are_all_that_is_asked(subgraph_entities):
    graph = random_graph(200, 6, 1500)
    settings = TrainingSettings(
        relations=["r2"], loss="softmax", subgraph_entities=subgraph_entities
    )
    split = Split.of("graph", graph, settings)
    assert {relation for _, relation, _ in graph.triples(split.validation)} == {"r2"}
    for batch in map(Batches([split], settings, True).__getitem__, range(6)):
        names = batch.graph.relations
        assert {names[query % len(names)] for query in batch.queries} == {"r2"}
    assert len(np.unique(split.graph.facts[:, 1])) == 6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"relations": "r7"}, "no relation 'r7'"),
        ({"minutes": 1, "steps": 5}, "either steps or minutes"),
        ({"minutes": 0}, "above 0"),
        ({"pair_share": 2}, "from 0 to 1"),
    ],
)
def test_bad_choices(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        mm.train(GRAPH, tmp_path, **options)


def test_the_summary_has_what_evaluate_gives(tmp_path, run):
    valid = random_graph(40, 3, 30, seed=1).without(GRAPH.facts).triples()
    for name, facts in ("graph", GRAPH.triples()), ("valid", valid):
        (tmp_path / name).write_text("".join("\t".join(fact) + "\n" for fact in facts))
    given = "train", tmp_path / "graph", "--valid", tmp_path / "valid", "--init", "default"
    given += "--steps", 3, "--out", tmp_path / "run"
    total, *by_relation = json.loads(run(app, *given, "--json")[1])["gains"]
    before, after = (mm.evaluate(GRAPH, valid, model=m) for m in (None, tmp_path / "run"))
    assert (total["before"], total["after"]) == pytest.approx((before.mrr, after.mrr))
    for gain in by_relation:
        own = after.by_relation()[gain["relation"]]
        assert (gain["after"], gain["popularity"]) == pytest.approx(
            (own["mrr"], own["popularity_mrr"])
        )
    lines = run(app, *given, "--resume")[1].splitlines()
    assert lines[1].split() == ["validation", "MRR", "facts", "before", "after", "popularity"]
    assert lines[2].split()[-3:] == [
        f"{total[key]:.3f}" for key in ("before", "after", "popularity")
    ]
