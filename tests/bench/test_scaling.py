import json

import numpy as np
import pytest

from motif_bench.cli import app
from motif_bench.synthetic.shapes import SHAPES, shape_facts
from motif_bench.timing import scaling
from motif_model import predict
from motif_theory import Graph


@pytest.mark.parametrize("shape", SHAPES)
def test_the_pretrained_model_answers_on_every_shape(shape):
    facts = shape_facts(shape, 500 if shape == "typed" else 5000)  # its calibration is the slowest
    graph = Graph.from_triples(np.char.mod("%d", facts).tolist())
    head, relation, _ = graph.triples()[0]
    assert len(predict(graph, head=head, relation=relation, keep_known=True)) == 10


def test_a_command_is_timed(run):
    options = "--shape dense --command inspect --scale 0.001 --json"
    (row,) = json.loads(run(app, "speed", *options.split())[1])
    assert (row["facts"], min(row["seconds"]) > 0) == ([30, 300], True)


@pytest.mark.parametrize(
    ("seconds", "status"),
    [(lambda n: 3 + n / 1e4, 0), (lambda n: 3 + (n / 3e4) ** 2, 1), (lambda n: None, 1)],
)
def test_growth_beyond_linear_is_flagged(run, monkeypatch, seconds, status):
    monkeypatch.setattr(scaling, "_run", lambda _, facts, *__: (seconds(facts), None))
    code, out, _ = run(app, "speed", "--shape", "power")
    assert (code, out.count("beyond linear")) == (status, status * len(scaling.COMMANDS))
