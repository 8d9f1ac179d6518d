"""Files of every format version open, and mean what they meant.

Each folder of ``stored`` was written by the code of its version. Never write one again.
"""

import json
import shutil
from pathlib import Path

import pytest

import motif_model as mm
from motif_bench.experiments.store import Store
from motif_theory import verify

STORED = Path(__file__).parent / "stored"
GRAPH = STORED / "family.tsv"
versions = pytest.mark.parametrize("folder", sorted(STORED.glob("v*")), ids=lambda path: path.name)


def expected(folder):
    return json.loads((folder / "expected.json").read_text())


def scores(folder, model):
    return [link.score for link in mm.score(GRAPH, expected(folder)["links"], model=model)]


@versions
@pytest.mark.parametrize("name", ["model", "run"])
def test_a_model_gives_its_scores(folder, name):
    stored = json.loads((folder / name / "config.json").read_text())
    assert f"v{stored['format_version']}" == folder.name
    assert scores(folder, folder / name) == pytest.approx(expected(folder)[name], abs=1e-5)


@versions
def test_a_run_goes_on_as_it_would_have(folder, tmp_path):
    shutil.copytree(folder / "run", tmp_path / "run")
    mm.train(GRAPH, tmp_path / "run", steps=8, resume=True, device="cpu")
    log = (tmp_path / "run/metrics.jsonl").read_text().splitlines()
    # Dropout is drawn for each thread's part of a batch, so only stored steps are exact anywhere.
    losses, before = [json.loads(line)["loss"] for line in log], expected(folder)["longer_losses"]
    assert (len(losses), losses[:4]) == (8, before[:4])


def test_each_pretrained_model_gives_its_pinned_logits():
    first = STORED / "v1"
    released, shipped = scores(first, first / "pretrained"), scores(first, None)
    assert released == pytest.approx(expected(first)["default"], abs=1e-4)
    assert shipped == pytest.approx(
        [
            2.73698,
            -1.36668,
            2.73698,
            -3.90661,
            -1.94547,
            -3.90661,
            -5.4798,
            -7.53406,
            -9.28741,
            -0.42277,
            0.0748,
            -3.84979,
        ],
        abs=1e-4,
    )


@pytest.mark.parametrize("version", [1, 2])
def test_a_certificate(version):
    path = STORED / f"v{version}/proof/certificate.json"
    assert json.loads(path.read_text())["format_version"] == version
    assert [check.passed for check in verify(path.parent)] == [True] * 3


def test_a_result():
    (run,) = Store(STORED / "v1/results").runs("zero-shot")
    assert (run.dataset, round(run.metrics["mrr"], 3)) == ("WN-v1", 0.717)
    assert Store(STORED / "v1/results").find(run) == run
