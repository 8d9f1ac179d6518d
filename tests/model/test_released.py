"""The authors' checkpoints give the authors' numbers."""

import json

import pytest
import torch

from motif_model import evaluate, load_model, predict, save_model, use_backend
from motif_theory import read_graph, read_triples


@pytest.mark.parametrize("backend", ["numba", "reference", "triton"])
@pytest.mark.parametrize("checkpoint", ["motif_3g", "ultra_3g", "ultra_50g"])
@pytest.mark.parametrize(("name", "tolerance"), [("tiny", 1e-4), ("FB-v1", 2e-3)])
def test_golden_logits(shared, datasets, tmp_path, name, tolerance, checkpoint, backend):
    if backend == "triton" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    paths = {"tiny": shared / "golden/tiny.tsv", "FB-v1": datasets / "FB-v1/fb237_v1_ind/train.txt"}
    graph = read_graph(paths[name])
    save_model(load_model(shared / f"checkpoints/{checkpoint}.pth"), tmp_path)
    model = load_model(tmp_path, "cuda" if backend == "triton" else "cpu")
    for query in json.loads((shared / f"golden/{name}.{checkpoint}.json").read_text())["queries"]:
        expected = query.pop("scores")
        with use_backend(backend):
            answers = predict(graph, **query, top=None, keep_known=True, model=model)
        scores = {a.tail if "head" in query else a.head: a.score for a in answers}
        assert scores == pytest.approx(expected, abs=tolerance, rel=0)


@pytest.mark.parametrize(
    ("folder", "checkpoint", "mrr"),
    [
        ("WN-v1/WN18RR_v1_ind", "motif_3g", 0.6808),
        ("FB-v1/fb237_v1_ind", "motif_3g", 0.5047),
        ("WN-v1/WN18RR_v1_ind", "ultra_3g", 0.5929),
        ("FB-v1/fb237_v1_ind", "ultra_3g", 0.4863),
    ],
)
def test_mrr(shared, datasets, folder, checkpoint, mrr):
    folder = datasets / folder
    targets = read_triples(folder / "valid.txt") + read_triples(folder / "test.txt")
    result = evaluate(folder / "train.txt", targets, model=shared / f"checkpoints/{checkpoint}.pth")
    assert result.mrr == pytest.approx(mrr, abs=5e-4)


def test_released_weights_know_their_graphs(shared):
    model = load_model(shared / "checkpoints/motif_3g.pth")
    assert [graph.name for graph in model.trained_on] == ["FB15k237", "WN18RR", "CoDEx-M"]
