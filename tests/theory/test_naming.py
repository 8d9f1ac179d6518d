"""Prefixes and models in place of a motif set. Nothing here needs PyTorch."""

import json
import shutil
from pathlib import Path

import pytest

from motif_theory import InputError, as_architecture, compare, motif_set, order
from motif_theory.cli import app

ROOT = Path(__file__).parents[2]
STORED = ROOT / "tests/stored/v2/model"


@pytest.fixture
def model(tmp_path):
    """Writes a stored model's configuration with some fields changed."""

    def model(name="model", changes=None, **fields):
        saved = json.loads((STORED / "config.json").read_text())
        plain = {"relation_encoder": "hcnet", "rules": False, "degrees": False, "inverses": True}
        motifs = [motif.to_dict() for motif in motif_set(fields.pop("motifs", "path3"))]
        saved["model"] |= plain | fields | {"motifs": motifs}
        saved["changes"] = changes or {}
        (tmp_path / name).mkdir()
        (tmp_path / name / "config.json").write_text(json.dumps(saved))
        return tmp_path / name

    return model


def test_single_paths_cycles_and_outward_stars():
    assert motif_set("3-path + 2-cycle + 2-outstar") == motif_set("tfh + loop + h2h")
    assert str(*motif_set("3-cycle")) == "a(x0,x1), b(x1,x2), c(x2,x0)"


def test_prefixes(run, tmp_path):
    both = as_architecture("Weighted: distinct:a(x,y), b(x,y) + h2h")
    assert (both.weighted, both.distinct, both.motifs) == (True, True, motif_set("para+h2h"))
    (tmp_path / "mine").write_text("weighted: a(x,y), b(x,y)\n")
    from_file = as_architecture(f"distinct:{tmp_path / 'mine'}")
    assert (from_file.prefix, from_file.motifs[0].name) == ("distinct:", "weighted")
    graph = ROOT / "examples/parallel.tsv"
    assert run(app, "lift", graph, "weighted:distinct:para") == run(
        app, "lift", graph, "para", "--weighted", "--distinct"
    )
    assert run(app, "minimize", "weighted:ultra")[1].startswith("weighted:h2h + t2t + h2t\n")
    assert run(app, "list", "distinct:star3") == run(app, "list", "star3")
    assert order(["weighted:h2h", "h2h", "distinct:h2h"]).edges == ((0, 1), (1, 2))


def test_advice_on_counting(run):
    graph = ROOT / "examples/counting.tsv"
    assert "weighted:ultra tells most" in run(app, "advise", graph, "path3", "weighted:ultra")[1]
    assert "None of these tells" in run(app, "advise", graph, "--base", "weighted:ultra")[1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path2+weighted:para", "goes once before a whole set"),
        ("weighted:", "empty part"),
        ("weighted:pth2", "Did you mean 'path2'"),
        ("directed:path3", "two relations in each motif, and tfh has 3"),
        ("directed:weighted:ultra", "both directed and weighted"),
        ("distinct:default", "takes no prefix"),
        ("nowhere.pth", "no such file"),
    ],
)
def test_bad_names(text, message):
    with pytest.raises(InputError, match=message):
        as_architecture(text)


def test_models_that_are_refused(model, tmp_path):
    (tmp_path / "text.pth").write_text("no archive")
    (tmp_path / "empty").mkdir()
    for source, message in [
        (model("features", entity_features=3), "reads features"),
        (model("encoder", relation_encoder="mine"), "parts of your own"),
        (model("changed", changes={"decoder": {}}), "parts of your own"),
        (tmp_path / "text.pth", "not a PyTorch checkpoint"),
        (tmp_path / "empty", "has no config.json"),
    ]:
        with pytest.raises(InputError, match=message):
            as_architecture(source)
    with pytest.raises(InputError, match="'inverses' does not apply"):
        compare(model(inverses=False), "path3", inverses=True)


def test_a_models_settings_count(model):
    paper = model()
    assert compare(paper, "path3").relation == "equivalent"
    assert compare(paper / "config.json", model("degrees", degrees=True)).relation == "equivalent"
    assert compare(paper, model("ultra", motifs="ultra", relation_encoder="ultra")).relation == (
        "first-stronger"
    )
    for name, value in ("inverses", False), ("flow", "tail-to-head"):
        comparison = compare(paper, model(name, **{name: value}))
        assert comparison.relation == "incomparable"
        assert comparison.first_refines_second.refutation.difference == name
    needed = {"motifs": "para+triangle", "relation_encoder": "weighted"}
    comparison = compare(model("without", **needed), model("with", **needed, rules=True))
    assert comparison.relation == "second-stronger"
    assert comparison.first_refines_second.refutation.difference == "rules"


def test_separate_promises_only_what_it_checked(model, run, tmp_path):
    (tmp_path / "ring.tsv").write_text("head\trelation\ttail\nu\ta\tv\nv\tq\tw\nw\ta\tx\nx\tq\tu\n")

    def said(source, *options):
        links = "--first", "u", "q", "v", "--second", "u", "q", "x"
        return run(app, "separate", tmp_path / "ring.tsv", source, *links, *options)[1]

    assert "messages from head to tail, no rules.\nAnother model may" in said("path3", "--inverses")
    assert "whatever its weights" in said(model())
    assert "has the layers for that" in said(model("other", flow="tail-to-head"))
    (tmp_path / "ring.tsv").write_text("head\trelation\ttail\nu\ta\tw\nw\ta\tv\nw\ta\ty\ny\ta\tx\n")
    assert "too few layers" in said(model("shallow", entity_layers=1, inverses=False))


def test_models_are_read_without_pytorch(python, shared, tmp_path):
    shutil.copy(shared / "checkpoints/ultra_3g.pth", tmp_path / "renamed.pth")
    script = """
import sys, motif_theory
print(motif_theory.compare(*sys.argv[1:]).relation)
print(motif_theory.as_architecture("default").inverses, "torch" in sys.modules)
"""
    paths = shared / "checkpoints/motif_3g.pth", tmp_path / "renamed.pth"
    assert python("-c", script, *paths).split() == ["first-stronger", "True", "False"]
