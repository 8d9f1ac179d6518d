"""A researcher's own code is run, trained, stored and loaded, or the product says why not."""

import json
from pathlib import Path

import pytest
import torch
from torch import nn

import motif_model as mm
from motif_model.nn.messages import MESSAGES, Multiply
from motif_model.tasks.scorers import FusedScorer
from motif_theory import InputError, colour_links, read_graph
from motif_theory.rules import RuleKind
from oracles import random_graph

ROOT = Path(__file__).parents[2]
GRAPH = random_graph(20, 3, 60)
LINKS = sorted({*random_graph(20, 3, 30, seed=1).triples()} - {*GRAPH.triples()})
SIZES = {"width": 16, "relation_layers": 1, "entity_layers": 2}
QUICK = {"steps": 4, "negatives": 4, "batch_size": 4, "validate_every": 2, "device": "cpu"}


class Gated(mm.Message, name="gated"):
    def __init__(self, width):
        super().__init__(width)
        self.gate, self.dropout = nn.Linear(width, width), nn.Dropout(0.3)

    def message(self, senders, relations):
        return self.dropout(senders * self.gate(relations).sigmoid())


class Highest(mm.Aggregation, name="highest"):
    def forward(self, inbox):
        messages = inbox.each()
        places = inbox.receivers()[None, :, None].expand_as(messages)
        return torch.zeros_like(inbox.own_states).scatter_reduce(1, places, messages, "amax")


class Neighbours(RuleKind, name="neighbours"):
    def fire(self, graph, source, query):
        facts = graph.graph.facts
        return ((tail, 0.25) for tail in facts[facts[:, 0] == source, 2].tolist())


class Bare(mm.RelationEncoder, name="bare"):
    def encode(self, graph, start):
        return start + 0.5


class Halved(mm.Update):
    def forward(self, state, message):
        return super().forward(state, message) / 2


class Scaled(mm.EntityEncoder):
    def __init__(self, scale, **options):
        super().__init__(**options)
        self.scale = scale

    def forward(self, *arguments):
        return self.scale * super().forward(*arguments)


class Shifted(mm.MotifModel):
    def forward(self, graph, sources, queries, candidates=None):
        return super().forward(graph, sources, queries, candidates) + len(graph.entities)


class Squared(Multiply):
    def message(self, senders, relations):
        return super().message(senders, relations).square()


class Table(nn.Module):
    """Shares nothing with our encoders but the call."""

    def __init__(self):
        super().__init__()
        self.vectors = nn.Embedding(6, 16)

    def forward(self, graph, queries):
        return self.vectors.weight + self.vectors(queries)[:, None]


def stock_model(architecture="weighted", **options):
    return mm.MotifModel.seeded(mm.ModelConfig.named(architecture, **SIZES, **options), 0).eval()


def with_class(path, cls):
    model = stock_model()
    model.get_submodule(path).__class__ = cls
    return model


def with_module(path, module):
    model = stock_model()
    model.set_submodule(path, module)
    return model.eval()


def scores(model):
    return [link.score for link in mm.score(GRAPH, LINKS, model=model)]


@torch.no_grad()
def logits(model):
    sources, queries, targets = torch.tensor(GRAPH.ids(LINKS).T)
    return model(GRAPH, sources, queries).gather(1, targets[:, None])[:, 0].tolist()


@pytest.mark.parametrize(
    "path",
    [
        "",
        "relation_encoder",
        "entity_encoder",
        "entity_encoder.updates.0",
        "entity_encoder.updates.1.linear",
        "entity_encoder.updates.1.norm",
        "entity_encoder.messages.0",
        "entity_encoder.aggregations.0",
        "entity_encoder.projections.0.hidden",
        "decoder",
        "decoder.hidden",
        "evidence.hidden",
    ],
)
def test_a_hook_is_never_skipped(path):
    model = stock_model()
    assert FusedScorer.fits(model)
    before = scores(model)
    model.get_submodule(path).register_forward_hook(lambda _, __, out: 3 * out.cos())
    assert scores(model) == pytest.approx(logits(model), abs=1e-4)
    assert scores(model) != pytest.approx(before, abs=1e-3)


def test_a_replaced_method_is_never_skipped(monkeypatch):
    model, before = stock_model(), scores(stock_model())
    model.entity_encoder.updates[0].forward = lambda state, message: message
    assert before != pytest.approx(scores(model), abs=1e-3)
    monkeypatch.setattr(mm.Update, "forward", lambda _, state, message: state + message)
    assert scores(stock_model()) == pytest.approx(logits(stock_model()), abs=1e-4)


