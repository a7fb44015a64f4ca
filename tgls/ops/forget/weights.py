"""Finds the weights that may remember a forgotten text.

Weights cannot be searched. They are cleared only by a dvc.lock whose texts all prove free of it.
"""

from collections.abc import Callable, Mapping
from pathlib import Path

import yaml
from dvc.repo import Repo

from tgls.ops.workspace import git
from tgls.ops.workspace.cache import WEIGHTS, cached_names, used_by
from tgls.runtime.safe_yaml import safe_load
from tgls.store.layout import ARTIFACTS, CHECKPOINTS
from tgls.store.manifest import MANIFEST_FILE

# Earlier releases listed the corpus's tokens in that file, from which names can be decoded.
LEARNED_FILES = (*WEIGHTS, "token_ranking.json")

Holds = Callable[[str], bool | None]  # whether the file with this MD5 holds a text, if known


def lessons(lock: str) -> list[str]:
    """DVC's hashes of the texts that a run made. Empty if its dvc.lock is lost or damaged."""
    try:
        stages = safe_load(lock)["stages"].values()
    except (yaml.YAMLError, TypeError, KeyError):
        return []
    outs = ((Path(out["path"]), out) for stage in stages for out in stage.get("outs", ()))
    return [
        out["md5"]
        for path, out in outs
        if path.is_relative_to(ARTIFACTS) and path.suffix == ".jsonl"
    ]


def suspect_folders(root: Path, holds: Holds) -> list[Path]:
    """The workspace's model folders and checkpoints."""
    places = [CHECKPOINTS] if _is_clear(_present_lock(root), holds) else [ARTIFACTS, CHECKPOINTS]
    return sorted({folder for place in places for folder in model_folders(root / place)})


def suspect_objects(repo: Repo, names: Mapping[str, str], holds: Holds) -> dict[str, str]:
    """The names of DVC's objects, by their hashes. `names` has those that any commit knows."""
    root = Path(repo.root_dir)
    locks = {c: git.committed_text(root, "dvc.lock", c) for c in git.commits_of(root, "dvc.lock")}
    locks["workspace"] = _present_lock(root)
    cleared = used_by(
        repo, [revision for revision, lock in locks.items() if _is_clear(lock, holds)]
    )
    uncommitted = {md5: name for md5, name in cached_names(repo).items() if md5 not in names}
    committed = {md5: name for md5, name in names.items() if Path(name).is_relative_to(ARTIFACTS)}
    return {
        md5: name
        for md5, name in (committed | uncommitted).items()
        if name.endswith(LEARNED_FILES) and md5 not in cleared
    }


def model_folders(place: Path) -> list[Path]:
    """Each folder with weights in it. A model counts as one, whatever folders its parts are in."""
    files = [file for file in place.rglob("*") if file.name.endswith(LEARNED_FILES)]
    folders = {file.parent for file in files}
    above = {one for file in files for one in file.parents if one.is_relative_to(place)}
    folders |= {folder for folder in above if (folder / MANIFEST_FILE).exists()}
    return [folder for folder in folders if folders.isdisjoint(folder.parents)]


def _present_lock(root: Path) -> str:
    lock = root / "dvc.lock"
    return lock.read_text(encoding="utf-8", errors="replace") if lock.exists() else ""


def _is_clear(lock: str, holds: Holds) -> bool:
    return set(map(holds, lessons(lock))) == {False}
