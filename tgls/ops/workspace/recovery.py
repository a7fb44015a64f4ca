"""Mends what a killed run leaves in a workspace. The caller holds the workspace's lock."""

import json
from pathlib import Path

import psutil
import yaml
from dvc.schema import COMPILED_LOCKFILE_SCHEMA, COMPILED_SINGLE_STAGE_SCHEMA
from dvc.utils.strictyaml import YAMLValidationError, validate

from tgls.ops.workspace import git
from tgls.ops.workspace.root import LOCAL
from tgls.runtime.files import write_text
from tgls.runtime.safe_yaml import safe_load

_CLOCK_SLACK = 2.0  # seconds: a process's start is known only roughly


def recover(root: Path) -> list[str]:
    """Clears dead locks and restores damaged DVC files. Returns a note for each file restored."""
    git.clear_dead_commit(root)
    _clear_dead_claims(root / ".dvc" / "tmp" / "rwlock")
    notes = []
    for name in git.changed(root, ["dvc.lock", "data"]):
        path = root / name
        if (name == "dvc.lock" or path.suffix == ".dvc") and path.is_file() and not _is_whole(path):
            # DVC writes these in place. Its run cache brings back what was finished since.
            path.replace(root / LOCAL / f"{path.name}.damaged")
            if text := git.committed_text(root, name):
                write_text(path, text)
            notes.append(f"{name} was damaged, and is now as in the last commit.")
    return notes


def _is_whole(path: Path) -> bool:
    schema = COMPILED_SINGLE_STAGE_SCHEMA if path.suffix == ".dvc" else COMPILED_LOCKFILE_SCHEMA
    text = path.read_bytes()
    try:
        validate(safe_load(text), schema)
    except (yaml.YAMLError, YAMLValidationError):
        return False
    return text.endswith(b"\n")


def _clear_dead_claims(rwlock: Path) -> None:
    """Deletes DVC's lock if its holders are dead. DVC goes by process ids, which get reused."""
    try:
        claims = json.loads(rwlock.read_bytes())
    except FileNotFoundError:
        return
    except ValueError:
        claims = {}
    readers = [holder for holders in claims.get("read", {}).values() for holder in holders]
    holders = [*claims.get("write", {}).values(), *readers]
    if not any(_ran_since(holder["pid"], rwlock.stat().st_mtime) for holder in holders):
        rwlock.unlink()


def _ran_since(pid: int, moment: float) -> bool:
    try:
        process = psutil.Process(pid)
        is_alive = process.status() != psutil.STATUS_ZOMBIE
        return is_alive and process.create_time() <= moment + _CLOCK_SLACK
    except psutil.NoSuchProcess:
        return False
