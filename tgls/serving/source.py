"""Where the served model comes from: a folder, a registered version, or an alias that moves."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from tgls.errors import Unavailable
from tgls.serving.log import log
from tgls.serving.schema import AliasState

if TYPE_CHECKING:
    from tgls.rewriter import Rewriter

POLL_SECONDS = 5.0
POLLS_BEFORE_RETRY = 60  # of a version that would not load
TRIAL = "How do I reset my password?"


class Model(NamedTuple):
    rewriter: "Rewriter"
    address: str | None  # models:/name/3

    def writes_in(self, wording: str | None) -> bool:
        return wording != "free" or self.rewriter.wording == "free"

    def __str__(self) -> str:
        return f"model {self.rewriter.version}" + (f" ({self.address})" if self.address else "")


class Source:
    """Keeps the model to serve in `current`, once it has passed a trial. Any thread may read it.

    `resolve` turns a registry address into that of one version. It is None for a folder.
    """

    def __init__(
        self, name: str, load: Callable[[str], "Rewriter"], resolve: Callable[[str], str] | None
    ) -> None:
        self._name, self._load = name, load
        self._resolve = resolve if "@" in name else None
        self._refused: tuple[str, int] = ("", 0)  # an address, and the polls until its next try
        self.alias: AliasState | None = "current" if self._resolve else None
        self.current = self._tried(resolve(name) if resolve else None)

    def follow(self, stop: threading.Event) -> None:
        """Keeps `current` at the alias until `stop` is set. Returns at once if there is none."""
        while self._resolve and not stop.wait(POLL_SECONDS):
            try:
                self._move_to(self._resolve(self._name))
            except Exception as error:  # Whatever ails the registry, the loaded model is sound.
                if self.alias != "unreachable":
                    log.warning(
                        "Cannot follow %s, so %s stays: %s", self._name, self.current, error
                    )
                self.alias = "unreachable"

    def _move_to(self, address: str) -> None:
        refused, polls = self._refused
        if address == self.current.address:
            if self.alias == "unreachable":
                log.info("Following %s again.", self._name)
            self.alias = "current"
        elif address == refused and polls:
            self._refused, self.alias = (address, polls - 1), "refused"
        else:
            try:
                self.current = self._tried(address)
            except Unavailable:
                raise
            except Exception as error:
                log.error("Cannot use %s, so %s stays: %s", address, self.current, error)
                self._refused, self.alias = (address, POLLS_BEFORE_RETRY), "refused"
            else:
                log.info("Now serving %s.", self.current)
                self._refused, self.alias = ("", 0), "current"

    def _tried(self, address: str | None) -> Model:
        rewriter = self._load(address or self._name)
        rewriter.rewrite([TRIAL])
        return Model(rewriter, address)
