"""Recognises a full disk behind the many errors that DVC, git and SQLite make of it."""

import errno
import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tgls.errors import Held, UserError

NEARLY_NOTHING = 2**20  # bytes


def is_full(root: Path, error: BaseException | None = None) -> bool:
    """Whether the disk is full, or `error` says that it was: a failed write may free its room."""
    while error is not None:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            return True
        if os.strerror(errno.ENOSPC) in str(error):  # safetensors and tokenizers keep no number
            return True
        error = error.__cause__ or error.__context__
    return root.exists() and shutil.disk_usage(root).free < NEARLY_NOTHING


def full_disk(root: Path) -> UserError:
    return UserError(
        f"The disk is full, so the work in {root.resolve()} stopped.\n"
        "Free some room, then run the command again: finished work is kept. docs/runbook.md "
        "says what a workspace can spare."
    )


@contextmanager
def naming_full_disk(root: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # Such an error names the place itself, which may be on another disk.
        is_explained = isinstance(error, UserError) and isinstance(error.__context__, OSError)
        if type(error) is not Held and not is_explained and is_full(root, error):
            raise full_disk(root) from None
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
