"""Reads and writes JSON Lines as a table, with a column for each key."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from tgls.corpus.limits import check_columns, check_line
from tgls.corpus.lines import read_lines
from tgls.corpus.tables import Row, Table, name_key
from tgls.corpus.typed import as_json, as_text
from tgls.errors import UserError
from tgls.runtime.files import Record, json_line

_LINES_AT_ONCE = 64
# Space, an array's commas and its end, comments, and Markdown's fences.
_BETWEEN_RECORDS = re.compile(r"(?:[\s,\]]++|(?:#|//|```).*+)*+")
_REMEDY = 'Give each line one object, such as {"text": "Where is my order?"}.'


def read_json_lines(path: Path) -> Table:
    """Reads JSON Lines as a table. It takes two passes, since any line may bring a new key."""
    names: Record = {}
    for _, record in _records(path):
        names |= record
        check_columns(len(names), path)
    records = _records(path)
    if same := _same_keys(path, names):
        names = {name: None for name in names if name not in same}
        records = ((line, {same.get(k, k): v for k, v in r.items()}) for line, r in records)
    rows = (Row(line, [as_text(record.get(n)) for n in names]) for line, record in records)
    return Table(path, list(map(as_text, names)), rows)


def write_json_lines(path: Path, names: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    records = (dict(zip(names, map(as_json, row), strict=True)) for row in rows)
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json_line(record) + "\n" for record in records)


def _same_keys(path: Path, names: Iterable[str]) -> dict[str, str]:
    """Maps "Text" to an earlier "text", unless some record has both and so tells them apart."""
    first: dict[str, str] = {}
    usual = {name: first.setdefault(name_key(name), name) for name in names}
    if len(first) == len(usual):
        return {}
    apart: set[str] = set()
    for _, record in _records(path):
        apart.update(name for name, n in Counter(map(usual.__getitem__, record)).items() if n > 1)
    return {name: one for name, one in usual.items() if name != one and one not in apart}


def _records(path: Path) -> Iterator[tuple[int, Record]]:
    """Streams each object with its line. Objects may span lines, or stand in one array."""
    decode = json.JSONDecoder().raw_decode
    lines = (f"{line}\n" for line in read_lines(path))
    text, at, line, at_start = "", 0, 1, True
    while True:
        gap = _BETWEEN_RECORDS.match(text, at)
        assert gap  # It may be empty.
        at, line = gap.end(), line + gap[0].count("\n")
        if at_start and text.startswith("[", at):
            at, at_start = at + 1, False
            continue
        try:
            value, end = decode(text, at)
        except (ValueError, RecursionError) as error:
            is_cut_off = isinstance(error, json.JSONDecodeError) and error.pos == len(text)
            # Doubling what is at hand keeps the time linear.
            wanted = _LINES_AT_ONCE + text.count("\n", at)
            if is_cut_off and (more := "".join(islice(lines, wanted))):
                check_line(len(text) - at, path, line)
                text, at = text[at:] + more, 0
                continue
            if at == len(text):
                return
            cause = error.msg if isinstance(error, json.JSONDecodeError) else error
            raise UserError(f"{path}, line {line}: not JSON ({cause}).\n{_REMEDY}") from None
        if not isinstance(value, dict | str):
            raise UserError(f"{path}, line {line}: not a JSON object.\n{_REMEDY}")
        yield line, value if isinstance(value, dict) else {"text": value}
        at, line, at_start = end, line + text.count("\n", at, end), False
