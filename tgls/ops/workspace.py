"""A workspace's layout, and the lock that keeps two runs out of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from tgls.errors import UserError

LOCAL = Path(".tgls")
MODEL = Path("artifacts/model")
RESULTS = ("dvc.lock", "metrics", "plots")
INPUTS = ("dvc.yaml", "params.yaml", "data")


def find_workspace(folder: Path) -> Path:
    """The absolute path of `folder`, which must be the top of a workspace."""
    root = folder.resolve()
    for name in ("dvc.yaml", "params.yaml", ".dvc", ".git"):
        if not (root / name).exists():
            raise UserError(
                f"{root} is not a TGLS workspace: it has no {name}.\n"
                "Name one with --workspace DIR, or make one with `tgls init DIR --data FILE`."
            )
    return root


@contextmanager
def locked(root: Path) -> Iterator[None]:
    """DVC's own lock lets a second run in while the first is inside a stage."""
    (root / LOCAL).mkdir(exist_ok=True)
    lock = FileLock(root / LOCAL / "run.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise UserError(
            f"Another `tgls run` is working in {root}.\nWait for it to end, or stop it."
        ) from None
    try:
        yield
    finally:
        lock.release()
