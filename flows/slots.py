"""Makes the runs on one machine take turns at its GPUs, through a global limit in Prefect."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from prefect import get_client
from prefect.concurrency.sync import concurrency
from prefect.exceptions import ObjectNotFound

from tgls.runtime.gpus import count_gpus

# A holder renews its lease. The server frees the slot of a killed one when the lease runs out.
LEASE_SECONDS = 60


def limit_name() -> str:
    return f"tgls-gpu-{socket.gethostname()}"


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
