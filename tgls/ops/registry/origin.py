"""Where a workspace's model came from: its commit, its data, and the sentences it learned from."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path

import networkx
from dvc.exceptions import OutputNotFoundError
from dvc.repo import lock_repo
from dvc.utils.serialize import load_yaml

from tgls.config import load_params
from tgls.corpus.forgetting import sentence_keys
from tgls.errors import UserError
from tgls.ops.forget.stored_texts import strings_in
from tgls.ops.registry.versions import ORIGIN, Version, read_tag
from tgls.ops.workspace import git
from tgls.ops.workspace.cache import file_md5
from tgls.ops.workspace.graph import data_hashes, open_repo
from tgls.ops.workspace.root import INPUTS, require_todays_pipeline
from tgls.settings import Section
from tgls.stages.algorithm import STAGES
from tgls.stages.fingerprints import settings_mark
from tgls.store.layout import CORPUS, MODEL

FORMAT = "tgls-origin"


class Origin(Section):
    commit: str | None
    uncommitted: tuple[str, ...]  # inputs that differed from the commit
    hashes: dict[str, str]  # the MD5 of dvc.lock, and DVC's hashes of the data and the model
    sentences: int
    learned: str  # a hash of the sentences' keys


def require_current(root: Path) -> None:
    """Refuses a model that `dvc repro` would make again, or that is not the one in dvc.lock."""
    require_todays_pipeline(root)
    with chdir(root), open_repo(root) as repo, lock_repo(repo):
        try:
            last = repo.find_outs_by_path(str(root / MODEL))[0].stage
        except OutputNotFoundError:
            raise UserError(f"No stage of dvc.yaml makes {MODEL}.\nRestore dvc.yaml.") from None
        stages = networkx.dfs_postorder_nodes(repo.index.graph, last)
        changes = [c for stage in stages for own in stage.status().values() for c in own]
    names = {name: None for change in changes for name in _changed_files(change)}
    if settings_changed(root):
        names["params.yaml"] = None
    if names:
        raise UserError(
            f"The model in {root / MODEL} is stale, or is not the one that dvc.lock records: "
            f"{', '.join(list(names)[:5])} changed.\n"
            "`tgls run` brings it up to date, or restores it."
        )


def settings_changed(root: Path) -> bool:
    """Whether a setting that made the model differs from what the `code` stage last saw."""
    params = load_params(root / "params.yaml")
    return any(
        file.read_text().strip().partition("+")[2] != settings_mark(file.name, params)
        for file in (root / "code").glob("*")
        if file.name in STAGES and file.name not in ("train_judges", "evaluate")
    )


def learned_keys(root: Path) -> list[str]:
    """The keys of all prepared sentences. Validation ones count: they choose the generator."""
    keys: set[str] = set()
    for path in sorted((root / CORPUS).glob("*.jsonl")):
        with path.open(encoding="utf-8") as file:
            file.readline()  # the format's name
            for line in file:
                keys.update(*map(sentence_keys, strings_in(json.loads(line))))
    return sorted(keys)


def trace(root: Path, learned: Sequence[str]) -> Origin:
    lock = root / "dvc.lock"
    stages = load_yaml(lock)["stages"].values()
    entries = [entry for one in stages for entry in (*one.get("deps", ()), *one.get("outs", ()))]
    hashes = data_hashes(root) | {
        entry["path"]: entry["md5"]
        for entry in entries
        if "md5" in entry
        and (Path(entry["path"]) == MODEL or Path(entry["path"]).is_relative_to("data"))
    }
    hashes[lock.name] = file_md5(lock)
    return Origin(
        commit=git.head(root),
        uncommitted=tuple(git.changed(root, [*INPUTS, lock.name, *_plugin_files(root)])),
        hashes=dict(sorted(hashes.items())),
        sentences=len(learned),
        learned=hashlib.sha256(" ".join(learned).encode()).hexdigest()[:16],
    )


def read_origin(version: Version) -> Origin:
    return read_tag(FORMAT, ORIGIN, version.tags.get(ORIGIN, ""), Origin)


def _plugin_files(root: Path) -> list[str]:
    """The modules and packages that can be imported from the workspace."""
    packages = (init.parent for init in root.glob("*/__init__.py"))
    files = [*root.glob("*.py"), *(file for package in packages for file in package.rglob("*.py"))]
    return [file.relative_to(root).as_posix() for file in files]


def _changed_files(change: str | dict[str, dict[str, object]]) -> list[str]:
    if isinstance(change, dict):
        return [name for files in change.values() for name in files]
    return [] if change == "always changed" else ["dvc.yaml"]
