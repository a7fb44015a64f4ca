"""Carries a teacher's replies from a clone whose run has failed to the next clone.

A worker deletes its clone after every run, and DVC keeps only the outputs of finished runs.
"""

import shutil
from contextlib import chdir
from pathlib import Path

from tgls.ops.running.saving import push
from tgls.ops.workspace import git
from tgls.ops.workspace.graph import open_repo
from tgls.store.layout import LEDGER

CARRIED = Path("data/teacher-replies")
_POINTER = f"{CARRIED}.dvc"


def save_replies(root: Path) -> str | None:
    """Pushes any replies to DVC's remote, and their hash to git. Returns what `git.push` does."""
    if not any((root / LEDGER).glob("*/*.jsonl")):
        return None
    shutil.copytree(root / LEDGER, root / CARRIED, dirs_exist_ok=True)
    with chdir(root), open_repo(root) as repo:
        repo.add(str(CARRIED))
    push(root, _POINTER)
    git.commit(root, [_POINTER, "data/.gitignore"], "Keep the teacher's replies from a failed run")
    return git.push(root)


def restore_replies(root: Path) -> None:
    """Moves them back to the scratch folder. The run's own commit then drops their hash."""
    if (root / _POINTER).exists() and (root / CARRIED).exists():
        shutil.copytree(root / CARRIED, root / LEDGER, dirs_exist_ok=True)
        with chdir(root), open_repo(root) as repo:
            repo.remove(_POINTER, outs=True)
