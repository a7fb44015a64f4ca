"""Makes runs take turns, through global limits in Prefect: at a machine's GPUs, and at a model."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import copy_context

from prefect import get_client
from prefect.concurrency.asyncio import ConcurrencySlotAcquisitionError
from prefect.concurrency.sync import concurrency
from prefect.exceptions import ObjectNotFound

from tgls.errors import UserError
from tgls.flows.logs import say
from tgls.ops.running.notification import Alarm
from tgls.runtime.gpus import count_gpus

# A holder renews its lease. The server frees the slot of a killed one when the lease runs out,
# unless a restart has made it forget the lease. So no wait for a slot may be silent.
LEASE_SECONDS = 60
NOTICE_SECONDS, ALARM_SECONDS = 10.0, 3600.0


def limit_name() -> str:
    return f"tgls-gpu-{socket.gethostname()}"


@contextmanager
def gpu_slot(slots: int | None, alarm: Alarm, wanted: int = 1) -> Iterator[None]:
    """Waits for `wanted` of the `slots`, by default one for each GPU. With none, never waits."""
    if not (slots := slots or count_gpus()):
        yield
        return
    name = _declared(limit_name(), slots)
    reason = f"It is waiting for a GPU that another run holds. {_remedy(name)}"
    with ExitStack() as held:
        with (
            after(NOTICE_SECONDS, lambda: say(f"    {reason}")),
            after(ALARM_SECONDS, lambda: alarm.send("stuck", [reason])),
        ):
            # Not strict: that would also end a night's training for one missed renewal.
            held.enter_context(concurrency(name, min(wanted, slots), lease_duration=LEASE_SECONDS))
        yield


@contextmanager
def only_run(model_name: str) -> Iterator[None]:
    """Refuses to start while another clone retrains the model.

    A limit on the deployment would cancel the run before it began, and so tell no one.
    """
    name = _declared(f"tgls-retrain-{model_name}", 1)
    with ExitStack() as held:
        try:
            held.enter_context(concurrency(name, max_retries=0, lease_duration=LEASE_SECONDS))
        except ConcurrencySlotAcquisitionError:
            raise UserError(f"Another run is retraining {model_name}. {_remedy(name)}") from None
        yield


def free_all_slots() -> None:
    """Frees the slots that a killed run left taken. Use it only on a server that is ours alone."""
    with get_client(sync_client=True) as client, suppress(ObjectNotFound):
        client.delete_global_concurrency_limit_by_name(limit_name())


def _declared(name: str, slots: int) -> str:
    with get_client(sync_client=True) as client:
        client.upsert_global_concurrency_limit_by_name(name, slots)
    return name


def _remedy(name: str) -> str:
    return f"If no such run is alive, free its slot: `prefect gcl update {name} --active-slots 0`."


@contextmanager
def after(seconds: float, action: Callable[[], None]) -> Iterator[None]:
    """Calls `action` if the block is still running after so long."""
    timer = threading.Timer(seconds, copy_context().run, [action])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
