"""Paraphrase rules from PPDB's native format or from two columns, plain or gzipped."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from tgls.corpus.lines import read_lines
from tgls.errors import UserError

_PPDB = " ||| "
# PPDB 2.0 also lists phrases that merely entail, exclude or go with each other.
_OTHER_RELATION = re.compile("(Forward|Reverse)Entailment|Exclusion|Independent|OtherRelated")
_HEADER = re.compile(r"(informal|source|phrase|word|from|old)\s?\d?", re.IGNORECASE)
_EXPECTED = "Give it PPDB's ` ||| ` lines, or two columns: a phrase, then its replacement."


def read_rule_file(path: Path) -> Iterator[tuple[str, str]]:
    """Streams (phrase, replacement), in lower case. Columns after the second are ignored."""
    is_first = True
    for number, line in enumerate(read_lines(path), start=1):
        if not line.strip(" \t,;") or line.startswith("# "):
            continue
        cells = _cells(line)
        if len(cells) < 2 or not cells[0]:
            raise UserError(f"{path}, line {number} is not a rule.\n{_EXPECTED}")
        is_header, is_first = is_first and _HEADER.fullmatch(cells[0]), False
        if _PPDB in line:
            # A syntactic rule has slots such as [NP,1], which only a parser could fill.
            if "[" in cells[0] + cells[1] or _OTHER_RELATION.fullmatch(cells[-1]):
                continue
        elif is_header:
            continue
        if cells[1]:
            yield cells[0].lower(), cells[1].lower()
    if is_first:
        raise UserError(f"{path} is empty.\n{_EXPECTED}")


def _cells(line: str) -> list[str]:
    if _PPDB in line:
        cells = line.split(_PPDB)[1:]
    elif "\t" in line:
        cells = line.split("\t")
    else:
        cells = next(
            csv.reader([line], delimiter=";" if line.count(";") > line.count(",") else ",")
        )
    return [" ".join(cell.split()) for cell in cells]
