"""A short lock in the registry itself, so that it holds across machines.

MLflow has no compare-and-set, but only one client can create a registered model of a given name.
"""

import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from mlflow import MlflowClient
from mlflow.entities.model_registry import RegisteredModel
from mlflow.exceptions import MlflowException

from tgls.errors import Unavailable
from tgls.ops.registry.connection import ALREADY_EXISTS, DOES_NOT_EXIST, tolerating
from tgls.ops.registry.versions import Registry

PREFIX = "_lock."  # gate.model_name cannot start like this.
EXPIRY_SECONDS = 30.0  # A holder makes a handful of requests.
PAUSE_SECONDS = 0.2


@contextmanager
def leased(client: MlflowClient, name: str) -> Iterator[Callable[[], None]]:
    """Holds the lock on `name`. Yields a check that it is still ours: call it before a write."""
    lock, token = Registry(client, PREFIX + name), uuid.uuid4().hex[:12]

    def confirm() -> None:
        if _holder(lock.model()) != token:
            raise Unavailable(
                f"This command stalled for over {EXPIRY_SECONDS:.0f} seconds, and lost its lock on "
                f"{name} to another.\nRun it again."
            )

    try:
        _acquire(lock, name, token)
        yield confirm
    finally:
        with suppress(MlflowException):  # A lock that we cannot reach expires.
            _remove(lock, token)


def _acquire(lock: Registry, name: str, token: str) -> None:
    first_seen: dict[str, float] = {}
    while True:
        # On a clash MLflow looks the other model up, and may find it already released.
        with tolerating(ALREADY_EXISTS), tolerating(DOES_NOT_EXIST):
            lock.client.create_registered_model(lock.name, description=token)
            return
        if (model := lock.model()) is None:
            time.sleep(PAUSE_SECONDS)
            continue
        if (holder := _holder(model)) == token:  # Our request was repeated on its way.
            return
        # Our own watch counts too, in case the registry's clock is ahead of ours.
        watched = time.monotonic() - first_seen.setdefault(holder, time.monotonic())
        if max(watched, time.time() - model.creation_timestamp / 1000) < EXPIRY_SECONDS:
            time.sleep(PAUSE_SECONDS)
            continue
        # Of two who find it expired, the slower must not remove the lock that the faster made.
        with leased(lock.client, f"{name}.{holder}"):
            _remove(lock, holder)


def _remove(lock: Registry, token: str) -> None:
    if (model := lock.model()) and _holder(model) == token:
        with tolerating(DOES_NOT_EXIST):
            lock.client.delete_registered_model(lock.name)


def _holder(model: RegisteredModel | None) -> str:
    return (model and model.description) or ""
