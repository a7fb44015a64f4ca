"""The files that `mine` writes. A model folder has copies of some."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tgls.runtime.files import read_records, write_records
from tgls.store.prepared import read_pairs, write_pairs
from tgls.text.vocabulary import Vocabulary

OFFERS_FILE, VOCABULARY_FILE = "offers.jsonl", "vocabulary.jsonl"
SYNONYMS_FILE, SPELLINGS_FILE, CHOICES_FILE = "synonyms.jsonl", "spellings.jsonl", "choices.jsonl"


def write_offers(folder: Path, offers: Mapping[str, Sequence[str]]) -> None:
    write_pairs(folder / OFFERS_FILE, offers.items())


def read_offers(folder: Path) -> dict[str, list[str]]:
    """For each sentence, its near twins in the corpus and the teacher's rewrites, all unjudged."""
    return dict(read_pairs(folder / OFFERS_FILE))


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


def write_style(
    folder: Path, spellings: Mapping[str, str], learned: Mapping[str, Sequence[str]]
) -> None:
    """What mining adds for the formality task."""
    write_records(
        folder / SPELLINGS_FILE, "tgls-spellings", ({"word": w} for w in spellings.values())
    )
    write_pairs(folder / CHOICES_FILE, learned.items())


def read_style(folder: Path) -> tuple[dict[str, str], list[tuple[str, str]]]:
    """The usual spelling of each word, and the learned pairs of a phrase and its replacement."""
    if not (folder / SPELLINGS_FILE).exists():
        return {}, []
    words = (record["word"] for record in read_records(folder / SPELLINGS_FILE, "tgls-spellings"))
    learned = [(old, new) for old, own in read_pairs(folder / CHOICES_FILE) for new in own]
    return {word.lower(): word for word in words}, learned