@pytest.mark.parametrize(
    "build",
    [
        lambda: with_class("", Shifted),
        lambda: with_class("entity_encoder.updates.1", Halved),
        lambda: with_class("entity_encoder.messages.0", Squared),
        lambda: with_module("entity_encoder", Scaled(3.0, width=16, layers=2)),
        lambda: stock_model(message="gated"),
        lambda: stock_model(aggregation="highest"),
        lambda: stock_model(relation_encoder="bare"),
        lambda: stock_model(rules=["path", "neighbours"]),
        lambda: stock_model(message="rotate", aggregation="mean"),
    ],
)
def test_own_parts_predict_train_resume_and_load(build, tmp_path):
    model = build()
    before = logits(model)
    assert scores(model) == pytest.approx(before, abs=1e-4)
    assert before != pytest.approx(scores(stock_model()), abs=1e-3)
    assert 0 < mm.evaluate(GRAPH, LINKS, model=model).mrr < 1
    mm.explain(GRAPH, **dict(zip(("head", "relation", "tail"), LINKS[0], strict=True)), model=model)
    mm.save_model(model, tmp_path / "saved")
    assert logits(mm.load_model(tmp_path / "saved", "cpu")) == before

    trained = mm.train(GRAPH, tmp_path / "whole", init=model, **QUICK).model
    assert list(map(type, trained.modules())) == list(map(type, model.modules()))
    assert logits(mm.load_model(tmp_path / "whole", "cpu")) == logits(trained)
    assert logits(model) == before
    mm.train(GRAPH, tmp_path / "broken", init=model, **QUICK | {"steps": 2})
    mm.train(GRAPH, tmp_path / "broken", resume=True, **QUICK)
    logs = [(tmp_path / name / "metrics.jsonl").read_text() for name in ("whole", "broken")]
    assert logs[0] == logs[1]


def test_a_model_that_no_configuration_builds_is_loaded_into_one(tmp_path):
    trained = mm.train(
        GRAPH, tmp_path, init=with_module("relation_encoder", Table()), **QUICK
    ).model
    with pytest.raises(InputError, match=r"relation_encoder is a .*Table.*into="):
        mm.load_model(tmp_path)
    loaded = mm.load_model(tmp_path, "cpu", into=with_module("relation_encoder", Table()))
    assert scores(loaded) == pytest.approx(logits(trained), abs=1e-4)


def test_a_class_that_is_not_imported_is_named(tmp_path, monkeypatch):
    mm.save_model(stock_model(message="gated"), tmp_path / "named")
    monkeypatch.delitem(MESSAGES.classes, "gated")
    mm.save_model(with_class("entity_encoder.updates.1", Halved), tmp_path / "subclassed")
    path = tmp_path / "subclassed/config.json"
    path.write_text(path.read_text().replace(":Halved", ":HalvedElsewhere"))
    for name, part in ("named", "gated"), ("subclassed", "Halved"):
        with pytest.raises(InputError, match=f"{part}.*has not been imported"):
            mm.load_model(tmp_path / name)


def test_saving_says_that_hooks_are_lost(tmp_path):
    model = stock_model()
    model.decoder.register_forward_hook(lambda *_: None)
    with pytest.warns(UserWarning, match="hooks"):
        mm.save_model(model, tmp_path)


def test_our_names_cannot_be_taken():
    with pytest.raises(InputError, match="'multiply' is Multiply already"):
        type("Multiply", (mm.Message,), {}, name="multiply")


def test_the_example_encoder_on_the_command_line(run, tmp_path, monkeypatch):
    from motif_model.cli import app

    monkeypatch.syspath_prepend(tmp_path)  # so that the path is put back afterwards
    imported, graph = ("--import", ROOT / "examples/own_encoder.py"), ROOT / "examples/family.tsv"
    choices = "--relation-encoder neighbours --motifs ultra --width 8 --layers 2 --steps 2"
    assert run(app, *imported, "train", graph, "--out", tmp_path, *choices.split())[0] == 0
    assert json.loads(run(app, *imported, "evaluate", graph, "--model", tmp_path, "--json")[1])
    assert mm.find_counterexample(mm.load_model(tmp_path), examples=20) is None


@pytest.mark.parametrize(
    ("build", "motifs"),
    [
        (lambda: stock_model("motif"), "ultra"),
        (
            lambda: stock_model("motif", motifs="ultra", flow="tail-to-head", inverses=False),
            "ultra",
        ),
        (lambda: stock_model("weighted"), "path2+para+loop+triangle"),  # it counts
    ],
)
def test_a_model_that_a_colouring_does_not_bound_has_a_counterexample(build, motifs):
    model = build()
    graph, links, found = mm.find_counterexample(model, motifs)
    options = {"inverses": model.config.inverses}
    assert colour_links(graph, motifs or model.config.motifs, links, **options) == [0, 0]
    sources, queries, targets = torch.tensor(model.seen(graph).ids(links).T)
    actual = model.double()(graph, sources, queries, targets[:, None])[:, 0].tolist()
    assert actual == pytest.approx(found, abs=1e-9)
    assert abs(actual[0] - actual[1]) > 1e-7


def test_the_pretrained_model_has_no_counterexample():
    assert mm.find_counterexample(mm.load_model(), examples=30) is None


@pytest.mark.parametrize("architecture", ["motif", "weighted"])
def test_a_compiled_model_takes_new_graphs(architecture):
    torch.compiler.reset()
    model = stock_model(architecture)
    compiled = torch.compile(model, backend="eager")
    for seed, candidates in enumerate([None, torch.tensor([[1, 2], [3, 4]])]):
        facts, asked = random_graph(9 + seed, 2 + seed, 30, seed).triples(), torch.tensor([0, 1])
        results = []
        for network in compiled, model:
            out = network(read_graph(facts), asked, asked, candidates)
            results.append((out, torch.autograd.grad(out.sum(), list(model.parameters()))))
        torch.testing.assert_close(*results, rtol=1e-3, atol=1e-4)
