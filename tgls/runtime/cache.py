"""Fills the cache with what is fetched or built once, and can be made again."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from tgls.errors import UserError


def made_once(folder: Path, make: Callable[[Path], None]) -> Path:
    """Has `make` fill a folder of the cache, unless that is done. It appears only when whole."""
    if folder.is_dir():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f".{folder.name}.lock")):
            if not folder.is_dir():  # Another process may have made it while this one waited.
                _make_whole(folder, make)
    except OSError as error:
        raise UserError(
            f"Cannot write to {folder.parent}: {error.strerror or error}.\n"
            "Set TGLS_CACHE to a folder that you can write to, with 2 GB of room."
        ) from None
    return folder


def _make_whole(folder: Path, make: Callable[[Path], None]) -> None:
    partial = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)  # A killed process may have left it.
    try:
        partial.mkdir()
        make(partial)
        os.sync()  # Or a power cut could keep the name and lose the content.
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
