"""Copies and hashes data that may be one file or a folder of files."""

import hashlib
import os
import shutil
from pathlib import Path

from tgls.runtime.files import file_digest


def content_digest(path: Path) -> str | None:
    """Hashes a file or a folder, so that a copy has the same hash. None if it is missing."""
    if not path.exists():
        return None
    whole = hashlib.sha256()
    for file in _files(path):
        whole.update(bytes.fromhex(file_digest(file)))
        whole.update(os.fsencode(file.relative_to(path)) + b"\0")
    return whole.hexdigest()


def copy_data(original: Path, copy: Path) -> None:
    """Replaces `copy`. A kill leaves the old one, the new one or none, and never a part."""
    spare = copy.with_name(f".{copy.name}.partial")
    shutil.rmtree(spare, ignore_errors=True)
    if original.is_dir():
        (spare / "new").mkdir(parents=True)  # It may hold no files.
    for file in _files(original):
        target = spare / "new" / file.relative_to(original)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target)
    if copy.exists():
        copy.rename(spare / "old")
    (spare / "new").rename(copy)
    shutil.rmtree(spare)


def _files(path: Path) -> list[Path]:
    """Lists the file itself, or a folder's files without the hidden ones and DVC's own."""
    if not path.is_dir():
        return [path]
    return sorted(
        file
        for file in path.rglob("*")
        if file.is_file()
        and file.suffix != ".dvc"
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
    )
