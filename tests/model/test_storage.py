import errno
import json
import os
import shutil

import pytest
import torch

from motif_model import ModelConfig, MotifModel, load_model, predict, save_model
from motif_model.models import storage
from motif_model.models.config import TrainingGraph
from motif_theory import InputError
from oracles import random_graph

CONFIG = ModelConfig("ingram + a(x,y), a(y,z)", width=6, entity_layers=2, message="add")


@pytest.fixture
def folder(tmp_path):
    save_model(MotifModel(CONFIG), tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_a_model_comes_back_whole(tmp_path, dtype):
    model = MotifModel(CONFIG).to(dtype)
    model.trained_on = (TrainingGraph.of(random_graph(5, 2, 9), "Zürich"),)
    save_model(model, tmp_path)
    random_state = torch.get_rng_state()
    loaded = load_model(tmp_path, "cpu")
    assert torch.equal(torch.get_rng_state(), random_state)
    assert (loaded.config, loaded.trained_on, loaded.training) == (CONFIG, model.trained_on, False)
    torch.testing.assert_close(loaded.state_dict(), model.state_dict(), rtol=0, atol=0)
    stored = json.loads((tmp_path / "config.json").read_text())
    assert stored["format_version"] == 2
    assert stored["model"]["motifs"][0] == {"name": "h2h", "facts": "a(x,y), b(x,z)"}


def test_a_model_is_not_overwritten_by_accident_or_by_half(folder, monkeypatch):
    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(InputError, match="already holds a model"):
        save_model(MotifModel(), folder)

    def full_disk(descriptor):
        if os.fstat(descriptor).st_size < 10_000:  # the weights fit, and the configuration does not
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(InputError, match="No space left"):
        save_model(MotifModel(), folder, overwrite=True)
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version": 2', '"format_version": 3', "format version is 3"),
        ('"width": 6', '"width": 8', "has the shape"),
        ('"width": 6', '"width": "6"', "type int"),
        ('"entity_layers": 2', '"entity_layers": 3', "is missing"),
        ('"entity_layers": 2', '"entity_layers": 1', "not part of this model"),
        ('"trained_on"', '"other"', "'trained_on' is missing"),
        ("{", "[", r"config\.json: Expecting"),
    ],
)
def test_a_mismatched_configuration(folder, old, new, message):
    path = folder / "config.json"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        load_model(folder)


def test_the_default_model_is_read_once_and_never_shared_with_a_user(monkeypatch):
    graph, query = random_graph(9, 2, 20), {"head": "e1", "relation": "r0"}
    before = predict(graph, **query)
    monkeypatch.setattr(storage, "_read_folder", None)
    load_model().decoder.output.bias.data += 1
    assert predict(graph, **query) == before


def test_the_hub_gets_the_revision(folder, monkeypatch):
    asked = {}
    monkeypatch.setattr(
        "huggingface_hub.snapshot_download", lambda _, **k: asked.update(k) or folder
    )
    load_model("hf://someone/model", revision="v2", local_files_only=True)
    assert (asked["revision"], asked["local_files_only"]) == ("v2", True)


def test_truncated_weights(folder):
    os.truncate(folder / "model.safetensors", 9000)
    with pytest.raises(InputError, match="damaged"):
        load_model(folder)


def test_partly_zeroed_weights(folder):
    path = folder / "model.safetensors"
    content = path.read_bytes()
    path.write_bytes(content[:-500] + bytes(500))
    with pytest.raises(InputError, match="checksum is wrong"):
        load_model(folder)


def test_a_checkpoint_never_runs_code(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"model": MakesAFolder()}, tmp_path / "bad.pth")
    with pytest.raises(InputError, match="never loaded"):
        load_model(tmp_path / "bad.pth")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "content", [[1], {"model": {"weight": 1}}, {"model": {"weight": torch.ones(1)}}]
)
def test_another_kind_of_checkpoint(tmp_path, content):
    torch.save(content, tmp_path / "other.pth")
    with pytest.raises(InputError, match="not a checkpoint of MOTIF or ULTRA"):
        load_model(tmp_path / "other.pth")


def test_only_an_id_goes_to_hugging_face(folder, monkeypatch):
    asked = []
    monkeypatch.chdir(folder.parent)
    monkeypatch.setattr(
        "huggingface_hub.snapshot_download", lambda id_, **_: asked.append(id_) or folder
    )
    shutil.copytree(folder, "models/best")
    assert load_model("someone/model").config == CONFIG
    for typo in "modle", "model/nested", "checkpoints/motif.pth", "modles/best", "out/best":
        with pytest.raises(InputError, match="no such file or folder"):
            load_model(typo)
    assert load_model("hf://modles/best").config == CONFIG
    assert asked == ["someone/model", "modles/best"]
