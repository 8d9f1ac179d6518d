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


def test_a_stale_damaged_or_full_cache_changes_no_result(tmp_path, python):
    helper = "from motif_theory.compiling import helper\n@helper\ndef value():\n    return {}\n"
    (tmp_path / "motif_helper.py").write_text(helper.format(1))
    (tmp_path / "motif_user.py").write_text(
        "from motif_helper import value\nfrom motif_theory.compiling import kernel\n"
        "@kernel\ndef get():\n    return value()\n"
    )

    def result(first="pass"):
        program = f"{first}; from motif_user import get; print(get(), len(get.stats.cache_hits))"
        places = {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return python("-B", "-c", program, **places).split()

    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99))"
    assert [result(full), result(), result()] == [["1", "0"], ["1", "0"], ["1", "1"]]
    (tmp_path / "motif_helper.py").write_text(helper.format(2))
    assert result() == ["2", "0"]
    for ending in "nbc", "nbi":
        (path,) = tmp_path.rglob(f"*.{ending}")
        content = path.read_bytes()
        path.write_bytes(content[:60] + bytes(len(content) - 70) + content[-10:])
        assert result() == ["2", "0"]
    assert result() == ["2", "1"]
