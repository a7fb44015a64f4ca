"""Says why a run failed, in words that may leave the machine: they quote none of the data."""

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tgls.errors import Unavailable, UserError, first_line
from tgls.runtime.files import write_text
from tgls.store.layout import SCRATCH

CAUSE = SCRATCH / "cause.txt"  # why the last stage stopped, left for the run that started it
_STAGE_SAID = "The stage said: "
# The errors of these modules and packages are about services, settings and the machine.
_IMPERSONAL = (
    "tgls.config",
    "tgls.flows",
    "tgls.models.chat",
    "tgls.models.device",
    "tgls.models.export",
    "tgls.models.networks",
    "tgls.models.preflight",
    "tgls.models.pretrained",
    "tgls.ops.intake.s3",
    "tgls.ops.registry.connection",
    "tgls.ops.running",
    "tgls.ops.workspace.disk",
    "tgls.ops.workspace.git",
    "tgls.ops.workspace.remotes",
    "tgls.ops.workspace.root",
    "tgls.runtime.cache",
    "tgls.stages.teach",
    "tgls.stages.verdicts",
    "tgls.store.secret",
)
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@|(?<=\w)\?\S+")  # in an address


class StageFailed(Exception):
    """A stage crashed. It has already printed what it had to say."""


class StageKilled(StageFailed):
    """A signal ended the stage, so a retry may succeed."""


def public_cause(error: Exception) -> str:
    """The first line of the message if it is known to be safe, and else the kind of error."""
    if not isinstance(error, UserError | StageFailed):
        return f"It crashed with {type(error).__name__}."
    for note in getattr(error, "__notes__", ()):
        if note.startswith(_STAGE_SAID):
            return note.removeprefix(_STAGE_SAID)
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    module, line = frames[-1].f_globals["__name__"], first_line(error)
    if module == "tgls.models.endpoint":  # The server's own words follow the colon.
        return f"{line.partition(': ')[0]}."
    if module.startswith(_IMPERSONAL) or isinstance(error, Unavailable):
        return _CREDENTIALS.sub("", line)
    return "The data or a setting was refused, with a message that may quote the data."


@contextmanager
def leaving_cause() -> Iterator[None]:
    """For a stage, whose error DVC reduces to an exit status."""
    try:
        yield
    except Exception as error:
        with suppress(OSError):  # A full disk must not hide the error.
            write_text(CAUSE, public_cause(error))
        raise


@contextmanager
def taking_cause(root: Path) -> Iterator[None]:
    """For the run that starts a stage: notes on its own error the cause that the stage left."""
    (root / CAUSE).unlink(missing_ok=True)
    try:
        yield
    except Exception as error:
        with suppress(FileNotFoundError):
            error.add_note(_STAGE_SAID + (root / CAUSE).read_text(encoding="utf-8"))
        raise
