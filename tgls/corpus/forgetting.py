"""Turns a line of a deletion request into keys, and looks for keys in text as it was exported."""

from collections import Counter

from tgls.corpus.entity_markup import without_markup
from tgls.corpus.masking import MASKINGS
from tgls.corpus.messages import own_words, unaddressed, without_html
from tgls.corpus.normal import normalise, split_message, unmasked
from tgls.corpus.readings import STOP, readings
from tgls.store.forgotten import (
    LEAST_WORDS_OF_A_PART,
    Forgotten,
    folded_words,
    phrase,
    sentence_key,
    telling_words,
)
from tgls.text.limits import MAX_TEXT_CHARACTERS
from tgls.text.pair import Example
from tgls.text.sentences import sentences_of


def request_keys(line: str) -> Forgotten:
    """The line is forgotten wherever it stands, and each of its sentences where it stands alone."""
    own = own_words(without_markup(line), Counter())
    whole, *parts = (unaddressed(text, Counter()) for text in (normalise(own), *split_message(own)))
    sentences = [line, *filter(_is_part, [whole, *parts])]
    keys = Forgotten({key for sentence in sentences for key in sentence_keys(sentence)})
    # A model version may have learned them as an earlier release masked them.
    typed = filter(_is_part, [line, *sentences_of(line[:MAX_TEXT_CHARACTERS])])
    keys |= Forgotten({sentence_key(masking(unmasked(t))) for t in typed for masking in MASKINGS})
    if telling_words(line):
        keys |= phrase(unmasked(line)) | phrase(unmasked(without_html(without_markup(line))))
    return keys


def sentence_keys(text: str) -> set[str]:
    """Of the text and of each sentence in it. A model version keeps those of all it learned."""
    whole, parts = normalise(text), []
    if STOP.search(whole) or not text.isprintable():
        parts = [*split_message(text), *STOP.split(whole)]
    return {sentence_key(p) for p in (whole, *filter(_is_part, parts)) if folded_words(p)}


def keys_in(raw: str, forgotten: Forgotten) -> set[str]:
    """The keys that match a row, read as it stands, without its markup, and masked."""
    if not forgotten:
        return set()
    return set().union(*map(forgotten.keys_in, readings(raw)))


def is_forgotten(example: Example, forgotten: Forgotten) -> bool:
    return any(keys_in(text, forgotten) for text in (example.source, *example.references))


def _is_part(text: str) -> bool:
    return len(text.split()) >= LEAST_WORDS_OF_A_PART
