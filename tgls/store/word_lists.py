"""The lists of words that a model may bring into a rewrite."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tgls.runtime.files import read_records, write_records
from tgls.text.ordinary import Vocabulary

VOCABULARY_FILE, SYNONYMS_FILE = "vocabulary.jsonl", "synonyms.jsonl"


def write_synonyms(folder: Path, synonyms: Mapping[str, Sequence[str]]) -> None:
    records = ({"stem": stem, "synonyms": others} for stem, others in synonyms.items())
    write_records(folder / SYNONYMS_FILE, "tgls-synonyms", records)


def read_synonyms(folder: Path) -> dict[str, list[str]]:
    """Only a model of format 1 or 2 has any."""
    if not (folder / SYNONYMS_FILE).exists():
        return {}
    records = read_records(folder / SYNONYMS_FILE, "tgls-synonyms")
    return {record["stem"]: record["synonyms"] for record in records}


def write_vocabulary(folder: Path, vocabulary: Vocabulary) -> None:
    records = ({"stem": stem} for stem in sorted(vocabulary))
    write_records(folder / VOCABULARY_FILE, "tgls-vocabulary", records)


def read_vocabulary(folder: Path) -> Vocabulary | None:
    """Only what has learned from a corpus has one."""
    if not (folder / VOCABULARY_FILE).exists():
        return None
    return frozenset(r["stem"] for r in read_records(folder / VOCABULARY_FILE, "tgls-vocabulary"))
