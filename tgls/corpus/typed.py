"""What JSONL, Parquet and Excel files share: cells that have types, and their readers' errors."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from decimal import Decimal
from pathlib import Path

from tgls.errors import UserError, first_line

_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")
_EXPORT_AGAIN = "Export it again with no password, and check that its name ends as its format does."


class Typed(str):
    """The text of a cell that holds something else, such as a number, a date, a list or nothing.

    Formats with types write it back as `value`.
    """

    value: object

    def __new__(cls, text: str, value: object = None) -> "Typed":
        cell = super().__new__(cls, text)
        cell.value = value
        return cell


NULL = Typed("")


def as_value(cell: str) -> object:
    return cell.value if isinstance(cell, Typed) else cell


def as_text(value: object) -> str:
    """The value as a CSV export would spell it. `as_value` gives the value back."""
    if isinstance(value, str):
        return value if value.isascii() else _HALF_A_CHARACTER.sub("\ufffd", value)
    return NULL if value is None else Typed(_spelling(value), value)


def _spelling(value: object) -> str:
    match value:
        case bytes():
            return value.decode(errors="replace")
        case float() if math.isnan(value):
            return ""
        case int() | float():
            return str(value).removesuffix(".0")
        case datetime() if value.time() == time() and not value.tzinfo:
            return value.date().isoformat()
        case list() | dict():
            return as_text(json.dumps(value, ensure_ascii=False, default=str))
    return str(value)


def as_json(cell: str) -> object:
    """The cell's value if JSON can hold it, and otherwise its text."""
    match value := as_value(cell):
        case list() | dict():
            return json.loads(cell, parse_constant=lambda _: None)
        case float() if not math.isfinite(value):
            return str(cell) or None
        case Decimal() if Decimal(str(float(value))) == value:
            return float(value)
        case None | int() | float():
            return value
    return str(cell)


@contextmanager
def parsing(path: Path, kind: str, remedy: str = _EXPORT_AGAIN) -> Iterator[None]:
    """Turns any exception into a UserError, since libraries report a damaged file in many ways."""
    try:
        yield
    except (UserError, MemoryError):
        raise
    except Exception as error:
        raise UserError(
            f"{path} cannot be read as {kind} ({first_line(error)[:200]}).\n{remedy}"
        ) from None
