"""The texts that deletion requests keep out of every run. Only their hashes are stored.

A request leaves two kinds of key. A *phrase key* matches its words wherever they stand in a text.
A *sentence key* matches only where punctuation or a line's end sets the words apart, so that
forgetting a message with "Can you help me?" in it spares "Can you help me pay?".
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from tgls.runtime.files import digest, read_records, write_records
from tgls.text.limits import MAX_SENTENCE_BYTES

# Forgetting "Hi!" or "Thank you." must not take with it every message that says so.
LEAST_WORDS_OF_A_PART = 3

_FORMAT, _VERSION = "tgls-forgotten", 2
_WORD = re.compile(r"[^\W_]+")
_LETTERS_OR_DIGITS = re.compile(r"[^\W\d_]+|\d+")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_SHORT = 8  # letters. In a phrase no longer than this, spaces count: "Ian" is not "I an".
_CLAUSE = re.compile(r"(?:[^\W_]|(?<=\w)['’](?=\w)| )+")


@dataclass(frozen=True)
class Forgotten:
    sentences: Set[str] = frozenset()
    phrases: Mapping[str, int] = field(default_factory=dict)  # each key's count of letters

    def __bool__(self) -> bool:
        return bool(self.sentences or self.phrases)

    def __or__(self, other: "Forgotten") -> "Forgotten":
        return Forgotten(self.sentences | other.sentences, {**self.phrases, **other.phrases})

    @property
    def every_key(self) -> set[str]:
        return {*self.sentences, *self.phrases}

    def holds(self, text: str) -> bool:
        return bool(self.keys_in(text))

    def keys_in(self, text: str) -> set[str]:
        """The keys that match the text, or a part of it."""
        found = {key for key in _sentence_keys(text) if key in self.sentences} if self else set()
        if self.phrases:
            found.update(key for key in _phrase_keys(text, self._lengths) if key in self.phrases)
        return found

    @cached_property
    def _lengths(self) -> set[int]:
        return set(self.phrases.values())

    def digest(self) -> str:
        return digest(sorted(self.every_key))


def sentence_key(text: str) -> str:
    """It ignores case, spacing and marks. Stored requests and model versions depend on it."""
    return _hash("".join(_WORD.findall(text.casefold())))


def phrase(text: str) -> Forgotten:
    """What forgets these words wherever they stand, with or without their accents."""
    words = folded_words(text)
    return Forgotten(phrases={_phrase_key(words): sum(map(len, words))} if words else {})


def folded_words(text: str) -> list[str]:
    """Runs of letters or of digits, in lower case and without accents."""
    text = text.casefold()
    if not text.isascii():
        parts = unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN_LETTERS)
        text = "".join(c for c in parts if unicodedata.category(c) not in ("Mn", "Cf"))
    return _LETTERS_OR_DIGITS.findall(text)


def read_forgotten(path: Path) -> Forgotten:
    """Nothing is forgotten if the file is missing. Version 1 has only sentence keys."""
    if not path.exists():
        return Forgotten()
    records = list(read_records(path, _FORMAT, _VERSION, remedy="Restore it from git."))
    return Forgotten(
        {record["key"] for record in records if "letters" not in record},
        {record["key"]: record["letters"] for record in records if "letters" in record},
    )


def add_forgotten(path: Path, more: Forgotten) -> None:
    every = read_forgotten(path) | more
    sentences = [{"key": key} for key in sorted(every.sentences)]
    phrases = [{"key": key, "letters": count} for key, count in sorted(every.phrases.items())]
    write_records(path, _FORMAT, [*sentences, *phrases], version=_VERSION)


def _sentence_keys(text: str) -> Iterator[str]:
    """Hashes the text and each run of its clauses, so that no way of splitting it is missed."""
    yield sentence_key(text)
    clauses = [
        words for clause in _CLAUSE.findall(text.casefold()) if (words := _WORD.findall(clause))
    ]
    for first in range(len(clauses) if len(clauses) > 1 else 0):
        letters, count = "", 0
        for words in clauses[first : first + MAX_SENTENCE_BYTES]:
            letters, count = letters + "".join(words), count + len(words)
            if len(letters) > MAX_SENTENCE_BYTES:  # Nothing so long is learned.
                break
            if count >= LEAST_WORDS_OF_A_PART:
                yield _hash(letters)


def _phrase_keys(text: str, lengths: Set[int]) -> Iterator[str]:
    """Hashes each run of whole words whose count of letters is in `lengths`."""
    words = folded_words(text)
    word_at = {edge: n for n, edge in enumerate(accumulate(map(len, words), initial=0))}
    for start, first in word_at.items():
        for length in lengths:
            if last := word_at.get(start + length):
                yield _phrase_key(words[first:last])


def _phrase_key(words: Sequence[str]) -> str:
    letters = "".join(words)
    is_short = len(letters) <= _SHORT and letters.isalpha()
    return _hash(f"phrase {' '.join(words) if is_short else letters}")


def _hash(letters: str) -> str:
    return hashlib.blake2b(letters.encode(), digest_size=16).hexdigest()
