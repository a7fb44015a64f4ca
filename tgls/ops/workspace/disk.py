"""Recognises a full or read-only disk behind the many errors that DVC, git and SQLite make."""

import errno
import logging
import os
import shutil
import tempfile
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path

from tgls.errors import Held, UserError
from tgls.runtime.environment import cache_root

NEARLY_NOTHING = 2**20  # bytes
_FULL = (errno.ENOSPC, errno.EDQUOT)
_REFUSED = (errno.EACCES, errno.EPERM, errno.EROFS)


def is_full(root: Path, error: BaseException | None = None) -> bool:
    """Whether the disk is full, or `error` says that it was: a failed write may free its room."""
    for cause in _causes(error):
        if isinstance(cause, OSError) and cause.errno in _FULL:
            return True
        if os.strerror(errno.ENOSPC) in str(cause):  # safetensors and tokenizers keep no number
            return True
    return root.exists() and shutil.disk_usage(root).free < NEARLY_NOTHING


def full_disk(root: Path, error: BaseException | None = None) -> UserError:
    """Names the folder that the error names, or else the fullest of those that TGLS writes to."""
    remedies = {
        root.resolve(): "docs/runbook.md says what a workspace can spare.",
        cache_root(): "TGLS_CACHE can name another folder.",
        Path(os.environ.get("TMPDIR") or tempfile.gettempdir()): "TMPDIR can name another folder.",
    }
    if file := next(filter(None, (_file_named(c, _FULL) for c in _causes(error))), None):
        holders = filter(file.is_relative_to, remedies)
        folder = max(holders, key=lambda path: len(path.parts), default=file.parent)
    else:
        folder = min(remedies, key=_free_megabytes)
    return UserError(
        f"The disk is full under {folder}, so the work stopped.\n"
        f"Free some room, then run the command again: finished work is kept. "
        f"{remedies.get(folder, '')}".rstrip()
    )


def require_writable(root: Path) -> None:
    for path in (root, *(root / name for name in (".tgls", ".git", ".dvc", "data", "mlflow.db"))):
        if path.exists() and not os.access(path, os.W_OK):
            raise UserError(
                f"This command changes the workspace, and you may not write to {path}.\n"
                "Run it as the workspace's owner, or mount the workspace for writing."
            )


def delete_path(path: Path) -> None:
    try:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(
            f"Cannot delete {path}: {error.strerror}.\nRun the command as its owner."
        ) from None


@contextmanager
def naming_full_disk(root: Path) -> Iterator[None]:
    """Turns a full disk, or a file that the system refuses, into a UserError."""
    try:
        yield
    except Exception as error:
        # Such an error names the place itself, which may be on another disk.
        is_explained = isinstance(error, UserError) and isinstance(error.__context__, OSError)
        if type(error) is not Held and not is_explained and is_full(root, error):
            raise full_disk(root, error) from None
        if isinstance(error, OSError) and (file := _file_named(error, _REFUSED)):
            raise UserError(
                f"Cannot use {file}: {error.strerror}.\n"
                "Run the command as its owner, or mount its disk for writing."
            ) from None
        raise


@contextmanager
def raising_failed_copies() -> Iterator[None]:
    """Raises an error if DVC cannot copy a file to its cache. DVC itself would only log it."""
    logger, causes = logging.getLogger("dvc_data.hashfile.transfer"), []

    def keep(record: logging.LogRecord) -> bool:
        if record.exc_info:
            causes.append(record.exc_info[1])
        return not record.exc_info

    logger.addFilter(keep)
    try:
        yield
    finally:
        logger.removeFilter(keep)
        if causes:
            raise UserError(
                f"DVC cannot copy a file to its cache: {causes[0]}.\n"
                "Give the cache room, and let yourself write to it. Then run the command again."
            ) from causes[0]


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def _file_named(error: BaseException, numbers: Container[int | None]) -> Path | None:
    """The file of a system error with one of these numbers. Of a copy's two, it is the target."""
    if not isinstance(error, OSError) or error.errno not in numbers:
        return None
    name = error.filename2 or error.filename
    return Path(os.fsdecode(name)).absolute() if isinstance(name, str | bytes | Path) else None


def _free_megabytes(folder: Path) -> int:
    """Rounded, so that two folders on one disk tie."""
    existing = next(filter(Path.exists, (folder, *folder.absolute().parents)))
    return shutil.disk_usage(existing).free // NEARLY_NOTHING
