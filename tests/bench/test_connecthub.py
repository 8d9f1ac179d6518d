import json

import pytest

from motif_bench.cli import app
from motif_bench.synthetic.connecthub import _is_separable, motif_sets
from motif_bench.synthetic.connecthub_data import split, task
from motif_model import ModelConfig


@pytest.mark.parametrize(
    ("k", "graphs", "links"),
    [
        (2, (7, 3), 360 + 210),
        (3, (7, 3), 1642 + 1078),
        (4, (4, 2), 824 + 1058),
        (5, (1, 1), 112 + 224),
        (6, (1, 1), 238 + 476),
    ],
)
def test_the_totals_of_table_6(k, graphs, links):
    training, test = split(k, seed=0)
    assert (len(training.class_sizes), len(test.class_sizes)) == graphs
    assert len(training.links) + len(test.links) == links
    assert set(training.graph.relations) & set(test.graph.relations) == {"q"}


@pytest.mark.parametrize("distinct", [True, False])
@pytest.mark.parametrize("k", [2, 3, 4])
def test_only_the_widest_star_separates_the_classes(k, distinct):
    configs = [ModelConfig(motifs, distinct=distinct) for motifs in motif_sets(k)]
    assert [_is_separable(task(k, [k + 1, k + 2]), c) for c in configs] == [False] * k + [True]


def test_a_column_of_table_1(run):
    assert [
        (cell["motifs"], cell["accuracy"], cell["separable"])
        for cell in json.loads(run(app, "connecthub", "--k", 2, "--json")[1])
    ] == [("ultra", 0.5, False), ("star2", 0.5, False), ("star3", 1.0, True)]


def test_plain_output(run):
    status, out, _ = run(app, "connecthub", "--k", 2, "--seed", 0, "--seed", 1, "--epochs", 1)
    assert status == 0
    assert "star2   0.50/0.50 no" in out
    assert "570        3 to 12" in out
    assert run(app, "connecthub", "--k", 7)[0] == 2
