"""Progress and Ctrl-C, in real processes."""

import os
import pty
import signal
import subprocess
import sys

import pytest

ENDLESS = """
import numba, typer
from motif_theory.cli.common import CommandLine
from motif_theory.compiling import interruptibly
from motif_theory.output.progress import stage

@numba.njit("float64(float64)", nogil=True)
def endless(x):
    while x > 0:
        x = x % 7 + 1
    return x

app = CommandLine("")

@app.command()
def work():
    with stage("Working hard"):
        {}

app(["work"])
"""


@pytest.mark.parametrize("call", ["endless(1.0)", "interruptibly(endless, 1.0)"])
def test_a_kernel_that_never_ends_shows_progress_and_yields_to_ctrl_c(call):
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [sys.executable, "-c", ENDLESS.format(call)],
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as child:
        os.close(terminal)
        shown = b""
        try:
            while b"Working hard" not in shown:
                shown += os.read(screen, 4096)
            child.send_signal(signal.SIGINT)
            assert child.wait(60) == 130
        finally:
            child.kill()
    shown += os.read(screen, 65536)
    os.close(screen)
    assert b"Traceback" not in shown
    assert shown.rfind(b"\x1b[?25h") > shown.rfind(b"\x1b[?25l")  # the cursor is back
