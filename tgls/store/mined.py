"""The files that `mine` writes. A model folder has copies of some."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tgls.runtime.files import read_records, write_records
from tgls.store.prepared import read_pairs, write_pairs

OFFERS_FILE, SPELLINGS_FILE, CHOICES_FILE = "offers.jsonl", "spellings.jsonl", "choices.jsonl"


def write_offers(folder: Path, offers: Mapping[str, Sequence[str]]) -> None:
    write_pairs(folder / OFFERS_FILE, offers.items())


def read_offers(folder: Path) -> dict[str, list[str]]:
    """For each sentence, its near twins in the corpus and the teacher's rewrites, all unjudged."""
    return dict(read_pairs(folder / OFFERS_FILE))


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
