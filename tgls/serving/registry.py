"""Looks up a registry address again and again. Only this part of the server needs MLflow."""

from pathlib import Path

from tgls.ops.registry.fetch import resolve
from tgls.ops.registry.versions import open_registry, parse_address


class Resolver:
    """Finds the version that an address names. Only the first answer may come from the cache.

    So a server can start in an outage, but never mistakes one for an alias that has not moved.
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
