"""How much a file may hold. Each limit is far above real use, and stops a hostile file early."""

from pathlib import Path

from tgls.errors import UserError

MAX_LINE_CHARACTERS = 4_000_000  # also for a row of a table, and so for a cell
MAX_COLUMNS = 2_000
MAX_UNPACKED_BYTES = 2_000_000_000  # gzip and Parquet
MAX_WORKBOOK_BYTES = 500_000_000  # unpacked; a workbook's text is all in memory at once


def check_line(characters: int, file: Path | str, line: int) -> None:
    if characters > MAX_LINE_CHARACTERS:
        raise UserError(
            f"{file}, line {line}: a line or row has more than {MAX_LINE_CHARACTERS:,} "
            "characters.\nSplit it or delete it, and check that the file is text with line breaks."
        )


def check_columns(columns: int, file: Path) -> None:
    if columns > MAX_COLUMNS:
        raise UserError(
            f"{file} has more than {MAX_COLUMNS:,} columns.\nExport only the ones that you need."
        )


def check_unpacked(size: int, file: Path, *, is_workbook: bool = False) -> None:
    limit = MAX_WORKBOOK_BYTES if is_workbook else MAX_UNPACKED_BYTES
    if size > limit:
        raise UserError(
            f"{file} unpacks to more than {limit:,} bytes.\n"
            "Save it as an uncompressed CSV file, or split it into a folder of smaller files."
        )
