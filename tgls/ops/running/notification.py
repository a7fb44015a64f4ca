"""Tells a webhook what a person should know of a run."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import httpx

from tgls.errors import warn
from tgls.ops.running.causes import public_cause

TIMEOUT_SECONDS = 10.0
Event = Literal["failed", "held", "stuck", "waiting", "promoted"]
_VERBS = {
    "failed": "failed",
    "held": "was held",
    "stuck": "is stuck",
    "waiting": "needs approval",
    "promoted": "passed",
}


@dataclass
class Alarm:
    """Tracks the step that the run in `root` has reached, and tells the webhook of events."""

    root: Path
    step: str = "start"
    run_id: str | None = None  # MLflow's
    link: str | None = None  # to the run's page in Prefect

    def send(self, event: Event, reasons: Sequence[str]) -> None:
        """Posts to TGLS_WEBHOOK_URL, if that is set. A failure to do so is only a warning."""
        if not (url := os.environ.get("TGLS_WEBHOOK_URL")):
            return
        opening = f"TGLS run in {self.root.name} {_VERBS[event]} at {self.step}."
        text = " ".join(filter(None, [opening, *reasons, self.link]))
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
            "prefect_url": self.link,
        }
        try:
            reply = httpx.post(url, json=message, timeout=TIMEOUT_SECONDS)
            fault = None if reply.is_success else f"status {reply.status_code}"
        except Exception as error:  # Its message would show the address, which is a secret.
            fault = type(error).__name__
        if fault:
            warn(f"the webhook was not told ({fault}).")


@contextmanager
def alarmed(alarm: Alarm) -> Iterator[Alarm]:
    """Tells the webhook if the block fails, and why."""
    try:
        yield alarm
    except Exception as error:
        alarm.send("failed", [public_cause(error)])
        raise
