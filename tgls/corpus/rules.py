"""Paraphrase rules from PPDB's native format or from two columns, plain or gzipped."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from tgls.corpus.delimited import parse_table
from tgls.corpus.lines import read_lines
from tgls.corpus.normal import collapse
from tgls.corpus.tables import HEADER_WITHIN_ROWS, name_key
from tgls.errors import UserError

_PPDB = " ||| "
# PPDB 2.0 also lists phrases that merely entail, exclude or go with each other.
_OTHER_RELATION = re.compile("(Forward|Reverse)Entailment|Exclusion|Independent|OtherRelated")
_OLD = re.compile(r"(informal|source|phrase|word|from|old)1?")
_NEW = re.compile(r"formal|target|replacement|paraphrases?|to|new|(phrase|word)2")
_EXPECTED = "Give it PPDB's ` ||| ` lines, or two columns: a phrase, then its replacement."


def read_rule_file(path: Path) -> Iterator[tuple[str, str]]:
    """Streams (phrase, replacement), in lower case. Other columns are ignored."""
    rest = read_lines(path)
    start = list(islice(rest, HEADER_WITHIN_ROWS))
    if not any(line.strip(" \t,;") for line in start):
        raise UserError(f"{path} is empty.\n{_EXPECTED}")
    has_header = any(_is_header(_cells(line)) for line in start if _PPDB not in line)
    for old, new in (_named if has_header else _unnamed)(path, chain(start, rest)):
        if collapse(old) and collapse(new):
            yield collapse(old).lower(), collapse(new).lower()


def _is_header(cells: list[str]) -> bool:
    return all(any(name.fullmatch(name_key(cell)) for cell in cells) for name in (_OLD, _NEW))


def _named(path: Path, lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    table = parse_table(path, lines, lambda key: bool(_OLD.fullmatch(key) or _NEW.fullmatch(key)))
    if not _is_header(table.names):
        raise UserError(f"{path} has no columns informal and formal ({table.found}).\n{_EXPECTED}")
    keys = list(map(name_key, table.names))
    old, new = (next(i for i, key in enumerate(keys) if n.fullmatch(key)) for n in (_OLD, _NEW))
    return ((row.cells[old], row.cells[new]) for row in table.rows)


def _unnamed(path: Path, lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(lines, start=1):
        if not line.strip(" \t,;") or line.startswith("# "):
            continue
        cells = _cells(line)
        if len(cells) < 2 or not cells[0]:
            raise UserError(f"{path}, line {number} is not a rule.\n{_EXPECTED}")
        # A syntactic rule has slots such as [NP,1], which only a parser could fill.
        is_unusable = "[" in cells[0] + cells[1] or _OTHER_RELATION.fullmatch(cells[-1])
        if not (_PPDB in line and is_unusable):
            yield cells[0], cells[1]


def _cells(line: str) -> list[str]:
    if _PPDB in line:
        return [cell.strip() for cell in line.split(_PPDB)[1:]]
    delimiter = "\t" if "\t" in line else ";" if line.count(";") > line.count(",") else ","
    return [cell.strip() for cell in next(csv.reader([line[:10_000]], delimiter=delimiter), [])]
