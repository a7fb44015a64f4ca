"""Tells a webhook that a run has failed or was held."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from tgls.errors import Unavailable, UserError

TIMEOUT_SECONDS = 10.0


@dataclass
class Alarm:
    """Tracks the step that the run in `root` has reached, and tells the webhook of trouble."""

    root: Path
    step: str = "start"
    run_id: str | None = None

    def send(self, event: str, reasons: Sequence[str]) -> None:
        """Posts to TGLS_WEBHOOK_URL, if that is set. A failure to do so is only a warning."""
        if not (url := os.environ.get("TGLS_WEBHOOK_URL")):
            return
        text = f"TGLS run in {self.root.name} {event} at {self.step}. {' '.join(reasons)}"
        message = {
            "format": "tgls-notification",
            "version": 1,
            # Slack reads these three as markup.
            "text": text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"),
            "event": event,
            "workspace": self.root.name,
            "step": self.step,
            "reasons": list(reasons),
            "mlflow_run": self.run_id,
        }
        try:
            reply = httpx.post(url, json=message, timeout=TIMEOUT_SECONDS)
            fault = None if reply.is_success else f"status {reply.status_code}"
        except Exception as error:  # Its message would show the address, which is a secret.
            fault = type(error).__name__
        if fault:
            print(f"warning: the webhook was not told ({fault}).", file=sys.stderr)


@contextmanager
def alarmed(root: Path) -> Iterator[Alarm]:
    """Tells the webhook if the block fails. The message is not sent: it may quote user text."""
    alarm = Alarm(root)
    try:
        yield alarm
    except Exception as error:
        alarm.send("failed", [f"{_kind(error)} The run's output has the details."])
        raise


def _kind(error: Exception) -> str:
    if isinstance(error, Unavailable):
        return "A service did not answer."
    if isinstance(error, UserError):
        return "The data, the settings or the machine need attention."
    return "It crashed or was killed."
