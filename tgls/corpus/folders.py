"""Which files of a folder hold its data, and what a file's name says of its format."""

import filecmp
import re
from pathlib import Path

from tgls.corpus import gyafc
from tgls.errors import UserError, warn

DELIMITED = (".csv", ".tsv", ".tab")
JSON_LINES = (".jsonl", ".ndjson")
WORKBOOKS = (".xlsx", ".xlsm", ".xls")
PARQUET = (".parquet", ".pq")
RASA = (".yml", ".yaml")
MAIL = (".eml", ".mbox")
TABLES = DELIMITED + JSON_LINES + WORKBOOKS + PARQUET + RASA + MAIL
SAVE_AS = "Save it as plain text with a sentence on each line, or as CSV or TSV, in UTF-8."
_UNPACK = "Unpack it, and name the file or folder inside. Only gzip is read as it is."
_REMEDY_BY_SUFFIX = {
    **dict.fromkeys((".ods", ".numbers", ".xlsb"), "Export the sheet as CSV or .xlsx."),
    **dict.fromkeys((".feather", ".arrow", ".db", ".sqlite"), "Export it as CSV or Parquet."),
    ".json": "Save it as JSON Lines, an object on each line, under a name that ends in .jsonl.",
    **dict.fromkeys((".xml", ".html"), SAVE_AS),
    **dict.fromkeys((".pdf", ".doc", ".docx", ".odt", ".rtf"), SAVE_AS),
    **dict.fromkeys((".zip", ".bz2", ".xz", ".zst", ".tar", ".tgz", ".7z"), _UNPACK),
}
# Hidden files, Excel's locks, and the markers of Spark, macOS and DVC.
_NOT_DATA = re.compile(r"[.~]|_SUCCESS|_(common_)?metadata|__MACOSX|.*\.dvc$")
_NOTES = re.compile(r"(?:readme|licen[cs]e)(?:\.|$)", re.IGNORECASE)
_SKIPPED_NAMED = 20


def format_suffix(path: Path) -> str:
    """The suffix in lower case, less any .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def refuse_unread_format(path: Path, otherwise: str = "") -> None:
    if remedy := _REMEDY_BY_SUFFIX.get(suffix := format_suffix(path)):
        raise UserError(
            f"{path} is a {suffix} file, which TGLS does not read.\n{remedy}{otherwise}"
        )


def data_files(path: Path) -> list[Path]:
    """The file itself, or the data files in a folder and below it, by name. Warns of the rest."""
    found = _files(path)
    if not path.is_dir():
        return found
    for file in found:
        refuse_unread_format(file, " If it holds no data, move it out of the folder.")
    files = list(filter(_is_read, found))
    if any(file.name == "informal" and gyafc.is_part(file.parent) for file in files):
        raise UserError(
            f"{path} has GYAFC's layout, and reading all of it would mix the styles and the test "
            "set.\nGive a domain's folder to `tgls init --task formality --data`, or name one "
            "file, such as train/informal."
        )
    if skipped := [str(file.relative_to(path)) for file in found if not _is_read(file)]:
        names = ", ".join(skipped[:_SKIPPED_NAMED]) + ", ..." * (len(skipped) > _SKIPPED_NAMED)
        warn(
            f"skipped {len(skipped):,} of the files in {path}: {names}. "
            "To have one read, end its name with its format, such as .txt or .csv."
        )
    if not files:
        raise UserError(
            f"{path} is a folder with no data in it.\n"
            "Put text, CSV, TSV, JSONL, Parquet, Excel, mail or Rasa files there, or name a file."
        )
    return files


def same_content(a: Path, b: Path) -> bool:
    """Whether two files or folders hold the same bytes in the same formats."""
    if a == b:
        return True
    first, second = _files(a), _files(b)
    return len(first) == len(second) and all(map(_same_file, first, second))


def _files(path: Path) -> list[Path]:
    """The file itself, or all that could be data in a folder."""
    if not path.is_dir():
        return [path]
    return [
        file
        for file in sorted(path.rglob("*"))
        if not any(map(_NOT_DATA.match, file.relative_to(path).parts))
        and (format_suffix(file) in TABLES or not _NOTES.match(file.name))
        and file.is_file()
    ]


def _is_read(file: Path) -> bool:
    return format_suffix(file) in ("", ".txt", *TABLES)


def _same_file(a: Path, b: Path) -> bool:
    try:
        return format_suffix(a) == format_suffix(b) and filecmp.cmp(a, b, shallow=False)
    except OSError:
        return False  # Reading it will say what is wrong.
