"""A workspace's layout, and the lock that keeps two runs out of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml
from filelock import FileLock, Timeout

from tgls.errors import UserError
from tgls.ops.workspace.disk import require_writable
from tgls.runtime.safe_yaml import safe_load

LOCAL = Path(".tgls")
PUBLISHING = LOCAL / "publishing"
EVALUATION = Path("metrics/evaluate.json")
REPORT = Path("report.html")
RESULTS = ("dvc.lock", "metrics", "plots")
INPUTS = ("dvc.yaml", "params.yaml", "data")
PIPELINE_VERSION = 3
OLDEST_TO_TRAIN = 2  # It lacks only a teacher's verdicts.


def find_workspace(folder: Path) -> Path:
    """The absolute path of `folder`, which must be the top of a workspace."""
    root = folder.resolve()
    for name in ("dvc.yaml", "params.yaml", ".dvc", ".git"):
        if not (root / name).exists():
            raise UserError(
                f"{root} is not a TGLS workspace: it has no {name}.\n"
                "Name one with --workspace DIR, or make one with `tgls init DIR --data FILE`."
            )
    pipeline_version(root)  # It refuses one that is too new.
    return root


@contextmanager
def locked(root: Path, name: str = "run") -> Iterator[None]:
    """Keeps other runs out of the workspace. DVC's own lock lets one in during a stage."""
    require_writable(root)
    (root / LOCAL).mkdir(exist_ok=True)
    try:
        held = FileLock(root / LOCAL / f"{name}.lock").acquire(blocking=False)
    except Timeout:
        raise UserError(
            f"Another `tgls run` is working in {root}.\nWait for it to end, or stop it."
        ) from None
    with held:
        yield


def is_locked(root: Path, name: str = "run") -> bool:
    """Whether a run is working in the workspace. In a read-only one, that cannot be seen."""
    if not os.access(file := root / LOCAL / f"{name}.lock", os.W_OK):
        return False
    try:
        with FileLock(file).acquire(blocking=False):
            return False
    except Timeout:
        return True


def require_todays_pipeline(root: Path, least: int = OLDEST_TO_TRAIN) -> None:
    """Only training needs it. Without it, models can still be served and rolled back."""
    if pipeline_version(root) < least:
        raise UserError(
            f"{root.resolve()} has the pipeline of an earlier release.\n"
            "Run `tgls upgrade` there. It keeps your data, settings and models."
        )


def pipeline_version(root: Path) -> int:
    """Refuses a dvc.yaml that is invalid or too new. One that names no version has the first."""
    path = root / "dvc.yaml"
    try:
        pipeline = safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML. Mend it here:\n{error}") from None
    variables = pipeline.get("vars") if isinstance(pipeline, dict) else None
    for entry in variables if isinstance(variables, list) else ():
        match entry:
            case {"pipeline_version": version} if version in range(1, PIPELINE_VERSION + 1):
                return version
            case {"pipeline_version": version}:
                raise UserError(
                    f"{path} has pipeline version {version}, and this release runs up to version "
                    f"{PIPELINE_VERSION}.\nUpgrade TGLS."
                )
    return 1
