"""What a search found for each source: stage 1's pseudo-references, or a round's candidates."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from tgls.runtime.files import Record, read_records, write_records

OUTCOMES = "tgls-pseudo-references"
PREVIOUS = "previous.jsonl"  # a search's last whole result, among its shards


def write_outcomes(path: Path, outcomes: Iterable[Record], **header: object) -> None:
    write_records(path, OUTCOMES, outcomes, **header)


def read_outcomes(path: Path) -> Iterator[Record]:
    """Each has the fields of `tgls.method.searcher.Outcome`."""
    return read_records(path, OUTCOMES)
