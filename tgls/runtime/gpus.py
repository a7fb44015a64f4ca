"""Counts this machine's GPUs and shares them out, without torch, whose import takes seconds."""

import errno
import os
import re
import socket
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

DEVICE_FILES, SOCKETS = Path("/dev"), Path("/proc/net/unix")


def count_gpus() -> int:
    """Those of this machine that the environment leaves in view."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible in ("", "-1") or os.environ.get("TGLS_DEVICE") == "cpu":
        return 0
    return min(_installed(), len(visible.split(","))) if visible else _installed()


def _installed() -> int:
    """A broken driver lists none, but their device files still show them."""
    with suppress(OSError, subprocess.SubprocessError):
        listing = subprocess.check_output(["nvidia-smi", "-L"], text=True, timeout=30)
        return sum(line.startswith("GPU ") for line in listing.splitlines())
    return len(list(DEVICE_FILES.glob("nvidia[0-9]*")))


def free_memory() -> dict[str, int]:
    """The free MiB of each GPU that the driver lists, by its UUID."""
    query = ["nvidia-smi", "--query-gpu=uuid,memory.free", "--format=csv,noheader,nounits"]
    with suppress(OSError, subprocess.SubprocessError):
        listing = subprocess.check_output(query, text=True, timeout=30)
        return {name: int(free) for name, free in re.findall(r"GPU-(\S+), (\d+)", listing)}
    return {}


def claim(names: Sequence[str]) -> tuple[int, socket.socket]:
    """The index of the GPU with the fewest claims, and a new one on it, which lasts until closed.

    A claim is a name among Linux's abstract sockets. Unlike a lock file, it needs no folder that
    every user may write to, and it ends with its process.
    """
    mark, listed = socket.socket(socket.AF_UNIX), SOCKETS.read_text(errors="replace").split()
    prefixes = [f"tgls-gpu-{name}-" for name in names]
    taken = [{word[1:] for word in listed if word.startswith(f"@{prefix}")} for prefix in prefixes]
    while True:
        index = taken.index(min(taken, key=len))
        turns = (f"{prefixes[index]}{turn}" for turn in count())
        name = next(turn for turn in turns if turn not in taken[index])
        if _binds(mark, f"\0{name}"):
            return index, mark
        taken[index].add(name)  # Another process was quicker.


def _binds(mark: socket.socket, name: str) -> bool:
    try:
        mark.bind(name)
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        return False
    return True
