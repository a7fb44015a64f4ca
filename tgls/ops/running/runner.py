"""Runs one DVC stage, and tells the failures that are worth a retry from the others."""

import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from pathlib import Path

from tgls.errors import Unavailable, UserError
from tgls.ops.running.causes import StageFailed, StageKilled
from tgls.ops.running.processes import relayed, tethered
from tgls.ops.workspace.disk import full_disk, is_full
from tgls.runtime.files import replacing
from tgls.store.layout import REFERENCES, SCRATCH
from tgls.store.outcomes import PREVIOUS


def reproduce_stage(
    root: Path,
    stage: str,
    variables: Mapping[str, str] | None = None,
    listener: Callable[[str], None] | None = None,
) -> bool:
    """Brings `stage` up to date, without looking upstream. False if it already was.

    A `listener` gets each line that the stage prints. Without one, the stage draws its own bars.
    """
    if stage == "search_sa":
        _offer_earlier_search(root)
    with (
        relayed(listener) if listener else nullcontext() as stderr,
        tethered(
            [sys.executable, "-P", "-m", "tgls.ops.running.reproduce", stage],
            cwd=root,
            env={**stage_environment(), **(variables or {})},
            stdout=subprocess.PIPE,
            stderr=stderr,
        ) as process,
    ):
        report, _ = process.communicate()
    match json.loads(report or "{}"):
        case {"ran": bool(ran)}:
            return ran
        case {"full": True}:
            raise full_disk(root)
        case {"refusal": reason}:
            raise UserError(f"DVC cannot run {stage}: {reason}\nMend that, then `tgls run` again.")
        case {"status": status}:
            raise _failure(root, stage, status)
    raise _failure(root, f"DVC, running {stage},", process.returncode)


def stage_environment() -> dict[str, str]:
    """The environment for stages, with this `tgls` first on the PATH even if not activated."""
    folders = [sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)]
    return {**os.environ, "PATH": os.pathsep.join(folders)}


def _offer_earlier_search(root: Path) -> None:
    """Copies the last search's results for reuse, since DVC deletes them before the stage runs."""
    previous = root / SCRATCH / "search_sa" / PREVIOUS
    if (root / REFERENCES).is_file() and not previous.exists():
        with replacing(previous) as partial:
            shutil.copyfile(root / REFERENCES, partial)


def _failure(root: Path, name: str, status: int) -> Exception:
    if is_full(root):
        return full_disk(root)
    if status == UserError.exit_code:
        return UserError(f"{name} stopped for the reason above.\nMend it and `tgls run` again.")
    if status == Unavailable.exit_code:
        return Unavailable(f"{name} could not reach what it needs.\n`tgls run` again later.")
    # A shell reports its command's signal as 128 and the number.
    number = -status if status < 0 else status - 128
    if number in signal.valid_signals():
        hint = ", perhaps for lack of memory" if number == signal.SIGKILL else ""
        return StageKilled(f"{name} was killed by signal {number}{hint}.")
    return StageFailed(f"{name} failed with exit status {status}.")
