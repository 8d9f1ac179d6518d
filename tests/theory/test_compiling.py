import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import motif_theory

PROGRAM = """
import numpy as np
from motif_theory.lifting import triangles
closed = triangles.on_triangles(np.array([[0, 0, 1], [1, 0, 2], [0, 0, 2], [2, 0, 3]]), 4)
print(closed.sum(), sum(triangles._closed_pairs.stats.cache_hits.values()))
"""


@pytest.mark.parametrize("home_is_writable", [True, False])
def test_a_read_only_install_and_two_processes_at_once(tmp_path, home_is_writable):
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(motif_theory.__file__).parent, tmp_path / "motif_theory", ignore=ignore)
    # Not even root can write into a folder where a file has its name.
    for blocked in ["motif_theory/lifting/__pycache__", *["cache"] * (not home_is_writable)]:
        (tmp_path / blocked).touch()
    places = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "HOME": str(tmp_path / "cache")}
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"} | places

    def outputs(count):
        options = {"cwd": tmp_path, "env": environment, "stdout": subprocess.PIPE, "text": True}
        started = [
            subprocess.Popen([sys.executable, "-c", PROGRAM], **options) for _ in range(count)
        ]
        return [process.communicate()[0].split() for process in started]

    assert [found for found, _ in outputs(1 + home_is_writable)] == ["3"] * (1 + home_is_writable)
    assert not home_is_writable or outputs(1) == [["3", "1"]]
