"""What DVC knows about a workspace: its stages, the stale ones, and what removed ones left."""

import logging
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import networkx
from dvc.exceptions import DvcException
from dvc.repo import Repo
from dvc.stage import PipelineStage
from dvc.utils.serialize import load_yaml, modify_yaml

from tgls.errors import UserError
from tgls.ops.workspace.cache import file_md5
from tgls.ops.workspace.disk import delete_path, raising_failed_copies

CODE = "code"


@dataclass(frozen=True)
class DvcStage:
    """A stage of dvc.yaml. `params` are the keys that it follows in params.yaml."""

    name: str
    deps: tuple[Path, ...]
    outs: tuple[Path, ...]
    params: tuple[str, ...]


@contextmanager
def quiet_dvc() -> Iterator[None]:
    """Silences DVC's advice, and turns its exceptions into UserErrors."""
    logger = logging.getLogger("dvc")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with raising_failed_copies():
            yield
    except DvcException as error:
        raise UserError(f"DVC stopped: {error}\nMend that, then run the command again.") from None
    finally:
        logger.setLevel(level)


@contextmanager
def open_repo(root: Path) -> Iterator[Repo]:
    with quiet_dvc(), Repo(str(root)) as repo:
        yield repo


def data_hashes(root: Path) -> dict[str, str]:
    """DVC's hash of each file or folder that it keeps under data/."""
    return {
        str(file.parent.relative_to(root) / out["path"]): out["md5"]
        for file in (root / "data").rglob("*.dvc")
        for out in load_yaml(file).get("outs", ())
        if "md5" in out
    }


def stages_in_order(root: Path, last: str | None = None) -> list[DvcStage]:
    """The stages of dvc.yaml, or `last` and what it needs, each after those it depends on."""
    with open_repo(root) as repo:
        return [
            DvcStage(
                name=stage.name,
                deps=tuple(Path(dep.fs_path) for dep in stage.deps),
                outs=tuple(Path(out.fs_path) for out in stage.outs),
                params=tuple(key for dep in stage.params for key in dep.params),
            )
            for stage in _ordered(repo, last)
        ]


def stale_stages(root: Path) -> list[str]:
    """The stages that a run may recompute, in order and without `code`. Changes no file.

    All that follows a changed stage is listed, though a run skips it if its inputs come out the
    same, or if DVC's cache has its outputs from an earlier run.
    """
    root = root.resolve()
    with open_repo(root) as repo:
        stages = _ordered(repo)
        code = _code_hashes(root) if any(stage.name == CODE for stage in stages) else {}
        stale: list[PipelineStage] = []
        for stage in stages:
            follows = any(earlier in stale for earlier in repo.index.graph.successors(stage))
            if stage.name != CODE and (follows or _has_changed(stage, code)):
                stale.append(stage)
        return [stage.name for stage in stale]


def _ordered(repo: Repo, last: str | None = None) -> list[PipelineStage]:
    every = repo.stage.load_file(str(Path(repo.root_dir, "dvc.yaml")))
    if not (targets := [stage for stage in every if last in (None, stage.name)]):
        names = ", ".join(stage.name for stage in every)
        raise UserError(f'dvc.yaml has no stage "{last}".\nChoose one of these: {names}.')
    graph = repo.index.graph
    walk = (stage for target in targets for stage in networkx.dfs_postorder_nodes(graph, target))
    return [stage for stage in dict.fromkeys(walk) if isinstance(stage, PipelineStage)]


def _has_changed(stage: PipelineStage, code: dict[Path, str]) -> bool:
    """Like `stage.changed()`, which would take DVC's locks and believe the files in code/."""
    if stage.changed_stage() or stage.always_changed or any(out.status() for out in stage.outs):
        return True
    return not stage.frozen and any(
        code[path] != dep.hash_info.value if (path := Path(dep.fs_path)) in code else dep.status()
        for dep in stage.deps
    )


def _code_hashes(root: Path) -> dict[Path, str]:
    """DVC's hash of each file that the `code` stage would write now."""
    with TemporaryDirectory() as folder:
        done = subprocess.run(
            [sys.executable, "-P", "-m", "tgls", "fingerprint", folder],
            cwd=root,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise UserError(done.stderr.strip().removeprefix("error: "))
        return {root / CODE / path.name: file_md5(path) for path in Path(folder).iterdir()}


def forget_removed_rounds(root: Path, stages: list[DvcStage]) -> list[Path]:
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
        delete_path(path)
    return leftovers


def _drop_lock_entries(root: Path, stages: list[DvcStage]) -> list[Path]:
    """Deletes removed rounds from dvc.lock, and returns the outputs that they listed."""
    lock = root / "dvc.lock"
    entries = load_yaml(lock).get("stages", {}) if lock.exists() else {}
    removed = {name for name in entries if "@" in name} - {stage.name for stage in stages}
    if removed:
        with modify_yaml(lock) as document:
            for name in removed:
                del document["stages"][name]
    return [root / out["path"] for name in removed for out in entries[name].get("outs", [])]


def _beside_outputs(root: Path, stages: list[DvcStage]) -> list[Path]:
    """Lists the folders that rounds may have left, since an unfinished one is not in dvc.lock."""
    parents = {out.parent for stage in stages for out in stage.outs}
    folders = {dep for stage in stages for dep in stage.deps} & parents
    return [
        path
        for folder in folders
        if root / "artifacts" in folder.parents
        for path in folder.glob("*/")
    ]
