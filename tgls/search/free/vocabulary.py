"""The words that a free rewrite may drop or bring in. Any other may be one customer's detail."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from tgls.text.lexicon import content_stem
from tgls.text.words import split_words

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
    stems = (content_stem(word.text) for word in split_words(text) if not word.protected)
    return set(filter(None, stems))


def taught_stems(pairs: Iterable[tuple[str, Sequence[str]]]) -> Vocabulary:
    """The user's own pairs vouch for the words that they exchange."""
    exchanged = (word_stems(source) ^ word_stems(text) for source, own in pairs for text in own)
    return frozenset[str]().union(*exchanged)


def shared_vocabulary(sentences: Sequence[str], ordinary: Vocabulary, min_uses: int) -> Vocabulary:
    uses = Counter(stem for sentence in sentences for stem in word_stems(sentence))
    many = max(min_uses, MANY_SENTENCES, MANY_SHARE * len(sentences))
    return frozenset(
        stem for stem, count in uses.items() if count >= (min_uses if stem in ordinary else many)
    )
