"""Where a workspace's model came from: its commit, its data, and the sentences it learned from."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from dvc.exceptions import OutputNotFoundError
from dvc.repo import Repo
from dvc.utils.serialize import load_yaml

from tgls.config import Section
from tgls.corpus.forgetting import sentence_keys
from tgls.errors import UserError
from tgls.ops import git
from tgls.ops.graph import quiet_dvc
from tgls.ops.texts import strings_in
from tgls.ops.versions import ORIGIN, Version, read_tag
from tgls.ops.workspace import INPUTS, MODEL

FORMAT = "tgls-origin"
CORPUS = Path("artifacts/corpus")


class Origin(Section):
    commit: str | None
    uncommitted: tuple[str, ...]  # inputs that differed from the commit
    hashes: dict[str, str]  # the MD5 of dvc.lock, and DVC's hashes of the data and the model
    sentences: int
    learned: str  # a hash of the sentences' keys


def require_current(root: Path) -> None:
    """Refuses a model that `dvc repro` would make again, or that is not the one in dvc.lock."""
    with quiet_dvc(), Repo(str(root)) as repo:
        try:
            repo.find_outs_by_path(str(root / MODEL))
        except OutputNotFoundError:
            raise UserError(f"No stage of dvc.yaml makes {MODEL}.\nRestore dvc.yaml.") from None
        status = repo.status(targets=[str(root / MODEL)], with_deps=True)
    changed = {
        Path(path).resolve(): None
        for changes in status.values()
        for change in changes
        if isinstance(change, dict)
        for paths in change.values()
        for path in paths
    }
    if any(change != "always changed" for changes in status.values() for change in changes):
        names = [str(p.relative_to(root) if p.is_relative_to(root) else p) for p in changed]
        raise UserError(
            f"The model in {root / MODEL} is stale, or is not the one that dvc.lock records: "
            f"{', '.join(names[:5]) or 'dvc.yaml'} changed.\n"
            "Bring it up to date with `tgls run`, or restore it with `dvc checkout`."
        )


def learned_keys(root: Path) -> list[str]:
    """Validation sentences count too, since they choose the generator."""
    keys: set[str] = set()
    for path in sorted((root / CORPUS).glob("*.jsonl")):
        with path.open(encoding="utf-8") as file:
            file.readline()  # the format's name
            for line in file:
                keys.update(*map(sentence_keys, strings_in(json.loads(line))))
    return sorted(keys)


def trace(root: Path, learned: Sequence[str]) -> Origin:
    lock = root / "dvc.lock"
    entries = [out for file in (root / "data").rglob("*.dvc") for out in _tracked(file, root)]
    for stage in load_yaml(lock)["stages"].values():
        entries += [*stage.get("deps", ()), *stage.get("outs", ())]
    hashes = {
        entry["path"]: entry["md5"]
        for entry in entries
        if "md5" in entry
        and (Path(entry["path"]) == MODEL or Path(entry["path"]).is_relative_to("data"))
    }
    hashes[lock.name] = hashlib.md5(lock.read_bytes(), usedforsecurity=False).hexdigest()
    return Origin(
        commit=git.head(root),
        uncommitted=tuple(git.changed(root, [*INPUTS, lock.name])),
        hashes=dict(sorted(hashes.items())),
        sentences=len(learned),
        learned=hashlib.sha256(" ".join(learned).encode()).hexdigest()[:16],
    )


def read_origin(version: Version) -> Origin:
    return Origin.model_validate(read_tag(FORMAT, ORIGIN, version.tags.get(ORIGIN, "")))


def _tracked(file: Path, root: Path) -> list[dict[str, str]]:
    folder = file.parent.relative_to(root)
    return [{**out, "path": str(folder / out["path"])} for out in load_yaml(file).get("outs", ())]
