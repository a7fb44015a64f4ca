"""JSON Lines as a table: an object on each line, and a column for each key."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from tgls.corpus.cells import Row
from tgls.corpus.limits import check_columns, check_line
from tgls.corpus.lines import read_lines
from tgls.corpus.tables import Table
from tgls.corpus.typed import as_text
from tgls.errors import UserError
from tgls.files import Record, json_line

_BLOCK_CHARACTERS = 1 << 16
# Space, an array's commas and its end, comments, and Markdown's fences.
_BETWEEN_RECORDS = re.compile(r"(?:[\s,\]]++|(?:#|//|```).*+)*+")
_REMEDY = 'Give each line one object, such as {"text": "Where is my order?"}.'


def read_json_lines(path: Path) -> Table:
    """Reads the file twice, since any line may bring a new key."""
    names: Record = {}
    for _, record in _records(path):
        names |= record
        check_columns(len(names), path)
    rows = (Row(line, [as_text(record.get(n)) for n in names]) for line, record in _records(path))
    return Table(path, list(map(as_text, names)), rows)


def write_json_lines(path: Path, names: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json_line(dict(zip(names, row, strict=True))) + "\n" for row in rows)


def _records(path: Path) -> Iterator[tuple[int, Record]]:
    """Also takes objects that span lines, and one array around them all."""
    decode = json.JSONDecoder().raw_decode
    lines = read_lines(path)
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
            if is_cut_off and (more := _take(lines, max(_BLOCK_CHARACTERS, len(text) - at))):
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


def _take(lines: Iterator[str], characters: int) -> str:
    """Whole lines, to at least that length if there are enough."""
    taken = []
    while characters > 0 and (line := next(lines, None)) is not None:
        taken.append(f"{line}\n")
        characters -= len(line) + 1
    return "".join(taken)
