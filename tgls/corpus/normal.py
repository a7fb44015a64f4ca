"""The form in which a text is stored, its sentences, and what two texts are compared by."""

import re
import unicodedata
from collections import Counter

from tgls.corpus.masking import mask
from tgls.text.limits import MAX_TEXT_CHARACTERS
from tgls.text.sentences import sentence_spans
from tgls.text.tokenised import detokenise
from tgls.text.words import split_words

# Terminal colour codes, NUL, the soft hyphen, the zero-width space and the byte order mark.
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\0\xad\u200b\ufeff]")
# Mail programs wrap a sentence at some 70 characters.
_WRAP = re.compile(r"(?<=[^\n]{39}[^\n.?!:])\n(?=[a-z])")
_ASCII_MARKS = bytes(code for code in range(128) if not chr(code).isalnum())


def collapse(text: str) -> str:
    """One line with single spaces, free of the invisible marks that pasting leaves."""
    if not text.isascii() or "\x1b" in text or "\0" in text:
        text = _INVISIBLE.sub("", text)
    return " ".join(text.split())


def normalise(text: str, masked: Counter[str] | None = None) -> str:
    """The text as it is stored. What was masked is counted in `masked`."""
    return mask(detokenise(unicodedata.normalize("NFC", collapse(text))), masked)


def split_message(raw: str) -> list[str]:
    """The normalised sentences of a message. One that cannot be split comes back whole."""
    if len(raw) > MAX_TEXT_CHARACTERS:
        return [normalise(raw)]
    text = _WRAP.sub(" ", "\n".join(map(normalise, raw.splitlines())))
    spans = sentence_spans(text)
    split_words.cache_clear()  # It is sized for sentences: as many messages would take gigabytes.
    return [mask(text[start:end]) for start, end in spans] or [normalise(raw)]


def spelling(text: str) -> bytes:
    """Equal for normalised texts that differ in case and spacing alone."""
    return text.replace(" ", "").casefold().encode(errors="replace")


def letters(text: str) -> bytes:
    """Equal for normalised texts that differ in case, spacing and punctuation alone."""
    if text.isascii():
        return text.encode().lower().translate(None, _ASCII_MARKS)
    return "".join(filter(str.isalnum, text.casefold())).encode()
