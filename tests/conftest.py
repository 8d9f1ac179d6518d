import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Idle threads of PyTorch would spin on the cores that the other workers need.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

SHARED = Path(os.environ.get("MOTIF_SHARED") or Path(__file__).parents[2] / "shared").resolve()
collect_ignore = ["emulated_device.py"]  # importing it changes PyTorch

_COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=100, derandomize=True, **_COMMON)
settings.register_profile("thorough", max_examples=10_000, derandomize=False, **_COMMON)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "checkpoints").is_dir():
        reason = "needs the released checkpoints, golden logits and data sets in ../shared"
        (pytest.fail if os.environ.get("MOTIF_REQUIRE_SHARED") else pytest.skip)(reason)
    return SHARED


@pytest.fixture(scope="session")
def datasets(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("datasets")
    with tarfile.open(shared / "datasets.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture
def run(capsys):
    """Runs a command line in this process, and returns its status, output and errors."""

    def run(app, *arguments):
        with pytest.raises(SystemExit) as exit_:
            app([str(argument) for argument in arguments])
        return exit_.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def python():
    """Runs a new interpreter, which must succeed, and returns its output."""

    def python(*arguments, **environment):
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return python


def pytest_terminal_summary(terminalreporter):
    for report in terminalreporter.getreports(""):  # those of teardowns, from every worker
        if sides := dict(getattr(report, "user_properties", ())).get("sides"):
            terminalreporter.line(f"{report.head_line}\n    {sides}")
