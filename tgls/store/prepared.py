"""The files that `prepare` writes and later stages read."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from tgls.runtime.files import read_header, read_records, write_records
from tgls.text.feedback import Bans
from tgls.text.pair import Example

Pairs = Iterable[tuple[str, Sequence[str]]]


def write_train(path: Path, texts: Iterable[str], **header: object) -> None:
    write_records(path, "tgls-train", ({"text": text} for text in texts), **header)


def read_train(path: Path) -> list[str]:
    return [record["text"] for record in read_records(path, "tgls-train")]


def write_validation(path: Path, examples: Iterable[Example], **header: object) -> None:
    write_records(path, "tgls-validation", (example._asdict() for example in examples), **header)


def read_validation(path: Path) -> list[Example]:
    records = read_records(path, "tgls-validation")
    return [Example(record["source"], tuple(record["references"])) for record in records]


def write_pairs(path: Path, pairs: Pairs, refused: Pairs = (), bans: Bans | None = None) -> None:
    """Sources, each with its rewordings, and what the feedback refuses."""
    kinds = {"targets": pairs, "refused": refused}
    records = ({"source": s, kind: texts} for kind, own in kinds.items() for s, texts in own)
    write_records(path, "tgls-pairs", records, **({"bans": bans} if bans else {}))


def read_pairs(path: Path, kind: str = "targets") -> list[tuple[str, list[str]]]:
    """`kind` may also be "refused"."""
    records = read_records(path, "tgls-pairs")
    return [(record["source"], record[kind]) for record in records if kind in record]


def read_bans(path: Path) -> Bans:
    return read_header(path, "tgls-pairs").get("bans", {})


def write_rules(path: Path, rules: Iterable[tuple[str, str]]) -> None:
    write_records(path, "tgls-rules", ({"old": old, "new": new} for old, new in rules))


def read_offered_rules(path: Path) -> Iterator[tuple[str, str]]:
    return ((record["old"], record["new"]) for record in read_records(path, "tgls-rules"))
