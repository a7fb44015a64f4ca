"""The few things that a workspace asks of git."""

import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from tgls.errors import UserError

FALLBACK_IDENTITY = {"user.name": "TGLS", "user.email": "tgls@localhost"}
PATIENCE_SECONDS = 10.0
# In git's folder for as long as a commit of ours is under way.
_COMMITTING = "tgls-committing"


def init(root: Path) -> None:
    _git(root, "init", "--quiet")


def head(root: Path) -> str | None:
    """The hash of the last commit, or None before the first."""
    return _git(root, "rev-parse", "--verify", "--quiet", "HEAD", check=False).strip() or None


def changed(root: Path, paths: Sequence[str], *, ignored: bool = False) -> list[str]:
    """The files at or under `paths` that are new, edited or deleted since the last commit."""
    which = ["-uall", *["--ignored"] * ignored]
    status = _git(root, "status", "--porcelain", "-z", "--no-renames", *which, "--", *paths)
    return sorted(entry[3:] for entry in status.split("\0") if entry)


def tracked(root: Path, paths: Sequence[str]) -> list[str]:
    """The files at or under `paths` that git keeps."""
    return [name for name in _git(root, "ls-files", "-z", "--", *paths).split("\0") if name]


def committed_text(root: Path, path: str, commit: str = "HEAD") -> str:
    """A file's text in a commit, or "" if it is not there."""
    return _git(root, "show", "--end-of-options", f"{commit}:{path}", check=False)


def commits_of(root: Path, path: str) -> list[str]:
    """The commits that changed a file, on any branch or experiment."""
    return _git(root, "log", "--all", "--full-history", "--format=%H", "--", path).split()


def has_message(root: Path, pattern: str) -> bool:
    """Whether any commit's message has a line that matches."""
    return bool(_git(root, "log", "--all", "--max-count=1", f"--grep={pattern}"))


def has_remote(root: Path) -> bool:
    return bool(_git(root, "remote"))


def has_commit(root: Path, commit: str) -> bool:
    found = _git(root, "rev-parse", "--verify", "--quiet", f"{commit}^{{commit}}", check=False)
    return bool(found)


def applied_experiment(root: Path) -> str | None:
    """The name of the `dvc exp run` whose settings stand uncommitted in params.yaml."""
    if not changed(root, ["params.yaml"]) or not (base := head(root)):
        return None
    refs = _git(root, "for-each-ref", "--format=%(refname)", f"refs/exps/{base[:2]}/{base[2:]}")
    now = (root / "params.yaml").read_text(encoding="utf-8", errors="surrogateescape")
    same = (ref for ref in refs.split() if committed_text(root, "params.yaml", ref) == now)
    return next(same, "").rpartition("/")[2] or None


def push(root: Path) -> str | None:
    """Pushes the branch to `origin`. If that has moved on, returns the new branch used instead."""
    answer = _git(root, "push", "--porcelain", "origin", "HEAD", check=False)
    if any(line.startswith((" \t", "=\t", "*\t")) for line in answer.splitlines()):
        return None
    branch = f"tgls/{str(head(root))[:12]}"
    _git(root, "push", "origin", f"HEAD:refs/heads/{branch}")
    return branch


def commit(root: Path, paths: Sequence[str], message: str, *, ignored: bool = False) -> None:
    """Commits the changes under `paths`, if any. Whatever else is staged stays staged.

    With `ignored`, files that git is told to ignore are committed too.
    """
    if files := changed(root, paths, ignored=ignored):
        marker = _git_folder(root) / _COMMITTING
        marker.touch()
        try:
            _git(root, "update-index", "--add", "--remove", "--", *files)
            _git(root, *_identity(root), "commit", "--quiet", "--message", message, "--", *files)
        finally:
            marker.unlink()


def clear_dead_commit(root: Path) -> None:
    """Deletes the locks of a commit of ours that died with the machine or the container.

    Any other lock may belong to a person's git command, and stays.
    """
    folder = _git_folder(root)
    if not (folder / _COMMITTING).exists():
        return
    branch = _git(root, "symbolic-ref", "--quiet", "HEAD", check=False).strip()
    locks = [folder / f"{name}.lock" for name in ("index", "HEAD", branch) if name]
    deadline = time.monotonic() + PATIENCE_SECONDS
    while any(map(Path.exists, locks)) and time.monotonic() < deadline:
        time.sleep(0.1)  # If only we were killed, git is still finishing.
    for path in (*locks, folder / _COMMITTING):
        path.unlink(missing_ok=True)


def _git_folder(root: Path) -> Path:
    return root / _git(root, "rev-parse", "--git-dir").removesuffix("\n")


def _identity(root: Path) -> list[str]:
    """Options that stand in for a name or an address that git has not been given."""
    options = []
    for key, value in FALLBACK_IDENTITY.items():
        if not _git(root, "config", key, check=False).strip():
            options += ["-c", f"{key}={value}"]
    return options


def _git(root: Path, *arguments: str, check: bool = True) -> str:
    """Runs git and returns its output. It is shielded from signals, so it leaves no lock."""
    with subprocess.Popen(
        ["git", "--literal-pathspecs", "--no-optional-locks", *arguments],
        cwd=root,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="surrogateescape",
        start_new_session=True,
    ) as process:
        out, err = process.communicate()
    if check and process.returncode:
        raise UserError(
            f"git failed in {root}: {(err or out).strip()}\nMend that, then run the command again."
        )
    return out
