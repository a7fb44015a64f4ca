"""The few things that a workspace asks of git."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from tgls.errors import UserError

FALLBACK_IDENTITY = {"user.name": "TGLS", "user.email": "tgls@localhost"}


def init(root: Path) -> None:
    _git(root, "init", "--quiet")


def head(root: Path) -> str | None:
    """None before the first commit."""
    return _git(root, "rev-parse", "--verify", "--quiet", "HEAD", check=False).strip() or None


def changed(root: Path, paths: Sequence[str]) -> list[str]:
    """The files at or under `paths` that are new, edited or deleted since the last commit."""
    status = _git(root, "status", "--porcelain", "-z", "--no-renames", "-uall", "--", *paths)
    return sorted(entry[3:] for entry in status.split("\0") if entry)


def commit(root: Path, paths: Sequence[str], message: str) -> None:
    """Commits the changes under `paths`, if any. Whatever else is staged stays staged."""
    if files := changed(root, paths):
        _git(root, "update-index", "--add", "--remove", "--", *files)
        _git(root, *_identity(root), "commit", "--quiet", "--message", message, "--", *files)


def _identity(root: Path) -> list[str]:
    """Options that stand in for a name or an address that git has not been given."""
    options = []
    for key, value in FALLBACK_IDENTITY.items():
        if not _git(root, "config", key, check=False).strip():
            options += ["-c", f"{key}={value}"]
    return options


def _git(root: Path, *arguments: str, check: bool = True) -> str:
    done = subprocess.run(
        ["git", "--literal-pathspecs", *arguments],
        cwd=root,
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
    )
    if check and done.returncode:
        raise UserError(
            f"git failed in {root}: {(done.stderr or done.stdout).strip()}\n"
            "Mend that, then run the command again."
        )
    return done.stdout
