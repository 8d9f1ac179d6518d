"""Times the commands from start to exit, on each shape at two sizes."""

import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from motif_bench.synthetic.large_graphs import as_lines
from motif_bench.synthetic.shapes import SHAPES, shape_facts

GROWTH = 10
# {0}, {1} and {2} are the names of a fact.
COMMANDS = {
    "inspect": "inspect graph.tsv",
    "split": "split graph.tsv --out parts",
    "predict": "predict graph.tsv --head {0} --relation {1}",
    "relation": "predict graph.tsv --head {0} --tail {2}",
    "score": "score graph.tsv link.tsv",
    "explain": "explain graph.tsv --head {0} --relation {1} --tail {2}",
    "embed": "embed graph.tsv --relation {1}",
    "missing": "missing graph.tsv",
    "audit": "audit graph.tsv",
    "rules": "rules graph.tsv",
    "evaluate": "evaluate graph.tsv link.tsv",
    "train": "train graph.tsv --valid link.tsv --steps 2 --out run",
}
_WITHOUT_A_MODEL = "inspect", "split", "rules"
_NOISE_SECONDS = 1.0
_MOST_SECONDS = 120


def time_scaling(shape: str, command: str, model: str, device: str, scale: float) -> dict[str, Any]:
    """``beyond_linear`` is true if ten times the facts add over fifteen times the seconds, both
    counted from the time on a tiny graph, or if the command fails or is cut off.
    """
    most = max(round(SHAPES[shape][1] * scale), 20 * GROWTH)
    sizes = [20, most // GROWTH, most]
    runs = [_run(shape, facts, command, model, device) for facts in sizes]
    start, small, large = (math.inf if seconds is None else seconds for seconds, _ in runs)
    allowed = 1.5 * GROWTH * max(small - start, _NOISE_SECONDS / 2)
    return {
        "shape": shape,
        "command": command,
        "facts": sizes[1:],
        "seconds": [seconds for seconds, _ in runs[1:]],
        "peak_bytes": runs[-1][1],
        "beyond_linear": large == math.inf or large - start > allowed,
    }


def _run(
    shape: str, size: int, command: str, model: str, device: str
) -> tuple[float | None, int | None]:
    """The seconds, or None if it did not finish, and the peak memory where the system says."""
    facts = shape_facts(shape, size)
    link = as_lines(facts[[len(facts) // 2]])
    arguments = COMMANDS[command].format(*link.decode().split()).split()
    if command not in _WITHOUT_A_MODEL:
        source = str(Path(model).resolve()) if Path(model).exists() else model
        arguments += ["--init" if command == "train" else "--model", source, "--device", device]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "graph.tsv").write_bytes(as_lines(facts))
        Path(folder, "link.tsv").write_bytes(link)
        line, started, peak = (
            [sys.executable, "-m", "motif_model", *arguments],
            time.perf_counter(),
            None,
        )
        with subprocess.Popen(
            line, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as child:
            while child.poll() is None and time.perf_counter() - started < _MOST_SECONDS:
                peak = peak_bytes(child.pid) or peak
                time.sleep(0.02)
            seconds = time.perf_counter() - started
            child.kill()
    return seconds if child.returncode == 0 else None, peak


def peak_bytes(process: int | None = None) -> int | None:
    """Linux only. getrusage would report the peak of the parent process too."""
    try:
        status = Path(f"/proc/{process or os.getpid()}/status").read_text()
    except OSError:
        return None
    peak = status.partition("VmHWM:")[2].split()
    return int(peak[0]) * 1024 if peak else None
