"""Makes a workspace: a git and DVC repository that holds the data, the graph and the params."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path

from dvc.repo import Repo

from tgls.errors import UserError
from tgls.ops.workspace import git
from tgls.ops.workspace.data_files import copy_data
from tgls.ops.workspace.disk import delete_path
from tgls.ops.workspace.graph import quiet_dvc
from tgls.ops.workspace.remotes import OBJECTS, require_driver
from tgls.ops.workspace.template import DVCIGNORE, GITIGNORE, shipped
from tgls.runtime.files import write_text

# What DVC or a .gitignore would read as syntax, and bytes that are not text.
_SYNTAX = re.compile(r"[\x00-\x1f\\:@*?\[\]{}\ud800-\udfff]|^\.|\s$|\.(?=dvc$)|(?<=^dvc)\.")
_RESERVED = ("data/snapshot", "data/forgotten.jsonl")
REMOTE = "storage"


def require_vacant(folder: Path) -> None:
    if (folder / "dvc.yaml").exists() and (folder / "params.yaml").exists():
        raise UserError(
            f"{folder} is already a workspace.\n"
            "Edit its params.yaml and use `tgls run` there, or name a new folder."
        )
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} exists and is not an empty folder.\nName a new or empty one.")


def data_paths(files: Mapping[str, Path]) -> dict[str, str]:
    """Where the workspace keeps its copy of the file or folder in each role."""
    copies: dict[str, str] = {}
    for role, path in files.items():
        name = _SYNTAX.sub("_", Path(os.path.abspath(path)).name)  # noqa: PTH100 (keeps links)
        if role == "snapshot":
            copies[role] = f"data/snapshot/{name}"
        elif f"data/{name}".casefold() in map(str.casefold, (*copies.values(), *_RESERVED)):
            copies[role] = f"data/{role}-{name}"
        else:
            copies[role] = f"data/{name}"
    return copies


def create_workspace(
    folder: Path,
    params: str,
    data: Mapping[str, Path],
    extras: Sequence[Path] = (),
    remote: str | None = None,
) -> None:
    """Makes a workspace. `params` is params.yaml's text; `data` maps each copy to its original.

    DVC keeps the data. `extras` are copied to the top, and git keeps those.
    """
    require_vacant(folder)
    root = folder.resolve()
    for original in data.values():
        if root.is_relative_to(original.resolve()):
            raise UserError(f"{folder} is inside the data, {original}.\nName a folder outside it.")
    require_driver(remote or "")
    if remote and "://" not in remote:
        remote = str(Path(remote).resolve())
    try:
        with _undone_on_error(root):
            for copy, original in data.items():
                copy_data(original, root / copy)
            for extra in extras:
                shutil.copyfile(extra, root / extra.name)
            write_text(root / ".gitignore", GITIGNORE)
            write_text(root / ".dvcignore", DVCIGNORE)
            write_text(root / "params.yaml", params)
            git.init(root)
            _track(root, list(data), remote)
            for name in ("dvc.yaml", "prefect.yaml"):
                shutil.copyfile(shipped(name), root / name)
            git.commit(root, ["."], "Start a TGLS workspace")
            if remote and "://" not in remote:
                Path(remote, OBJECTS).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(
            f"Cannot make {folder}: {error}.\nChoose a folder that you can write to, with room "
            "for the data."
        ) from None


def _track(root: Path, paths: list[str], remote: str | None) -> None:
    with quiet_dvc(), chdir(root), Repo.init(str(root)) as repo:
        with repo.config.edit() as config:
            config["core"] |= {"analytics": False, "check_update": False}
            if remote:
                config["core"]["remote"] = REMOTE
                config["remote"][REMOTE] = {"url": remote}
                if remote.startswith("s3://"):
                    # A busy server takes longer than the default 15 s to join a model's parts.
                    config["remote"][REMOTE]["read_timeout"] = 300
        repo.add(paths)


@contextmanager
def _undone_on_error(root: Path) -> Iterator[None]:
    """Deletes all that is in `root` if the block fails. `root` must start empty or missing."""
    new_folders = [folder for folder in (root, *root.parents) if not folder.exists()]
    try:
        yield
    except BaseException:
        for path in root.glob("*"):
            delete_path(path)
        for folder in filter(Path.exists, new_folders):
            folder.rmdir()
        raise
