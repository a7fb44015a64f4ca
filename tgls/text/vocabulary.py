"""The words that a free rewrite may bring in. Any other may be one customer's detail."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from tgls.text.lexicon import content_stem
from tgls.text.ordinary import is_ordinary, ordinary_stems
from tgls.text.words import Word, is_mark, split_words

Vocabulary = frozenset[str]  # stems


def word_stems(text: str) -> set[str]:
    """Of its content words. Numbers, codes and placeholders have guards of their own."""
    return _stems(split_words(text))


def _titled_stems(text: str) -> set[str]:
    """Of the words with a capital that their place does not explain."""
    words = split_words(text)
    inner = (word for before, word in pairwise(words) if before.text not in ".?!")
    return _stems(word for word in inner if word.text.istitle())


def _stems(words: Iterable[Word]) -> set[str]:
    return set(filter(None, (content_stem(word.text) for word in words if not word.protected)))


def _ordinary_stems(text: str) -> set[str]:
    return _stems(word for word in split_words(text) if is_ordinary(word.text))


def public_words(text: str) -> Iterator[str]:
    """Its marks and ordinary words, less any name, each with the space before it."""
    named = _titled_stems(text)
    for word in split_words(text):
        is_word = not word.protected and is_ordinary(word.text)
        if is_mark(word) or (is_word and content_stem(word.text) not in named):
            yield " " * (text[word.start - 1 : word.start] == " ") + word.text


def taught_stems(pairs: Iterable[tuple[str, Sequence[str]]]) -> Vocabulary:
    """Pairs vouch for the ordinary words that they bring in or drop, unless those are names."""
    taught: set[str] = set()
    for source, texts in pairs:
        for text in texts:
            named = _titled_stems(source) | _titled_stems(text)
            taught |= (_ordinary_stems(source) ^ _ordinary_stems(text)) - named
    return frozenset(taught)


def allowed_stems(pairs: Iterable[tuple[str, Sequence[str]]] = ()) -> Vocabulary:
    """No number of uses in a corpus lets in a rare word."""
    return ordinary_stems() | taught_stems(pairs)
