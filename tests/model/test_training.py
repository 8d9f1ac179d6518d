import errno
import json
import math
import os
from typing import get_type_hints

import numpy as np
import pytest
import torch

from motif_model import ModelConfig, MotifModel, evaluate, load_model, train
from motif_model.distributed import Processes
from motif_model.nn.encoders import trie
from motif_model.nn.entity import EntityEncoder
from motif_model.training import folder as run_folder
from motif_model.training import gradients, loop
from motif_model.training.batches import Batches
from motif_model.training.settings import Choices, TrainingSettings
from motif_model.training.splits import Split
from motif_theory import Graph, InputError, PreparedGraph, lift
from motif_theory.lifting import prepared
from motif_theory.rows import rows_among
from oracles import random_graph

GRAPH = random_graph(30, 3, 120)
SMALL = {"width": 16, "relation_layers": 1, "entity_layers": 2, "device": "cpu"}
QUICK = {**SMALL, "negatives": 8, "batch_size": 6, "validate_every": 3}


def family(people, seed):
    """Marriages, which go both ways, among friendships, which are noise."""
    order = np.random.default_rng(seed).permutation(people)
    pairs = [(f"e{a}", "married", f"e{b}") for a, b in order.reshape(-1, 2)]
    noise = random_graph(people, 1, people, seed).triples()
    return pairs + noise, [fact[::-1] for fact in pairs]


def outputs(folder):
    names = "model.safetensors", "config.json", "metrics.jsonl"
    return [(folder / name).read_bytes() for name in names]


@pytest.mark.parametrize("architecture", ["motif", "ultra", "ingram"])
def test_a_rule_is_learned_and_carries_over_to_a_new_graph(tmp_path, architecture):
    one_way, way_back = family(80, seed=0)
    options = {"steps": 80, "negatives": 16, "learning_rate": 0.01, "validate_every": 20}
    result = train(one_way + way_back, tmp_path, architecture=architecture, **SMALL, **options)
    one_way, way_back = family(120, seed=1)
    assert evaluate(one_way + way_back[20:], way_back[:20], model=tmp_path).mrr > 0.8

    log = [json.loads(line) for line in (tmp_path / "metrics.jsonl").read_text().splitlines()]
    assert [record["step"] for record in log] == list(range(1, 81))
    assert result.mrr == max(record.get("mrr", 0) for record in log)
    assert (tmp_path / "learning-curve.png").read_bytes().startswith(b"\x89PNG")


def test_the_model_that_is_kept_is_the_best_one(tmp_path):
    validation = random_graph(30, 3, 30, seed=1).without(GRAPH.facts).triples()
    result = train(GRAPH, tmp_path, validation=validation, steps=30, learning_rate=0.05, **QUICK)
    assert result.best_step < result.steps
    assert evaluate(GRAPH, validation, model=tmp_path).mrr == pytest.approx(result.mrr)


@pytest.mark.parametrize("hide", ["facts", "pairs"])
@pytest.mark.parametrize("architecture", ["motif", "ultra"])
def test_a_step_cannot_see_its_own_answers(monkeypatch, hide, architecture):
    graph = random_graph(40, 12, 90)
    graph = Graph(graph.entities, graph.relations, [*graph.facts, *graph.facts[:30, ::-1]])
    settings = TrainingSettings(hide=hide, negatives=4)
    split = Split.of("graph", graph, settings)
    batch = Batches([split], settings, heads=True)[0]
    links = np.column_stack([batch.sources, batch.queries, batch.candidates[:, 0]]).tolist()
    answers = {(h, r, t) if r < 12 else (t, r - 12, h) for h, r, t in links}
    pairs = {frozenset((h, t)) for h, _, t in answers} if hide == "pairs" else set()
    rest = [
        (h, r, t)
        for h, r, t in split.graph.facts.tolist()
        if (h, r, t) not in answers and frozenset((h, t)) not in pairs
    ]
    never_had_them = Graph(graph.entities, graph.relations, rest)
    model = MotifModel.seeded(ModelConfig.named(architecture, width=8), 0)
    motifs = model.config.motifs
    assert len(lift(never_had_them.with_inverses(), motifs)) < len(
        lift(split.graph.with_inverses(), motifs)
    )

    # Whatever the encoders read is the graph without the facts and their inverses.
    read = []
    for module in trie, prepared:
        monkeypatch.setattr(
            module, "lift", lambda g, *a, **k: read.append(g.facts) or lift(g, *a, **k)
        )
    index_of = EntityEncoder.index

    def spy(encoder, graph):
        pointers, relations, senders = index_of(encoder, graph).by_row(torch.device("cpu"))
        read.append(np.column_stack([senders, relations, torch.repeat_interleave(pointers.diff())]))
        return index_of(encoder, graph)

    monkeypatch.setattr(EntityEncoder, "index", spy)
    fill = gradients.Gradients(model, settings, Processes()).fill
    loss = fill(batch, 0)
    assert len(read) > 1
    for facts in read:
        assert sorted(facts.tolist()) == sorted(never_had_them.with_inverses().facts.tolist())
    assert loss == fill(batch._replace(graph=never_had_them), 0)
    assert loss != fill(batch._replace(graph=split.graph), 0)


