"""Where the served model comes from: a folder, a registered version, or an alias that moves."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tgls.corpus.feedback import read_feedback, read_verdicts
from tgls.errors import Unavailable
from tgls.runtime.files import file_digest
from tgls.serving.log import log
from tgls.serving.schema import AliasState, FeedbackState
from tgls.text.feedback import Feedback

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
    `feedback` is a file of verdicts, whose edits are followed too.
    `is_recalled` says whether a version has been taken out of service.
    """

    def __init__(
        self,
        name: str,
        load: Callable[[str], "Rewriter"],
        resolve: Callable[[str], str] | None,
        feedback: Path | None = None,
        is_recalled: Callable[[str], bool] = lambda _: False,
    ) -> None:
        self._name, self._load, self._is_recalled = name, load, is_recalled
        self._recalled: set[str] = set()
        self._feedback_file, self._feedback_seen = feedback, feedback and _digest(feedback)
        self._feedback = Feedback.of(read_verdicts(feedback) if feedback else ())
        self.feedback = FeedbackState(state="current", faulty_lines=[]) if feedback else None
        self._resolve = resolve if "@" in name else None
        self._refused: tuple[str, int] = ("", 0)  # an address, and the polls until its next try
        self.alias: AliasState | None = "current" if self._resolve else None
        self.current = self._tried(resolve(name) if resolve else None)

    @property
    def is_in_service(self) -> bool:
        return self.current.address not in self._recalled

    def follow(self, stop: threading.Event) -> None:
        """Keeps `current` at the alias, and its feedback as in the file, until `stop` is set."""
        while not stop.wait(POLL_SECONDS):
            if self._feedback_file:
                self._follow_feedback(self._feedback_file)
            if self._resolve:
                self._follow_alias(self._resolve)
            if self.current.address and self.is_in_service:
                self._heed_recall(self.current.address)

    def _heed_recall(self, address: str) -> None:
        with suppress(Exception):  # Whatever ails the registry, the next poll asks again.
            if self._is_recalled(address):
                log.error("`tgls forget --delete` has taken %s out of service.", self.current)
                self._recalled.add(address)

    def _follow_feedback(self, file: Path) -> None:
        if (seen := _digest(file)) == self._feedback_seen:
            return
        self._feedback_seen = seen
        why = f"`tgls rewrite --feedback {file}` says why."
        try:
            verdicts, faults = read_feedback(file)
        except Exception:  # Its message may quote a row, and the log holds no user's text.
            self.feedback = FeedbackState(state="unreadable", faulty_lines=[])
            log.warning("The old feedback stays. %s", why)
            return
        self._feedback = Feedback.of(verdicts)
        self.current.rewriter.heed(self._feedback)
        self.feedback = FeedbackState(
            state="faulty" if faults else "current", faulty_lines=list(faults)
        )
        log.info("Now applying %d verdicts.", len(verdicts))
        if faults:
            log.warning("These lines of the feedback are faulty: %s. %s", list(faults), why)

    def _follow_alias(self, resolve: Callable[[str], str]) -> None:
        try:
            self._move_to(resolve(self._name))
        except Exception as error:  # Whatever ails the registry, the loaded model is sound.
            if self.alias != "unreachable":
                log.warning("Cannot follow %s, so %s stays: %s", self._name, self.current, error)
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
        rewriter.heed(self._feedback)
        rewriter.rewrite([TRIAL])
        return Model(rewriter, address)


def _digest(file: Path) -> str | None:
    try:
        return file_digest(file)
    except OSError:
        return None
