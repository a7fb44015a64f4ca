"""The words that a free rewrite may drop or bring in. Any other may be one customer's detail."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from tgls.text.lexicon import content_stem
from tgls.text.words import Word, split_words

Vocabulary = frozenset[str]  # stems

# A word that is not ordinary English, such as a product's, must be in this many sentences.
MANY_SENTENCES, MANY_SHARE = 20, 0.002


def ordinary_stems(token_ids: Mapping[str, int]) -> Vocabulary:
    """Of the words that GPT-2's tokenizer met more often in lower case than with a capital.

    Its ids run from common to rare, and "Ġ" marks the start of a word.
    """
    words = {token[1:]: rank for token, rank in token_ids.items() if token.startswith("Ġ")}
    plain = (word for word in words if word.isascii() and word.isalpha() and word.islower())
    ordinary = (w for w in plain if words[w] < words.get(w.capitalize(), len(token_ids)))
    return frozenset(filter(None, map(content_stem, ordinary)))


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


def taught_stems(pairs: Iterable[tuple[str, Sequence[str]]], ordinary: Vocabulary) -> Vocabulary:
    """The user's own pairs vouch for the words that they bring in, and ordinary ones they drop."""
    taught: set[str] = set()
    for source, texts in pairs:
        for text in texts:
            old, new = word_stems(source), word_stems(text)
            named = _titled_stems(source) | _titled_stems(text)
            taught |= ((new - old) | (old - new) & ordinary) - named
    return frozenset(taught)


def shared_vocabulary(sentences: Sequence[str], ordinary: Vocabulary, min_uses: int) -> Vocabulary:
    """A use as a name counts against a word, so that "Visa" and "Bill" stay out.

    With a `min_uses` of 0, the ordinary words that the corpus lacks are in as well.
    """
    uses = Counter(dict.fromkeys(() if min_uses else ordinary, 0))
    for sentence in sentences:
        uses.update(_stems(word for word in split_words(sentence) if not word.text.istitle()))
        uses.subtract(_titled_stems(sentence))
    many = max(min_uses, MANY_SENTENCES, MANY_SHARE * len(sentences))
    return frozenset(
        stem for stem, count in uses.items() if count >= (min_uses if stem in ordinary else many)
    )
