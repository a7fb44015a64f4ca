"""Counts this machine's GPUs and shares them out, without torch, whose import takes seconds."""

import errno
import os
import socket
import subprocess
from collections.abc import Sequence
from itertools import count


def count_gpus() -> int:
    """Those that the driver lists, unless the environment rules them all out."""
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if hidden or os.environ.get("TGLS_DEVICE") == "cpu":
        return 0
    try:
        listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return 0
    return sum(line.startswith("GPU ") for line in listing.stdout.splitlines())


def claim(names: Sequence[str]) -> tuple[int, socket.socket]:
    """The index of the GPU with the fewest claims, and a new one on it, which lasts until closed.

    A claim is a name among Linux's abstract sockets. Unlike a lock file, it needs no folder that
    every user may write to, and it ends with its process.
    """
    mark = socket.socket(socket.AF_UNIX)
    places = ((turn, index) for turn in count() for index in range(len(names)))
    return next(i for turn, i in places if _binds(mark, f"\0tgls-gpu-{names[i]}-{turn}")), mark


def _binds(mark: socket.socket, name: str) -> bool:
    try:
        mark.bind(name)
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        return False
    return True
