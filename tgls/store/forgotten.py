"""The texts that deletion requests keep out of every run. Only keyed hashes are stored.

A request leaves two kinds of key. A *phrase key* matches its words wherever they stand in a text.
A *sentence key* matches only where punctuation or a line's end sets the words apart, so that
forgetting a message with "Can you help me?" in it spares "Can you help me pay?".

Version 1 of the file has only sentence keys, even for names, and version 2 may have inherited
them. So the sentence keys of those versions are also tried on the words inside a sentence.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from tgls.runtime.files import Record, digest, read_header, read_records, write_records
from tgls.store.secret import choose_secret, find_secret, keep_secret, keyed, secret_id
from tgls.text.framing import SIGN_OFFS
from tgls.text.lexicon import STOP_WORDS
from tgls.text.limits import MAX_SENTENCE_BYTES
from tgls.text.plain import GREETINGS

# Forgetting "Hi!" or "Thank you." must not take with it every message that says so.
LEAST_WORDS_OF_A_PART = 3
MOST_WORDS_OF_A_NAME = 3

_FORMAT, _VERSION = "tgls-forgotten", 3
_REMEDY = "Restore it from git."
_POLITE = frozenset(" ".join([*GREETINGS, *SIGN_OFFS, "please ok okay yes m s t"]).split())
_WORD = re.compile(r"[^\W_]+")
_LETTERS_OR_DIGITS = re.compile(r"[^\W\d_]+|\d+")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_SHORT = 8  # letters. In a phrase no longer than this, spaces count: "Ian" is not "I an".
_CLAUSE = re.compile(r"(?:[^\W_]|(?<=\w)['’](?=\w)| )+")


@dataclass(frozen=True)
class Forgotten:
    sentences: Set[str] = frozenset()
    phrases: Mapping[str, int] = field(default_factory=dict)  # each key's count of letters
    inherited: Mapping[str, int] = field(default_factory=dict)  # an old sentence key's version
    secret: str = field(default="", repr=False)  # Without one, the keys are plain hashes.

    def __bool__(self) -> bool:
        return bool(self.sentences or self.phrases)

    def __or__(self, other: "Forgotten") -> "Forgotten":
        secret = self.secret or other.secret
        a, b = self.keyed_by(secret), other.keyed_by(secret)
        phrases, inherited = {**a.phrases, **b.phrases}, {**a.inherited, **b.inherited}
        return Forgotten(a.sentences | b.sentences, phrases, inherited, secret)

    @property
    def every_key(self) -> set[str]:
        return {*self.sentences, *self.phrases}

    def keyed_by(self, secret: str) -> "Forgotten":
        if secret == self.secret:
            return self
        if self.secret:
            raise ValueError("these requests are keyed by another secret")
        return Forgotten(
            {keyed(key, secret) for key in self.sentences},
            {keyed(key, secret): count for key, count in self.phrases.items()},
            {keyed(key, secret): version for key, version in self.inherited.items()},
            secret,
        )

    def stored_form(self, plain_key: str) -> str:
        return keyed(plain_key, self.secret) if self.secret else plain_key

    def holds(self, text: str) -> bool:
        return bool(self.keys_in(text))

    def keys_in(self, text: str) -> set[str]:
        """The keys that match the text, or a part of it."""
        if not self:
            return set()
        found = {
            key for key in map(self.stored_form, _sentence_keys(text)) if key in self.sentences
        }
        if self.phrases:
            keys = map(self.stored_form, _phrase_keys(text, self._lengths))
            found.update(key for key in keys if key in self.phrases)
        if self.inherited:
            found.update(self._inherited_keys_in(text))
        return found

    def digest(self) -> str:
        return digest(sorted(self.every_key))

    def _inherited_keys_in(self, text: str) -> Iterator[str]:
        """A key of version 2 may be a message's stock sentence, so there only names count."""
        for run in _runs(text, self._longest_inherited):
            key = self.stored_form(_hash("".join(run).casefold()))
            if key in self.inherited:
                words = " ".join(run)
                if is_name(words) or (self.inherited[key] == 1 and telling_words(words)):
                    yield key

    @cached_property
    def _lengths(self) -> set[int]:
        return set(self.phrases.values())

    @cached_property
    def _longest_inherited(self) -> int:
        return MAX_SENTENCE_BYTES if 1 in self.inherited.values() else MOST_WORDS_OF_A_NAME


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


def telling_words(text: str) -> set[str]:
    """Its words, but for function words and greetings. All of a name count, as in "Will May"."""
    words = set(folded_words(text))
    is_titled = len(words) > 1 and text.istitle() and words.isdisjoint(_POLITE)
    return words if is_titled else words - _POLITE - STOP_WORDS


def is_name(text: str) -> bool:
    """Whether it is a few words that all tell something, as a name, a street or a number is."""
    return 0 < len(telling_words(text)) == len(folded_words(text)) <= MOST_WORDS_OF_A_NAME


def read_forgotten(path: Path) -> Forgotten:
    """Nothing is forgotten if the file is missing. A missing secret is an error."""
    if not path.exists():
        return Forgotten()
    records = list(read_records(path, _FORMAT, _VERSION, remedy=_REMEDY))
    header = read_header(path, _FORMAT, _VERSION)
    version: int = header["version"]
    sentences = {record["key"] for record in records if "letters" not in record}
    phrases = {record["key"]: record["letters"] for record in records if "letters" in record}
    if version < _VERSION:
        return Forgotten(sentences, phrases, dict.fromkeys(sentences, version))
    inherited = {record["key"]: record["since"] for record in records if "since" in record}
    return Forgotten(sentences, phrases, inherited, find_secret(path, header.get("secret_id")))


def add_forgotten(path: Path, more: Forgotten) -> None:
    """Writes every request, earlier ones too, keyed by the secret."""
    if not (every := read_forgotten(path) | more):
        return
    every = every.keyed_by(keep_secret(path, every.secret or choose_secret(path)))
    records: list[Record] = [
        *({"key": key} for key in sorted(every.sentences) if key not in every.inherited),
        *({"key": key, "since": version} for key, version in sorted(every.inherited.items())),
        *({"key": key, "letters": count} for key, count in sorted(every.phrases.items())),
    ]
    write_records(path, _FORMAT, records, version=_VERSION, secret_id=secret_id(every.secret))


def _runs(text: str, most_words: int) -> Iterator[Sequence[str]]:
    """Each run of words, as they stand and without their accents."""
    spellings = [_LETTERS_OR_DIGITS.findall(text)]
    if not text.isascii():
        spellings.append(folded_words(text))
    for words in spellings:
        for first in range(len(words)):
            lengths = accumulate(map(len, words[first : first + most_words]))
            for count, letters in enumerate(lengths, 1):
                if letters > MAX_SENTENCE_BYTES:  # Nothing so long is learned.
                    break
                yield words[first : first + count]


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
