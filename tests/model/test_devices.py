"""Every command on a device that is not the CPU: a GPU if there is one, and an emulated one."""

import json
import os
import re
from pathlib import Path

import pytest
import torch

import motif_model as mm
from motif_model import devices
from motif_model.cli import app
from motif_model.tasks import scorers
from motif_model.training import run as training_run
from motif_theory import read_graph, read_triples

EMULATED = os.environ.get("MOTIF_TEST_EMULATED") == "1"
if EMULATED:
    import emulated_device

DEVICE = "emulated" if EMULATED else "cuda"
on_a_device = pytest.mark.skipif(not (EMULATED or torch.cuda.is_available()), reason="needs a GPU")
counted = pytest.mark.skipif(not EMULATED, reason="runs within test_on_an_emulated_device")
FAMILY = Path(__file__).parents[2] / "examples/family.tsv"


@pytest.fixture(params=["default", "paper"])
def model(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if request.param == "paper":
        mm.save_model(mm.MotifModel.seeded(mm.ModelConfig(width=16), 0), "paper")
    return request.param


def numbers(value):
    """The floats of a command's JSON. Names that tie may come in either order."""
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key != "seconds"]
    if isinstance(value, list):
        return [number for item in value for number in numbers(item)]
    return [value] * isinstance(value, float)


@on_a_device
@pytest.mark.parametrize(
    "command",
    [
        ("predict", "--head", "Ada", "--relation", "grandparent of"),
        ("predict", "--head", "Ada", "--tail", "Gita"),
        ("score", "links.csv"),
        ("missing",),
        ("explain", "--head", "Ada", "--relation", "grandparent of", "--tail", "Gita", "--top", 1),
        ("embed", "--relation", "parent of"),
        ("evaluate",),
    ],
    ids=lambda command: command[0],
)
def test_a_command_gives_what_it_gives_on_the_cpu(run, model, command):
    Path("links.csv").write_text("Ada,parent of,Cleo\nAda,parent of,Leo\n")
    results = []
    for device in "cpu", DEVICE:
        options = "--model", model, "--device", device, "--json"
        status, out, errors = run(app, command[0], FAMILY, *command[1:], *options)
        assert status == 0, errors
        results.append(numbers(json.loads(out)))
    assert results[0]
    assert results[1] == pytest.approx(results[0], abs=1e-3)


@on_a_device
def test_doctor(run):
    assert run(app, "doctor", "--device", DEVICE)[0] == 0


@on_a_device
@pytest.mark.parametrize("loss", ["adversarial", "softmax"])
def test_a_resumed_training_equals_an_unbroken_one(model, loss):
    options = {"init": model, "loss": loss, "device": DEVICE, "validate_every": 2, "negatives": 8}
    options["decay"] = False  # which a longer run would stretch
    whole = mm.train(FAMILY, "whole", steps=4, **options)
    mm.train(FAMILY, "broken", steps=2, **options)
    mm.train(FAMILY, "broken", steps=4, resume=True, **options)
    logs = (Path(name, "metrics.jsonl").read_text().splitlines() for name in ("whole", "broken"))
    losses = [[json.loads(line)["loss"] for line in log[1:]] for log in logs]
    assert losses[0] == pytest.approx(losses[1], abs=1e-4)
    assert whole.model.device.type == DEVICE


@on_a_device
def test_a_module_of_a_user_gets_its_ids_on_the_device(tmp_path):
    model, places = mm.load_model(device=DEVICE), set()
    for module in model, model.relation_encoder, model.entity_encoder:
        module.register_forward_pre_hook(
            lambda _, inputs: places.update(x.device.type for x in inputs if torch.is_tensor(x))
        )
    with pytest.warns(UserWarning, match="hooks"):
        mm.train(FAMILY, tmp_path, init=model, steps=1, device=DEVICE)
    assert places == {DEVICE}


@counted
def test_running_out_of_memory_halves_the_parts(monkeypatch, tmp_path):
    model, graph = mm.load_model(device=DEVICE), read_graph(FAMILY)
    ring = [(f"e{i}", "next", f"e{i + 1}") for i in range(500)] + graph.triples()
    expected = mm.evaluate(ring, model=model).mrr
    monkeypatch.setitem(emulated_device.limits, "bytes", 500 * 64 * 4 * 5)
    assert mm.evaluate(ring, model=model).mrr == pytest.approx(expected)
    monkeypatch.setattr(training_run, "to_store", lambda *_: None)  # minutes, in parts this small
    assert mm.train(ring, tmp_path, init=model, steps=1, device=DEVICE).steps == 1


@counted
@pytest.mark.parametrize("name", ["default", "motif_3g.pth"])
def test_a_batch_on_fb15k237_has_few_launches(shared, datasets, name, monkeypatch):
    monkeypatch.setattr(scorers, "free_bytes", lambda _: 78 * 2**30)  # an H100's
    model = mm.load_model(name if name == "default" else shared / "checkpoints" / name, DEVICE)
    graph = read_graph(datasets / "FB15k237/train.txt")
    links = read_triples(datasets / "FB15k237/test.txt")[:64]
    mm.score(graph, links[:1], model=model)  # the indices go to the device once
    emulated_device.counts.clear()
    mm.score(graph, links, model=model)
    print(name, counts := emulated_device.counts)
    assert 20 < counts["launches"] <= 300
    assert 0 < counts["synchronisations"] <= 10
    assert counts["longest piece"] == 512


@pytest.mark.skipif(EMULATED, reason="is the caller")
def test_on_an_emulated_device(python):
    pytest.importorskip("triton")
    out = python("-m", "pytest", __file__, "-q", MOTIF_TEST_EMULATED="1")
    assert re.search(r"^\d\d+ passed", out, re.MULTILINE), out


def test_a_gpu_that_cannot_be_used_gives_way_to_the_cpu(monkeypatch, capsys):
    def tried(name):
        if name == "cuda":
            raise RuntimeError("Failed to find C compiler.")
        return torch.device(name)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(devices, "_tried", tried)
    devices._default_device.cache_clear()
    chosen = [mm.choose_device(None).type for _ in range(2)]
    devices._default_device.cache_clear()
    assert (chosen, capsys.readouterr().err.count("C compiler")) == (["cpu"] * 2, 1)