@pytest.mark.parametrize("architecture", ["motif", "weighted"])
def test_steps_share_a_lift_that_lacks_all_their_answers(monkeypatch, architecture):
    graph, lifted = random_graph(300, 5, 2500), []
    for module in trie, prepared:
        monkeypatch.setattr(module, "lift", lambda g, *a, **k: lifted.append(g) or lift(g, *a, **k))
    settings = TrainingSettings(batch_size=4, negatives=2)
    split = Split.of("graph", graph, settings)
    batches, model = Batches([split], settings, True), MotifModel(ModelConfig.named(architecture))
    for step in range(10):
        batch = batches[step]
        model.prepare(batch.graph)
        answers = np.column_stack([batch.sources, batch.queries, batch.candidates[:, 0]])
        assert len(batch.graph) == len(split.graph) - 4
        for read in batch.graph.with_inverses(), lifted[-1]:
            assert not rows_among(answers, read.facts).any()
    assert len(lifted) == 2


def test_negatives_are_strict_and_cover_all_other_entities():
    graph = random_graph(7, 2, 70)
    graph = Graph(graph.entities, graph.relations, [*graph.facts, *([0, 0, t] for t in range(7))])
    settings = TrainingSettings(negatives=200)
    split = Split.of("graph", graph, settings, [("e1", "r0", "e1")])
    facts, without_negatives = split.graph.with_inverses().facts.tolist(), 0
    for step in range(10):
        batch = Batches([split], settings, heads=True)[step]
        assert np.count_nonzero(batch.queries >= 2) == 8
        for source, query, candidates, has_negatives in zip(*batch[1:], strict=True):
            wrong = {t for t in range(7) if [source, query, t] not in facts}
            assert candidates[0] not in wrong
            assert (set(candidates[1:]) if has_negatives else set()) == wrong
            without_negatives += not has_negatives
    assert without_negatives


def test_the_loss_is_the_recipe():
    logits = torch.tensor([[2.0, 0.0, math.log(3)]], requires_grad=True)
    loss = gradients.adversarial_loss(logits, torch.tensor([True]), temperature=1.0)
    expected = (math.log(1 + math.exp(-2)) + math.log(2) / 4 + 3 * math.log(4) / 4) / 2
    assert loss.item() == pytest.approx(expected)
    assert torch.autograd.grad(loss, logits)[0][0, 1].item() == pytest.approx(1 / 4 / 2 / 2)


def test_the_softmax_loss_has_a_choice_of_no_answer():
    logits = torch.tensor([[1.0, 2.0, 9.0]] * 2, requires_grad=True)
    is_negative = torch.tensor([[False, True, False], [False, False, False]])
    losses = gradients.softmax_loss(logits, torch.tensor([[0], [-1]]), is_negative)
    assert losses.tolist() == pytest.approx([math.log(1 + math.e + math.e**2) - 1, 0])
    assert torch.autograd.grad(losses.sum(), logits)[0].isfinite().all()


def test_subgraphs_hide_their_answers_from_the_weights_too():
    graph = random_graph(400, 6, 3000)
    settings = TrainingSettings(subgraph_entities=200, loss="softmax")
    batches, sizes = Batches([Split.of("graph", graph, settings)], settings, heads=True), set()
    for step in range(0, 130, 7):
        visible, sources, queries, answers, is_negative = batches[step]
        links = np.column_stack([sources, queries, answers])[answers[:, 0] >= 0]
        both = visible.with_inverses()
        assert set(visible.triples()) <= set(graph.triples())
        assert set(both.triples(links)) <= set(graph.with_inverses().triples()) - set(
            both.triples()
        )
        assert not is_negative[answers[:, 0] >= 0, links[:, 2]].any()
        (pairs,) = PreparedGraph(visible).lift("para", weighted=True).hyperedges
        assert pairs.weights.support[np.equal(*pairs.tuples().T)].sum() == 2 * len(visible)
        sizes.add(len(visible.entities))
    assert 2 * min(sizes) < max(sizes) <= 200


