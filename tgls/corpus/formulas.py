"""Keeps the cells of a CSV or TSV file from running as formulas in a spreadsheet."""

import re

_FORMULA = re.compile(r"'*+(?:[\t\r]|\s*+[=+\-@])")
_SIGN_OR_NUMBER = re.compile(r"[+-](?:\d++(?:[.,]\d++)?(?:[eE][+-]?\d++)?)?")


def defuse(cell: str) -> str:
    """Puts an apostrophe before what a spreadsheet would run. `restore` takes it off."""
    return f"'{cell}" if _FORMULA.match(cell) and not _SIGN_OR_NUMBER.fullmatch(cell) else cell


def restore(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and defuse(cell[1:]) == cell else cell
