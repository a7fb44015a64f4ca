"""The note in a workspace's folder of judges, which says whether its task has any."""

from pathlib import Path

from tgls.runtime.files import read_document, write_json

JUDGES_EVERY = 5  # One sentence in so many is kept from the scoring models, for the judges.
_FILE, _FORMAT = "judges.json", "tgls-judges"


def write_judges(folder: Path, *, trained: bool) -> None:
    write_json(folder / _FILE, {"format": _FORMAT, "version": 1, "trained": trained})


def has_judges(folder: Path) -> bool:
    return (folder / _FILE).exists() and read_document(folder / _FILE, _FORMAT)["trained"]
