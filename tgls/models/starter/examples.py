"""Reads the model-written examples that the starter learns. examples/README.md has the formats."""

import csv
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar

from tgls.models.prompts import CLOSE, FORMALITY, PARAPHRASE, RECAST
from tgls.text.rewording import is_reworded

EXAMPLES = Path(__file__).parent / "examples"
Row = TypeVar("Row")


class Demonstration(NamedTuple):
    """What the generator should write. `rejected` is a beam of its own that `target` corrects."""

    prompt: str
    source: str
    target: str
    rejected: str = ""


class Judgement(NamedTuple):
    """What the critic should say."""

    source: str
    rewrite: str
    is_sound: bool


def every(read: Callable[[Path], list[Row]]) -> list[Row]:
    """The demonstrations, or the judgements, of all the rounds."""
    return [row for folder in sorted(EXAMPLES.glob("*/")) for row in read(folder)]


def demonstrations(folder: Path) -> list[Demonstration]:
    found = []
    for source, *rewrites in _lines(folder / "paraphrase"):
        prompted = zip((PARAPHRASE, RECAST), rewrites, strict=False)
        found += [Demonstration(prompt, source, rewrite) for prompt, rewrite in prompted]
    found += [Demonstration(CLOSE, *fields) for fields in _lines(folder / "close")]
    found += [Demonstration(FORMALITY, *fields) for fields in _lines(folder / "formality")]
    # A source teaches once for each prompt: by a correction, or else by its first sound beam.
    read: dict[tuple[str, str], Demonstration] = {}
    for row in sorted(_verdicts(folder), key=lambda row: not row["correction"]):
        prompt, source, beam = row["prompt"], row["source"], row["rewrite"]
        target, rejected = (row["correction"], beam) if row["correction"] else (beam, "")
        is_sound = row["correction"] or row["verdict"] == "ok"
        if prompt and is_sound and (prompt == FORMALITY or is_reworded(source, target)):
            read.setdefault((prompt, source), Demonstration(prompt, source, target, rejected))
    return [*found, *read.values()]


def judgements(folder: Path) -> list[Judgement]:
    """Written rewrites count only where faulty ones stand beside them."""
    found = []
    for source, *rest in (*_lines(folder / "paraphrase"), *_lines(folder / "subtle")):
        if faulty := rest[2::2]:
            found += [Judgement(source, rewrite, True) for rewrite in rest[:2]]
            found += [Judgement(source, rewrite, False) for rewrite in faulty]
    for row in _verdicts(folder):
        found.append(Judgement(row["source"], row["rewrite"], row["verdict"] == "ok"))
        if row["correction"]:
            found.append(Judgement(row["source"], row["correction"], True))
    return list(dict.fromkeys(found))


def _lines(folder: Path) -> Iterator[list[str]]:
    for path in sorted(folder.glob("*.txt")):
        yield from (line.split(" | ") for line in path.read_text(encoding="utf-8").splitlines())


def _verdicts(folder: Path) -> Iterator[dict[str, str]]:
    for path in sorted(folder.glob("*.tsv")):
        with path.open(encoding="utf-8", newline="") as file:
            yield from csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE, restval="")
