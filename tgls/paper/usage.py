"""What an informal and a formal corpus say about spelling and about casual words."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from tgls.tasks.formality.rules.choices import words_of
from tgls.text.lexicon import STOP_WORDS, is_gerund, is_past, is_plural, stem
from tgls.text.ordinary import is_calendar_name, is_ordinary
from tgls.text.words import split_words

MIN_COUNT = 3
LONGEST_PHRASE = 4
CASUAL = math.log(3)  # A casual word is this much likelier in the informal corpus.
SHORTEST_MISSPELLING = 6  # Shorter words are one slip away from too many others.

Nearest = Callable[[Sequence[str], Sequence[str]], Mapping[str, Sequence[str]]]


def usual_spellings(texts: Iterable[str]) -> dict[str, str]:
    """Each common ordinary word, and each day or month with its capital: "friday" to "Friday".

    Any other word may be a customer's name.
    """
    forms: dict[str, Counter[str]] = defaultdict(Counter)
    for text in texts:
        for before, word in pairwise(split_words(text)):
            if word.text.isalpha() and before.text[-1].isalpha() and not text.isupper():
                forms[word.text.lower()][word.text] += 1
    spellings: dict[str, str] = {}
    for key, counts in sorted(forms.items()):
        if not is_ordinary(key):
            spellings |= {key: key.title()} if is_calendar_name(key) else {}
        elif counts[key] >= MIN_COUNT and 2 * counts[key] >= counts.total():
            spellings[key] = key
    return spellings


class Usage:
    """How often each corpus uses a word, and where the informal one uses a phrase."""

    def __init__(self, informal: Sequence[str], formal: Iterable[str]) -> None:
        self._texts = informal
        self._informal = Counter(word for text in informal for word in _lower_case_words(text))
        self._formal = Counter(word for text in formal for word in _lower_case_words(text))
        self._shift = math.log((self._informal.total() + 1) / (self._formal.total() + 1))
        self._places: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for row, text in enumerate(informal):
            for at, word in enumerate(split_words(text)):
                if word.text.islower():
                    self._places[word.text].append((row, at))

    def formality(self, phrase: str) -> float:
        """The mean log odds of its words, for the formal corpus."""
        words = phrase.split()
        odds = (math.log((self._formal[w] + 1) / (self._informal[w] + 1)) for w in words)
        return sum(odds) / len(words) + self._shift

    def is_known(self, phrase: str) -> bool:
        """Whether the formal corpus uses each of its words."""
        return all(self._formal[word] >= MIN_COUNT for word in phrase.split())

    def uses(self, phrase: str) -> list[tuple[str, int, int]]:
        """Informal sentences that hold the phrase, with its first word and one past its last."""
        words = phrase.split()
        if not 0 < len(words) <= LONGEST_PHRASE:
            return []
        offset = min(range(len(words)), key=lambda at: len(self._places.get(words[at], ())))
        spans = (
            (self._texts[row], at - offset, at - offset + len(words))
            for row, at in self._places.get(words[offset], ())
        )
        return [s for s in spans if s[1] >= 0 and list(words_of(s[0])[s[1] : s[2]]) == words]

    def misspellings(self) -> Iterator[tuple[str, str]]:
        """Words that formal text never has, and that are one slip from a word that it often has."""
        for word, count in self._informal.items():
            if len(word) >= SHORTEST_MISSPELLING and not self._formal[word]:
                best = max(_slips(word), key=self._formal.__getitem__)
                if self._formal[best] >= MIN_COUNT and self._informal[best] > 2 * count:
                    yield word, best

    def casual_words(self, nearest: Nearest) -> Iterator[tuple[str, str]]:
        """Words of the informal corpus, each with similar ones that are more formal."""
        casual = [w for w in _common(self._informal) if self.formality(w) < -CASUAL]
        for old, similar in nearest(casual, _common(self._formal)).items():
            for new in similar:
                is_better = self.formality(new) > self.formality(old) + CASUAL
                if is_better and stem(old) != stem(new) and _ending(old) == _ending(new):
                    yield old, new


def _lower_case_words(text: str) -> Iterator[str]:
    return (word.text for word in split_words(text) if word.text.islower() and word.text.isalpha())


def _common(counts: Counter[str]) -> list[str]:
    return [w for w, count in counts.items() if count >= MIN_COUNT and w not in STOP_WORDS]


def _ending(word: str) -> tuple[bool, ...]:
    return is_plural(word), is_past(word), is_gerund(word), word.endswith("ly")


def _slips(word: str) -> Iterator[str]:
    """Two letters exchanged, one doubled or undoubled, or a dropped g. The first letter stays."""
    for at in range(1, len(word) - 1):
        yield word[:at] + word[at + 1] + word[at] + word[at + 2 :]
        yield word[:at] + word[at] * (word[at] != word[at + 1]) * 2 + word[at + 1 :]
    if word.endswith("in"):
        yield word + "g"
