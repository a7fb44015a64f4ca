"""Turns a line of a deletion request into keys, and looks for keys in text as it was exported."""

import re
from collections import Counter

from tgls.corpus.entity_markup import without_markup
from tgls.corpus.masking import mask, mask_usual
from tgls.corpus.messages import own_words, unaddressed, unescaped
from tgls.corpus.normal import normalise, split_message, unmasked
from tgls.store.forgotten import (
    LEAST_WORDS_OF_A_PART,
    Forgotten,
    folded_words,
    phrase,
    sentence_key,
)
from tgls.text.framing import SIGN_OFFS
from tgls.text.lexicon import STOP_WORDS
from tgls.text.markup import without_inline_markup
from tgls.text.pair import Example
from tgls.text.plain import GREETINGS

_POLITE = frozenset(" ".join([*GREETINGS, *SIGN_OFFS, "please ok okay yes m s t"]).split())
_STOP = re.compile(r"[.?!…][\"'”’)\]*]* ")
_DETAIL = re.compile(r"[\d@]")


def request_keys(line: str) -> Forgotten:
    """The line is forgotten wherever it stands, and each of its sentences where it stands alone."""
    own = own_words(without_markup(line), Counter())
    whole, *parts = (unaddressed(text, Counter()) for text in (normalise(own), *split_message(own)))
    sentences = [line, *filter(_is_part, [whole, *parts])]
    keys = Forgotten({key for sentence in sentences for key in sentence_keys(sentence)})
    if telling_words(line):
        keys |= phrase(unmasked(line)) | phrase(unmasked(_without_any_markup(line)))
    return keys


def telling_words(text: str) -> set[str]:
    """Its words, but for function words and greetings. All of a name count, as in "Will May"."""
    words = set(folded_words(text))
    is_name = len(words) > 1 and text.istitle() and words.isdisjoint(_POLITE)
    return words if is_name else words - _POLITE - STOP_WORDS


def sentence_keys(text: str) -> set[str]:
    """Of the text and of each sentence in it. A model version keeps those of all it learned."""
    whole, parts = normalise(text), []
    if _STOP.search(whole) or not text.isprintable():
        parts = [*split_message(text), *_STOP.split(whole)]
    return {sentence_key(p) for p in (whole, *filter(_is_part, parts)) if folded_words(p)}


def keys_in(raw: str, forgotten: Forgotten) -> set[str]:
    """The keys that match a row, read as it stands, without its markup, and masked."""
    if not forgotten:
        return set()
    return set().union(*map(forgotten.keys_in, readings(raw)))


def readings(raw: str) -> set[str]:
    """Each form in which a request may have hashed the words of this row."""
    texts = {raw, _without_any_markup(raw), own_words(raw, Counter())}
    forms = {"\n".join(map(unmasked, text.splitlines())) for text in texts}
    if _DETAIL.search(raw):
        # What is masked depends on the words before it, and so on where the text was split.
        for form in list(forms):
            lines = form.split("\n")
            sentences = [sentence for line in lines for sentence in _STOP.split(line)]
            for pieces in ([" ".join(lines)], lines, sentences):
                forms |= {"\n".join(map(masking, pieces)) for masking in (mask_usual, mask)}
    return forms


def is_forgotten(example: Example, forgotten: Forgotten) -> bool:
    return any(keys_in(text, forgotten) for text in (example.source, *example.references))


def _without_any_markup(text: str) -> str:
    return unescaped(without_inline_markup(without_markup(text), ""))


def _is_part(text: str) -> bool:
    return len(text.split()) >= LEAST_WORDS_OF_A_PART
