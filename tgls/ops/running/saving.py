"""Saves a workspace's data and results: to DVC's cache, to a commit and to the remote."""

import subprocess
import sys
from contextlib import chdir
from pathlib import Path

from tgls.config import DataParams
from tgls.errors import UserError
from tgls.ops.intake.counts import ACCEPTED
from tgls.ops.running.processes import tethered
from tgls.ops.workspace import git
from tgls.ops.workspace.graph import open_repo
from tgls.ops.workspace.remotes import default_remote, require_answer
from tgls.ops.workspace.root import RESULTS
from tgls.store.layout import FORGOTTEN


def track_data(root: Path, data: DataParams) -> None:
    """`dvc add` for the data that has changed, and for files newly named in params.yaml."""
    files = (data.corpus, data.snapshot, data.formal, data.rules, data.references, data.pairs)
    named = {root / file for file in (*files, data.feedback, data.gate, FORGOTTEN) if file}
    with chdir(root), open_repo(root) as repo:
        sources = [stage for stage in repo.index.stages if not stage.cmd and not stage.deps]
        outs = {Path(out.fs_path): out for stage in sources for out in stage.outs}
        if missing := sorted(path for path in outs if not path.exists()):
            raise UserError(
                f"{missing[0]} is missing.\n"
                "Fetch it with `dvc pull`, or delete its .dvc file if it is no longer needed."
            )
        kept = [Path(out.fs_path) for out in repo.index.outs]
        kept += [root / name for name in git.tracked(root, ["data"])]
        new = [
            path
            for path in named
            if path.exists()
            and path.is_relative_to(root / "data")
            and not any(path.is_relative_to(other) or other.is_relative_to(path) for other in kept)
        ]
        if waiting := new + [path for path, out in outs.items() if out.status()]:
            # Relinking deletes each file and copies it back, so a kill would lose new rows.
            repo.add(sorted(map(str, waiting)), relink=False)


def commit_results(root: Path, run_id: str) -> None:
    """Commits the results, settings and data's hashes, so that the commit restores the run."""
    pointers = [
        name for name in git.changed(root, ["data"]) if name.endswith((".dvc", "/.gitignore"))
    ]
    inputs = ["dvc.yaml", "params.yaml", str(ACCEPTED), *pointers, *git.tracked(root, ["data"])]
    git.commit(root, [*RESULTS, *inputs], f"Record the results of a run\n\nMLflow run {run_id}")


def push(root: Path, *targets: str) -> None:
    """`dvc push`, if the workspace has a default remote."""
    _transfer(root, "push", *targets)


def pull(root: Path) -> None:
    """`dvc pull` for the files that are missing, so that new data in the workspace stays."""
    with chdir(root), open_repo(root) as repo:
        stored = (out for out in repo.index.outs if out.use_cache and out.hash_info)
        missing = [out.fs_path for out in stored if not out.exists]
    if missing:
        _transfer(root, "pull", "--allow-missing", *missing)


def _transfer(root: Path, direction: str, *arguments: str) -> None:
    if not (remote := default_remote(root)):
        return
    require_answer(remote)
    command = [sys.executable, "-P", "-m", "dvc", direction, *arguments]
    with tethered(command, cwd=root, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        _, complaints = process.communicate()
    if process.returncode:
        require_answer(remote)
        lines = complaints.decode(errors="replace").splitlines()
        cause = next((line for line in lines if line.startswith("ERROR: ")), "it was stopped")
        raise UserError(
            f"`dvc {direction}` failed: {cause.removeprefix('ERROR: ')}\n"
            f"Mend the remote {remote['name']} or your credentials, then `tgls run` again. "
            "Nothing that is committed will be retrained."
        )
