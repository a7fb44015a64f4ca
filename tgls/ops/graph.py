"""What DVC knows about a workspace: its stages in order, and the files of removed ones."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import networkx
from dvc.exceptions import DvcException
from dvc.repo import Repo
from dvc.utils.serialize import load_yaml, modify_yaml

from tgls.errors import UserError


@dataclass(frozen=True)
class Stage:
    """A stage of dvc.yaml, or the .dvc file of data that a stage reads."""

    name: str
    deps: tuple[Path, ...]
    outs: tuple[Path, ...]


@contextmanager
def quiet_dvc() -> Iterator[None]:
    """Silences DVC's advice, and turns its complaints into the user's to mend."""
    logger = logging.getLogger("dvc")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    except DvcException as error:
        raise UserError(f"DVC stopped: {error}\nMend that, then run the command again.") from None
    finally:
        logger.setLevel(level)


def stages_in_order(root: Path) -> list[Stage]:
    """All that `dvc repro` would visit, each after those it depends on. `root` is absolute."""
    with quiet_dvc(), Repo(str(root)) as repo:
        targets = repo.stage.load_file(str(root / "dvc.yaml"))
        graph = repo.index.graph
        ordered = dict.fromkeys(
            stage for target in targets for stage in networkx.dfs_postorder_nodes(graph, target)
        )
        return [
            Stage(
                # `addressing` would be relative to our working folder, and not to the workspace.
                name=getattr(stage, "name", None) or stage.path_in_repo,
                deps=tuple(Path(dep.fs_path) for dep in stage.deps),
                outs=tuple(Path(out.fs_path) for out in stage.outs),
            )
            for stage in ordered
        ]


def forget_removed_rounds(root: Path, stages: list[Stage]) -> list[Path]:
    """Deletes the outputs and lock entries of rounds that params.yaml no longer names.

    DVC leaves both. A leftover generator would enter the hash of the folder that `package`
    depends on, so a clone would find `package` stale. DVC's cache keeps its copies.
    """
    claimed = [out for stage in stages for out in stage.outs]
    suspects = {*_drop_lock_entries(root, stages), *_beside_outputs(root, stages)}
    leftovers = sorted(
        path
        for path in suspects
        if path.exists()
        and root in path.resolve().parents
        and not any(path.is_relative_to(out) or out.is_relative_to(path) for out in claimed)
    )
    for path in leftovers:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    return leftovers


def _drop_lock_entries(root: Path, stages: list[Stage]) -> list[Path]:
    """Returns the outputs that the dropped entries listed."""
    lock = root / "dvc.lock"
    entries = load_yaml(lock).get("stages", {}) if lock.exists() else {}
    removed = {name for name in entries if "@" in name} - {stage.name for stage in stages}
    if removed:
        with modify_yaml(lock) as document:
            for name in removed:
                del document["stages"][name]
    return [root / out["path"] for name in removed for out in entries[name].get("outs", [])]


def _beside_outputs(root: Path, stages: list[Stage]) -> list[Path]:
    """Subfolders of a depended-on folder of outputs: an unfinished round has no lock entry."""
    parents = {out.parent for stage in stages for out in stage.outs}
    folders = {dep for stage in stages for dep in stage.deps} & parents
    return [
        path
        for folder in folders
        if root / "artifacts" in folder.parents
        for path in folder.glob("*/")
    ]
