"""Ctrl-C ends a command promptly, also while compiled code keeps Python from noticing it."""

import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

INTERRUPTED = 130
_GRACE_SECONDS = 1.2


@contextmanager
def prompt_interrupts() -> Iterator[None]:
    """A command has a moment to end by itself. Our files are whole wherever it is cut off."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    heard, told = socket.socketpair()
    ended = threading.Event()

    def watch() -> None:
        while signals := heard.recv(16):
            if signal.SIGINT in signals and not ended.wait(_GRACE_SECONDS):
                if sys.stderr.isatty():
                    os.write(2, b"\r\x1b[2K\x1b[?25h")  # take any bar away, and show the cursor
                os._exit(INTERRUPTED)

    told.setblocking(False)
    previous = signal.set_wakeup_fd(told.fileno())
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    except (KeyboardInterrupt, SystemError) as error:
        cause: BaseException | None = error  # numba wraps one that comes as a kernel returns
        while cause and not isinstance(cause, KeyboardInterrupt):
            cause = cause.__cause__ or cause.__context__
        if not cause:
            raise
        raise SystemExit(INTERRUPTED) from None
    finally:
        signal.set_wakeup_fd(previous)
        ended.set()
        told.close()
        watcher.join()
        heard.close()
