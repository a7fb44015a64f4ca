"""Runs one stage in a process group of its own, and never leaves that group behind."""

import json
import os
import signal
import subprocess
import sys
import sysconfig
import time
from contextlib import suppress
from pathlib import Path

from tgls.errors import UserError

GRACE_SECONDS = 10.0
USER_MISTAKE = 2


class StageFailed(Exception):
    """A stage crashed. It has already printed what it had to say."""


def run_stage(root: Path, stage: str) -> bool:
    """Brings `stage` up to date, without looking upstream. False if it already was."""
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "tgls.ops.reproduce", stage],
        cwd=root,
        env=_environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        try:
            report, _ = process.communicate()
        finally:
            _end_group(process)
    match json.loads(report or "{}"):
        case {"ran": bool(ran)}:
            return ran
        case {"refusal": reason}:
            raise UserError(f"DVC cannot run {stage}: {reason}\nMend that, then `tgls run` again.")
        case {"status": status} if status == USER_MISTAKE:
            raise UserError(f"{stage} stopped for the reason above.\nMend it and `tgls run` again.")
        case {"status": status}:
            raise StageFailed(f"{stage} failed with exit status {status}.")
    raise StageFailed(f"DVC ended with exit status {process.returncode} while running {stage}.")


def _environment() -> dict[str, str]:
    """Stages call `tgls`, and must find this one even if its environment is not activated."""
    folders = [sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)]
    return {**os.environ, "PATH": os.pathsep.join(folders)}


def _end_group(process: subprocess.Popen[bytes]) -> None:
    """A signal to DVC alone would leave the stage's command running."""
    deadline = time.monotonic() + GRACE_SECONDS
    try:
        _signal_group(process, signal.SIGTERM)
        while _signal_group(process, 0) and time.monotonic() < deadline:
            time.sleep(0.05)
    finally:
        _signal_group(process, signal.SIGKILL)


def _signal_group(process: subprocess.Popen[bytes], number: int) -> bool:
    """False once the group is empty."""
    process.poll()  # The leader stays in the group until it is reaped.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, number)
        return True
    return False
