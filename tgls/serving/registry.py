"""Looks up a registry address again and again. Only this part of the server needs MLflow."""

from pathlib import Path

from tgls.ops.registry.fetch import resolve
from tgls.ops.registry.versions import open_registry, parse_address


class Resolver:
    """The first answer may come from the model cache, so that a server can start in an outage.

    Later ones must come from the store, or an outage would pass for an alias that stands still.
    """

    def __init__(self) -> None:
        self._last: str | None = None

    def __call__(self, address: str) -> str:
        if self._last is None or _ask_store(address) != self._last:
            self._last = resolve(address)  # which also notes it in the cache, for the next start
        return self._last


def _ask_store(address: str) -> str:
    name, which = parse_address(address)
    with open_registry(Path(), name) as registry:
        return registry.get(which).address
