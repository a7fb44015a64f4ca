"""Sentence BLEU-4, fast enough to run inside the search."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

from tgls.text.memory import remembered

_TOKEN = re.compile(r"""\w+|'\w+|[^\w\s?"-]""")


def tokens(text: str) -> tuple[str, ...]:
    """The Quora convention: lower case, with no question marks, hyphens or double quotes."""
    return tuple(_TOKEN.findall(text.lower()))


def bleu(hypothesis: str, reference: str) -> float:
    """In [0, 1]. An order with no match counts 0.1 (Chen and Cherry's smoothing method 1)."""
    ours1, ours2, ours3, ours4 = _ngrams(hypothesis)
    theirs1, theirs2, theirs3, theirs4 = _ngrams(reference)
    unigrams = len(ours1 & theirs1)
    if not unigrams:
        return 0.0
    matches = (
        unigrams
        * (len(ours2 & theirs2) or 0.1)
        * (len(ours3 & theirs3) or 0.1)
        * (len(ours4 & theirs4) or 0.1)
    )
    length = len(ours1)
    totals = length * (len(ours2) or 1) * (len(ours3) or 1) * (len(ours4) or 1)
    precision = (matches / totals) ** 0.25
    if length >= len(theirs1):
        return precision
    return precision * math.exp(1 - len(theirs1) / length)


@remembered
def _ngrams(text: str) -> tuple[frozenset[str], ...]:
    """Orders 1 to 4. Strings, unlike tuples, remember their hashes."""
    words = tokens(text)
    bigrams = [f"{a} {b}" for a, b in pairwise(words)]
    trigrams = [f"{a} {b}" for a, b in zip(bigrams, words[2:], strict=False)]
    fourgrams = [f"{a} {b}" for a, b in zip(trigrams, words[3:], strict=False)]
    return tuple(map(_multiset, (words, bigrams, trigrams, fourgrams)))


def _multiset(ngrams: Sequence[str]) -> frozenset[str]:
    """Marks each repeat, so that the size of an intersection is BLEU's clipped count."""
    distinct = frozenset(ngrams)
    if len(distinct) == len(ngrams):
        return distinct
    seen: dict[str, int] = {}
    repeats = []
    for ngram in ngrams:
        if count := seen.get(ngram, 0):
            repeats.append(f"{ngram}\n{count}")
        seen[ngram] = count + 1
    return distinct.union(repeats)
