"""The sentences that a deletion request keeps out of every run. Only their hashes are stored."""

import hashlib
import re
from collections.abc import Iterable, Set
from pathlib import Path

from tgls.corpus.normal import letters, normalise, split_message
from tgls.runtime.files import read_records, write_records
from tgls.text.pair import Example

FORGOTTEN = Path("data/forgotten.jsonl")
_FORMAT = "tgls-forgotten"
# Forgetting a message must not take with it every other one that says "Hi!" or "Thank you."
_MIN_WORDS_OF_A_PART = 3
_STOP = re.compile(r"[.?!…][\"'”’)\]*]* ")
_LIST_MARKER = re.compile(r"[^A-Za-z]|[a-z]\)")


def sentence_keys(text: str) -> set[str]:
    """Hashes of the text and of each sentence in it, whatever their case, spacing and marks."""
    whole, parts = normalise(text), []
    if _STOP.search(whole) or _LIST_MARKER.match(whole) or not text.isprintable():
        # `split_message` goes by capitals, which a request may not have.
        parts = [*split_message(text), *_STOP.split(whole), *map(normalise, text.splitlines())]
    long_parts = (part for part in parts if len(part.split()) >= _MIN_WORDS_OF_A_PART)
    return {whole_key(part) for part in (whole, *long_parts) if letters(part)}


def whole_key(normalised: str) -> str:
    return hashlib.blake2b(letters(normalised), digest_size=16).hexdigest()


def is_forgotten(example: Example, forgotten: Set[str]) -> bool:
    texts = (example.source, *example.references)
    return bool(forgotten) and any(sentence_keys(text) & forgotten for text in texts)


def read_forgotten(path: Path) -> set[str]:
    """Reads the keys of the forgotten sentences. There are none if the file is missing."""
    records = read_records(path, _FORMAT, remedy="Restore it from git.") if path.exists() else ()
    return {record["key"] for record in records}


def add_forgotten(path: Path, keys: Iterable[str]) -> None:
    write_records(path, _FORMAT, ({"key": key} for key in sorted({*read_forgotten(path), *keys})))
