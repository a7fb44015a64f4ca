"""Which files of a folder hold its data, and what a file's name says of its format."""

import filecmp
import re
from pathlib import Path

from tgls.corpus import gyafc
from tgls.errors import UserError

DELIMITED = (".csv", ".tsv", ".tab")
JSON_LINES = (".jsonl", ".ndjson")
WORKBOOKS = (".xlsx", ".xlsm", ".xls")
PARQUET = (".parquet", ".pq")
TABLES = DELIMITED + JSON_LINES + WORKBOOKS + PARQUET
# Hidden files, Excel's locks, Spark's and macOS's markers, and notes about the data.
_NOT_DATA = re.compile(r"[.~]|_SUCCESS|_(common_)?metadata|__MACOSX|(?i:readme|licen[cs]e)(?:\.|$)")
_UNREADABLE_DATA = (".zip", ".bz2", ".xz", ".zst", ".7z", ".tar", ".tgz", ".ods", ".feather")


def format_suffix(path: Path) -> str:
    """The suffix in lower case, less any .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def data_files(path: Path) -> list[Path]:
    """The file itself, or the data files in a folder and below it, by name."""
    if not path.is_dir():
        return [path]
    found = [
        file
        for file in sorted(path.rglob("*"))
        if not any(map(_NOT_DATA.match, file.relative_to(path).parts)) and file.is_file()
    ]
    # Reading such a file refuses it with a remedy, where skipping it would lose its rows unseen.
    files = [
        file for file in found if format_suffix(file) in ("", ".txt", *TABLES, *_UNREADABLE_DATA)
    ]
    if any(file.name == "informal" and gyafc.is_part(file.parent) for file in files):
        raise UserError(
            f"{path} has GYAFC's layout, and reading all of it would mix the styles and the test "
            "set.\nGive a domain's folder to `tgls init --task formality --data`, or name one "
            "file, such as train/informal."
        )
    if not files:
        raise UserError(
            f"{path} is a folder with no data in it.\n"
            "Put text, CSV, TSV, JSONL, Parquet or Excel files there, or name a file."
        )
    return files


def same_content(a: Path, b: Path) -> bool:
    """Whether two files or folders hold the same bytes in the same formats."""
    if a == b:
        return True
    first, second = data_files(a), data_files(b)
    return len(first) == len(second) and all(map(_same_file, first, second))


def _same_file(a: Path, b: Path) -> bool:
    try:
        return format_suffix(a) == format_suffix(b) and filecmp.cmp(a, b, shallow=False)
    except OSError:
        return False  # Reading it will say what is wrong.
