"""What JSONL, Parquet and Excel files share: cells that have types, and a library to read them."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from importlib import import_module
from pathlib import Path
from types import ModuleType

from tgls.errors import UserError

_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


class Numeral(str):
    """The text of a number or a truth value, which formats with types write back as `value`."""

    value: float

    def __new__(cls, value: float) -> "Numeral":
        text = super().__new__(cls, repr(value).removesuffix(".0"))
        text.value = value
        return text


def as_value(cell: str) -> str | float:
    return cell.value if isinstance(cell, Numeral) else cell


def as_text(value: object) -> str:
    """The value as a CSV export would spell it. A missing one is empty."""
    match value:
        case str():
            return value if value.isascii() else _HALF_A_CHARACTER.sub("\ufffd", value)
        case None:
            return ""
        case bytes():
            return value.decode(errors="replace")
        case float() if not math.isfinite(value):
            return "" if math.isnan(value) else str(value)
        case int() | float():
            return Numeral(value)
        case datetime() if value.time() == time() and not value.tzinfo:
            return value.date().isoformat()
        case list() | dict():
            return as_text(json.dumps(value, ensure_ascii=False, default=str))
    return str(value)


def library(name: str, path: Path) -> ModuleType:
    try:
        return import_module(name)
    except ImportError:
        package = name.partition(".")[0]
        raise UserError(
            f"{path} needs {package}, which is not installed.\n"
            f"Run `pip install {package}`, or use CSV."
        ) from None


@contextmanager
def parsing(path: Path, kind: str) -> Iterator[None]:
    """Turns any exception into a UserError, since libraries report a damaged file in many ways."""
    try:
        yield
    except (UserError, MemoryError):
        raise
    except Exception as error:
        raise UserError(
            f"{path} cannot be read as {kind} ({str(error).partition(chr(10))[0][:200]}).\n"
            "Export it again with no password, and check that its name ends as its format does."
        ) from None
