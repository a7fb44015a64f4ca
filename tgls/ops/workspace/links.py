"""Keeps one copy on the disk of each large file, under all its names."""

import filecmp
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from tgls.runtime.files import replacing

LARGE = 2**20  # bytes. Smaller files stay copies, which a person can edit without harm.


def link_twins(folder: Path, others: Sequence[Path]) -> None:
    """Links each large file to the first of its name and content in the other folders."""
    for file in list(folder.rglob("*")):
        link(file, (other / file.relative_to(folder) for other in others))


def separate(folder: Path) -> None:
    """Gives each linked file a copy of its own."""
    for file in list(folder.rglob("*")):
        if file.is_file() and file.stat().st_nlink > 1:
            with replacing(file) as partial:
                shutil.copy2(file, partial)


def link(file: Path, twins: Iterable[Path]) -> None:
    """Where no link can be made, as between two disks, the file stays as it is."""
    for twin in twins if file.stat().st_size >= LARGE else ():
        with suppress(OSError):
            if file.samefile(twin):
                return
            if filecmp.cmp(file, twin, shallow=False):
                twin.chmod(twin.stat().st_mode & ~0o222)  # A write would reach every name.
                with replacing(file) as partial:
                    partial.hardlink_to(twin)
                return
