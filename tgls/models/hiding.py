"""Plain words stand in for what a small generator would miscopy.

For a T5, `hide` covers quotations, long codes and rare characters. For a causal generator,
`stand_in` covers every protected span but a small number.
"""

import re
from collections.abc import Mapping

from tokenizers import Tokenizer

from tgls.text.words import Word, is_mark, quotations, split_words

LONGEST_COPIED = 12  # characters of a code or an address

STAND_INS = ("Alpha", "Delta", "Omega", "Sigma", "Gamma", "Beta")  # each is one token
_EASY = re.compile(r"[$£€]?\d{1,3}")


def hide(tokenizer: Tokenizer, source: str) -> tuple[str, dict[str, str]]:
    """The source as the generator gets it, and what each stand-in stands for."""
    quoted = quotations(source)
    hard = [(w.start, w.end) for w in split_words(source) if _is_hard(tokenizer, w)]
    spans = quoted + [(a, b) for a, b in hard if not any(c <= a < d for c, d in quoted)]
    unused = (word for word in STAND_INS if word.lower() not in source.lower())
    text, originals = source, {}
    for (start, end), word in zip(sorted(spans, reverse=True), unused, strict=False):
        text, originals[word] = text[:start] + word + text[end:], source[start:end]
    return text.replace("’", "'"), originals


def hide_like(rewrite: str, originals: Mapping[str, str]) -> str:
    """A rewrite with its source's stand-ins."""
    for word, original in sorted(originals.items(), key=lambda item: len(item[1]))[::-1]:
        rewrite = rewrite.replace(original, word, 1)
    return rewrite.replace("’", "'")


def restore(rewrite: str, originals: Mapping[str, str]) -> str:
    if not originals:
        return rewrite
    stand_in = re.compile("|".join(originals), re.IGNORECASE | re.ASCII)
    return stand_in.sub(lambda word: originals[word[0].title()], rewrite)


def miscopies_a_word(rewrite: str, originals: Mapping[str, str]) -> bool:
    """Whether it drops or repeats a word that the generator never saw, and so cannot have reworded.

    The fact rules look after hidden codes and quotations, but not after such a word.
    """
    return any(
        rewrite.lower().count(stand_in.lower()) != 1 and _is_rare_word(original)
        for stand_in, original in originals.items()
    )


def stand_in(source: str) -> tuple[str, dict[str, str]]:
    """The source with a word in the place of each protected span, and the way back."""
    spans = (w.text for w in split_words(source) if w.protected and not _EASY.fullmatch(w.text))
    unused = (word for word in STAND_INS if word.lower() not in source.lower())
    names = dict(zip(dict.fromkeys(spans), unused, strict=False))
    return exchange(source, names), {name: span for span, name in names.items()}


def exchange(text: str, new_for_old: Mapping[str, str]) -> str:
    """Replaces whole words."""
    for word in reversed(split_words(text)):
        if word.text in new_for_old:
            text = text[: word.start] + new_for_old[word.text] + text[word.end :]
    return text


def _is_rare_word(text: str) -> bool:
    return any(
        not (word.protected or is_mark(word) or word.text.isascii()) for word in split_words(text)
    )


def _is_hard(tokenizer: Tokenizer, word: Word) -> bool:
    if word.protected and len(word.text) > LONGEST_COPIED:
        return True
    if word.text.isascii() and word.text.isalnum():
        return False
    text = word.text.replace("’", "'")
    return tokenizer.decode(tokenizer.encode(text).ids) != text
