"""The two files that `prepare` writes and later stages read."""

from collections.abc import Iterable
from pathlib import Path

from tgls.corpus.readers import Example
from tgls.files import read_records, write_records


def write_train(path: Path, texts: Iterable[str]) -> None:
    write_records(path, "train", ({"text": text} for text in texts))


def read_train(path: Path) -> list[str]:
    return [record["text"] for record in read_records(path, "train")]


def write_validation(path: Path, examples: Iterable[Example]) -> None:
    write_records(path, "validation", (example._asdict() for example in examples))


def read_validation(path: Path) -> list[Example]:
    records = read_records(path, "validation")
    return [Example(record["source"], tuple(record["references"])) for record in records]
