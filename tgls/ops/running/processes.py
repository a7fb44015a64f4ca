"""Child processes that never outlive this one, not even after `kill -9`."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import copy_context
from typing import Any

GRACE_SECONDS = 10.0
# Only this process holds the other end of its stdin, so `read` returns when this process dies.
_WATCHDOG = ("/bin/sh", "-c", "trap '' HUP; read -r _; kill -s KILL 0")


@contextmanager
def tethered(command: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Runs `command` in a process group of its own, which ends with the block or with us.

    The watchdog starts first and leads the group, so the command is never without it.
    A terminal's Ctrl-C does not reach the group: it is ended here, in its turn.
    """
    with (
        subprocess.Popen(_WATCHDOG, stdin=subprocess.PIPE, process_group=0) as watchdog,
        subprocess.Popen(
            command, stdin=subprocess.DEVNULL, process_group=watchdog.pid, **options
        ) as process,
    ):
        try:
            yield process
        finally:
            _end_group(watchdog, process)


@contextmanager
def relayed(listener: Callable[[str], None]) -> Iterator[int]:
    """Yields a descriptor for children to write to. Each of their lines goes to `listener`."""
    reading, writing = os.pipe()

    def relay() -> None:
        with os.fdopen(reading, encoding="utf-8", errors="replace") as lines:
            for line in lines:
                listener(line.rstrip())

    thread = threading.Thread(target=copy_context().run, args=[relay], daemon=True)
    thread.start()
    try:
        yield writing
    finally:
        os.close(writing)
        thread.join(GRACE_SECONDS)


def _end_group(leader: subprocess.Popen[bytes], member: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + GRACE_SECONDS
    try:
        _signal_group(leader.pid, signal.SIGTERM)
        while time.monotonic() < deadline and _signal_group(leader.pid, 0):
            time.sleep(0.02)
            for child in (leader, member):
                child.poll()  # A child stays in its group until it is reaped.
    finally:
        _signal_group(leader.pid, signal.SIGKILL)


def _signal_group(group: int, number: int) -> bool:
    """Sends a signal to a process group. Returns False once the group is empty."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)
        return True
    return False
