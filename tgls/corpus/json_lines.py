"""JSON Lines as a table: an object on each line, and a column for each key."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from tgls.corpus.cells import Row
from tgls.corpus.limits import check_columns
from tgls.corpus.lines import read_lines
from tgls.corpus.tables import Table
from tgls.corpus.typed import as_text
from tgls.errors import UserError
from tgls.files import Record


def read_json_lines(path: Path) -> Table:
    """Reads the file twice, since any line may bring a new key."""
    names: Record = {}
    for _, record in _records(path):
        names |= record
        check_columns(len(names), path)
    rows = (Row(line, [as_text(record.get(n)) for n in names]) for line, record in _records(path))
    return Table(path, list(map(as_text, names)), rows)


def write_json_lines(path: Path, names: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    # `str.splitlines` also breaks at these three.
    escapes = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
    with path.open("w", encoding="utf-8") as file:
        for row in rows:
            line = json.dumps(dict(zip(names, row, strict=True)), ensure_ascii=False)
            file.write(line.translate(escapes) + "\n")


def _records(path: Path) -> Iterator[tuple[int, Record]]:
    remedy = 'Give each line one object, such as {"text": "Where is my order?"}.'
    decode = json.JSONDecoder(strict=False).decode
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        try:
            value = decode(line)
        except (ValueError, RecursionError) as error:
            cause = error.msg if isinstance(error, json.JSONDecodeError) else error
            raise UserError(f"{path}, line {number}: not JSON ({cause}).\n{remedy}") from None
        if not isinstance(value, dict | str):
            raise UserError(f"{path}, line {number}: not a JSON object.\n{remedy}")
        yield number, value if isinstance(value, dict) else {"text": value}