def test_the_default_recipe_learns_a_rule_and_resumes_to_the_bit(tmp_path):
    facts = [fact for part in family(200, seed=0) for fact in part]
    options = {
        "architecture": "weighted",
        "loss": "softmax",
        "decay": True,
        "subgraph_entities": 150,
    }
    options |= {"steps": 40, "learning_rate": 0.01, "validate_every": 10, **SMALL}
    train(facts, tmp_path / "whole", **options)

    def interrupt(step, *_):
        if step == 25:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(facts, tmp_path / "broken", progress=interrupt, **options)
    train(facts, tmp_path / "broken", resume=True, **options)
    assert outputs(tmp_path / "whole") == outputs(tmp_path / "broken")
    one_way, way_back = family(120, seed=1)
    assert evaluate(one_way + way_back[20:], way_back[:20], model=tmp_path / "whole").mrr > 0.8


def test_validation_facts_leave_the_graph_but_their_names_stay():
    made = Split.of("graph", GRAPH, TrainingSettings())
    assert (len(made.validation), len(made.graph)) == (
        round(len(GRAPH) / 10),
        len(GRAPH) - len(made.validation),
    )
    assert set(made.graph.facts[:, ::2].ravel()) == set(GRAPH.facts[:, ::2].ravel())
    given = Split.of(
        "graph", GRAPH, TrainingSettings(), [*GRAPH.triples()[:5], ("e1", "r0", "new")]
    )
    assert given.graph.triples() == given.validation_graph.triples() == GRAPH.triples()[5:]


def test_graphs_are_drawn_in_proportion_to_their_facts():
    settings = TrainingSettings(negatives=1, batch_size=1)
    splits = [Split.of("graph", random_graph(n, 2, n), settings) for n in (100, 300)]
    drawn = [len(Batches(splits, settings, True)[step].graph.entities) for step in range(400)]
    assert 70 < drawn.count(100) < 130


def test_accumulation_changes_no_gradient():
    model = MotifModel.seeded(ModelConfig(width=8, dropout=0.0), 0).double()
    results = []
    for accumulation in 1, 5:
        settings = TrainingSettings(accumulation=accumulation, negatives=4)
        batch = Batches([Split.of("graph", GRAPH, settings)], settings, True)[0]
        loss = gradients.Gradients(model, settings, Processes()).fill(batch, 0)
        results.append((loss, [parameter.grad for parameter in model.parameters()]))
    torch.testing.assert_close(*results)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    train(GRAPH, folder, steps=10, **QUICK)
    return folder


@pytest.mark.parametrize("seconds", [0, 30])
def test_resuming_after_an_interrupt(tmp_path, unbroken, monkeypatch, seconds):
    def interrupt(step, *_):
        if step == 5:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", seconds)
    monkeypatch.setattr(run_folder, "_curve", lambda _: b"")
    with pytest.raises(KeyboardInterrupt):
        train(GRAPH, tmp_path, steps=10, progress=interrupt, **QUICK)
    steps = []
    train(GRAPH, tmp_path, resume=True, device="cpu", progress=lambda step, *_: steps.append(step))
    assert steps[0] == (4 if seconds else 6)
    assert outputs(tmp_path) == outputs(unbroken)


@pytest.mark.parametrize("writes", [0, 1, 2, 3, 4, 6, 14, 15])
def test_resuming_after_a_full_disk(tmp_path, unbroken, monkeypatch, writes):
    room = iter(range(writes))

    def sync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", sync)
        with pytest.raises(InputError, match="No space left"):
            train(GRAPH, tmp_path, steps=10, **QUICK)
    train(GRAPH, tmp_path, steps=10, resume=True, **QUICK)
    assert outputs(tmp_path) == outputs(unbroken)


def test_a_finished_run_can_be_made_longer(tmp_path, unbroken):
    train(GRAPH, tmp_path, steps=4, **QUICK)
    train(GRAPH, tmp_path, steps=10, resume=True, device="cpu")
    assert outputs(tmp_path) == outputs(unbroken)


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (GRAPH, {}, "already holds a run"),
        (GRAPH, {"resume": True, "seed": 1}, "seed is 0 for the run"),
        (GRAPH, {"resume": True, "motifs": "none"}, r"motifs is h2h\+t2t.* cannot become none"),
        (GRAPH, {"resume": True, "steps": 9}, "already had 10 steps"),
        (random_graph(30, 3, 121), {"resume": True}, "other facts"),
        (GRAPH, {"learning_rte": 1}, "Did you mean 'learning_rate'"),
        (GRAPH, {"steps": 0}, "above 0"),
    ],
)
def test_a_finished_model_is_not_overwritten(unbroken, graph, options, message):
    before = outputs(unbroken)
    with pytest.raises(InputError, match=message):
        train(graph, unbroken, **options)
    train(GRAPH, unbroken, resume=True)
    assert outputs(unbroken) == before


