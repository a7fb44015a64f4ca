"""Makes the runs on one machine take turns at its GPUs, through a global limit in Prefect."""

import os
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from prefect import get_client
from prefect.concurrency.sync import concurrency
from prefect.exceptions import ObjectNotFound

# A holder renews its lease. The server frees the slot of a killed one when the lease runs out.
LEASE_SECONDS = 60


def limit_name() -> str:
    return f"tgls-gpu-{socket.gethostname()}"


def count_gpus() -> int:
    """Counts the GPUs that stages may use, without torch, whose import takes seconds."""
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if hidden or os.environ.get("TGLS_DEVICE") == "cpu":
        return 0
    try:
        listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return 0
    return sum(line.startswith("GPU ") for line in listing.stdout.splitlines())


@contextmanager
def gpu_slot(slots: int | None, wanted: int = 1) -> Iterator[None]:
    """Waits for `wanted` of the `slots`, by default one for each GPU. With none, never waits."""
    if not (slots := slots or count_gpus()):
        yield
        return
    with get_client(sync_client=True) as client:
        client.upsert_global_concurrency_limit_by_name(limit_name(), slots)
    # Not strict: that would also end a night's training for one missed renewal.
    with concurrency(limit_name(), occupy=min(wanted, slots), lease_duration=LEASE_SECONDS):
        yield


def free_all_slots() -> None:
    """Frees the slots that a killed run left taken. Use it only on a server that is ours alone."""
    with get_client(sync_client=True) as client, suppress(ObjectNotFound):
        client.delete_global_concurrency_limit_by_name(limit_name())
