import json
from pathlib import Path

import pytest

from motif_model import ModelConfig, MotifModel, evaluate, predict, save_model
from motif_model.cli import app

FACTS = "New York\tin\t[bold]US\n007\tin\t東京\x1b[2J\n007\tvisits\tNew York\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("graph.tsv").write_text(FACTS)
    Path("targets.csv").write_text("007,in,[bold]US\n")
    Path("more.txt").write_text("007 in 007\n")
    Path("broken.tsv").write_text(FACTS + "x\ty\n")
    save_model(MotifModel(ModelConfig(width=16)), "model")


def test_predict(run):
    query = "predict", "graph.tsv", "--tail", "New York", "--relation", "in", "--model", "model"
    expected = predict("graph.tsv", tail="New York", relation="in", model="model")
    assert json.loads(run(app, *query, "--json", "--top", 3)[1]) == [
        a._asdict() for a in expected[:3]
    ]
    status, out, _ = run(app, *query)
    assert (status, len(out.splitlines())) == (0, 5)
    assert "[bold]US" in out
    assert "東京\\x1b[2J" in out


def test_evaluate(run):
    arguments = "evaluate", "graph.tsv", "targets.csv", "graph.tsv", "--filter", "more.txt"
    status, out, errors = run(app, *arguments, "--model", "model", "--json")
    targets = [("007", "in", "[bold]US"), *(line.split("\t") for line in FACTS.splitlines())]
    expected = evaluate("graph.tsv", targets, filters=["more.txt"], model="model").to_dict()
    assert (status, json.loads(out) | {"seconds": 0}) == (0, expected | {"seconds": 0})
    assert "3 of 4 targets are facts of the graph" in errors
    assert f"pessimistic  {expected['mrr']:.4f}" in run(app, *arguments, "--model", "model")[1]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("predict graph.tsv --head 07 --relation in --model model", "Did you mean '007'?"),
        ("predict graph.tsv --head 007 --relation vists --model model", "Did you mean 'visits'?"),
        ("predict graph.tsv --relation in --model model", "Give two of"),
        ("predict graph.tsv --head 007 --relation in --model modl", "Did you mean 'model'?"),
        ("predict graph.tsv --head 007 --relation in --model graph.tsv", "graph.tsv: "),
        ("predict graph.tsv --head 007 --relation in --model model --device gpu", "'gpu' cannot"),
        ("evaluate graph.tsv broken.tsv --model model", "broken.tsv, line 4: found 2 cells"),
        ("predict graph.tsv --queries targets.csv", "(007, in, [bold]US) does not"),
    ],
)
def test_bad_input_is_one_message(run, command, message):
    status, out, errors = run(app, *command.split(), "--json")
    assert (status, out, len(errors.splitlines())) == (2, "", 1)
    assert message in errors


def test_output_is_utf8_whatever_the_locale(python):
    out = python("-m", "motif_model", "inspect", "graph.tsv", PYTHONIOENCODING="cp1252")
    assert "東京" in out


def test_the_command_line_starts_without_pytorch(python):
    code = "import sys, motif_bench.cli; print({'torch', 'numba'} & set(sys.modules))"
    assert python("-c", code) == "set()\n"  # it imports the commands of motif-model too