def test_a_folder_in_use_or_with_a_bare_model_is_refused(tmp_path):
    with run_folder.claimed(tmp_path, resume=True), pytest.raises(InputError, match="Another run"):
        train(GRAPH, tmp_path, resume=True)
    (tmp_path / "model.safetensors").write_text("precious")
    with pytest.raises(InputError, match="no run to resume"):
        train(GRAPH, tmp_path, resume=True)
    assert (tmp_path / "model.safetensors").read_text() == "precious"


@pytest.mark.parametrize("only_gradients", [False, True])
def test_a_nan_leaves_the_last_good_checkpoint(tmp_path, unbroken, monkeypatch, only_gradients):
    loss = gradients.adversarial_loss

    def broken(logits, **arguments):
        poison = (logits - logits.detach()).sum().sqrt() if only_gradients else math.nan
        return loss(logits, **arguments) + poison

    def break_it(step, *_):
        if step == 5:
            monkeypatch.setattr(gradients, "adversarial_loss", broken)

    with pytest.raises(InputError, match=r"NaN.*last good checkpoint"):
        train(GRAPH, tmp_path, steps=10, progress=break_it, **QUICK)
    monkeypatch.undo()
    assert all(weights.isfinite().all() for weights in load_model(tmp_path).parameters())
    train(GRAPH, tmp_path, resume=True, device="cpu")
    assert outputs(tmp_path) == outputs(unbroken)


def test_fine_tuning_on_several_graphs(tmp_path, unbroken):
    graphs = [random_graph(20, 2, 60, seed) for seed in (1, 2)]
    start = load_model(unbroken, "cpu")
    result = train(graphs, tmp_path / "tuned", init=start, steps=2, learning_rate=1e-9)
    torch.testing.assert_close(result.model.cpu().state_dict(), start.state_dict())
    assert [graph.name for graph in result.model.trained_on] == ["graph 1", "graph 1", "graph 2"]
    first = json.loads((tmp_path / "tuned/metrics.jsonl").read_text().splitlines()[0])
    assert (first["step"], len(first["mrr_by_graph"])) == (0, 2)
    with pytest.raises(InputError, match="width is 16 for the model to start from"):
        train(graphs, tmp_path / "other", init=unbroken, width=32)


@pytest.mark.parametrize(
    "options",
    [
        {"motifs": "none"},
        {"motifs": "a(x,y)+4-star+triangle"},
        {"inverses": False, "message": "add"},
    ],
)
def test_other_configurations_train(tmp_path, options):
    result = train(GRAPH, tmp_path, steps=3, **QUICK, **options)
    untrained = MotifModel.seeded(result.model.config, 0)
    assert not torch.equal(result.model.decoder.hidden.weight, untrained.decoder.hidden.weight)


def test_features_tell_apart_what_structure_cannot(tmp_path):
    # Everyone likes the same few, who are marked by a feature and are in no other way special.
    facts = [(f"p{i}", "likes", f"star{i}") for i in range(40)]
    facts += [(f"p{i}", "knows", f"other{i}") for i in range(40)]
    hidden = [(f"fan{i}", "likes", f"star{100 + i}") for i in range(10)]
    strangers = [name for i in range(10) for name in (f"fan{i}", f"star{100 + i}")]
    graph = Graph.from_triples(facts, entities=strangers + [f"other{100 + i}" for i in range(99)])
    marks = [[name.startswith("star"), name.startswith("other")] for name in graph.entities]
    graph = graph.with_features(marks, np.eye(2))
    options = {"entity_features": 2, "relation_features": 2, "learning_rate": 0.01, "negatives": 16}
    train(graph, tmp_path, steps=40, validate_every=40, **SMALL, **options)
    assert evaluate(graph, hidden, tails_only=True, model=tmp_path).metrics()["mr"] <= 50
    with pytest.raises(InputError, match="needs 2 features"):
        evaluate(facts, hidden, model=tmp_path)


def test_every_field_is_a_typed_keyword():
    assert get_type_hints(Choices) == get_type_hints(ModelConfig) | get_type_hints(TrainingSettings)


def test_too_little_to_train_on(tmp_path):
    with pytest.raises(InputError, match="at least one fact, and another"):
        train([("x", "r", "y")], tmp_path)
