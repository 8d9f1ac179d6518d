"""Training and evaluation as real processes: killed, and under torchrun over gloo on loopback."""

import json
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch

from motif_model import ModelConfig, MotifModel, evaluate, load_model, save_model, train
from motif_model.cli import app
from motif_model.training.folder import STATE_FILE
from motif_model.training.state import TrainingState
from oracles import random_graph


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, facts, seed in ("graph.tsv", 120, 0), ("targets.tsv", 23, 1):
        triples = random_graph(30, 3, facts, seed).triples()
        Path(name).write_text("".join("\t".join(fact) + "\n" for fact in triples))


@pytest.fixture
def torchrun(python):
    def torchrun(command):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        launch = f"--nproc-per-node 2 --master-addr 127.0.0.1 --master-port {port} -m motif_model"
        arguments = f"-m torch.distributed.run {launch} {command} --device cpu --json".split()
        return json.loads(python(*arguments, GLOO_SOCKET_IFNAME=socket.if_indextoname(1)))

    return torchrun


def logged_steps(folder):
    path = Path(folder, "metrics.jsonl")
    return len(path.read_text().splitlines()) if path.exists() else 0


def test_resuming_after_ctrl_c_and_kill(run):
    command = "train graph.tsv --steps 60 --validate-every 2 --width 16 --layers 2 --device cpu"
    assert run(app, *command.split(), "--out", "unbroken")[0] == 0
    again = [*command.split(), "--out", "broken", "--resume"]
    Path("broken").mkdir()
    for stop, status in (signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL):
        before, deadline = logged_steps("broken"), time.monotonic() + 120
        with subprocess.Popen(
            [sys.executable, "-m", "motif_model", *again],
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        ) as child:
            while logged_steps("broken") < before + 4 and time.monotonic() < deadline:
                time.sleep(0.01)
            child.send_signal(stop)
            assert "Traceback" not in child.communicate()[1]
        assert child.returncode == status
    assert logged_steps("broken") < 60
    assert json.loads(run(app, *again, "--json")[1])["steps"] == 60
    for name in "model.safetensors", "metrics.jsonl":
        assert Path("broken", name).read_bytes() == Path("unbroken", name).read_bytes()


def test_two_ranks_train_as_one_process_does(torchrun):
    config = ModelConfig("path3+a(x,x)", width=8, relation_layers=2, entity_layers=2, dropout=0.0)
    save_model(MotifModel.seeded(config, 0).double(), "start")
    options = {"init": "start", "steps": 6, "batch_size": 7, "validate_every": 2}
    alone = train("graph.tsv", "alone", learning_rate=0.01, device="cpu", **options)
    flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in options.items())
    shared = torchrun(f"train graph.tsv --out shared {flags} --learning-rate 0.01 --accumulation 2")
    assert (alone.best_step, alone.mrr) == (shared["best_step"], shared["mrr"])
    states = [TrainingState.load(Path(name, STATE_FILE)) for name in ("alone", "shared")]
    torch.testing.assert_close(*(state.weights for state in states))
    logs = [Path(name, "metrics.jsonl").read_text().splitlines() for name in ("alone", "shared")]
    torch.testing.assert_close(*([json.loads(line) for line in log] for log in logs))


def test_sharded_evaluation_gives_the_metrics_of_one_process(torchrun):
    save_model(MotifModel.seeded(ModelConfig(width=16), 0), "model")
    alone = evaluate("graph.tsv", "targets.tsv", model=load_model("model", "cpu")).to_dict()
    shared = torchrun("evaluate graph.tsv targets.tsv --model model")
    assert shared | {"seconds": 0} == alone | {"seconds": 0}


def test_a_pool_that_is_forked_after_a_prediction_answers(python):
    program = """
import multiprocessing, torch, motif_model as mm
def ask(head):
    torch.ones(10**6).add(1)  # large enough for PyTorch's threads
    return mm.predict("graph.tsv", head=head, relation="r0", model=model)[0].tail
model = mm.load_model(device="cpu")
here = ask("e1")
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map_async(ask, ["e1"] * 2).get(60) == [here] * 2)
"""
    assert python("-c", program) == "True\n"
