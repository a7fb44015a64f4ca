"""Normalises texts, splits them into sentences, and makes the keys that they are compared by."""

import re
import unicodedata
from collections import Counter

from tgls.corpus.masking import mask
from tgls.text.limits import MAX_TEXT_CHARACTERS
from tgls.text.sentences import line_sentences, without_list_markers
from tgls.text.tokenised import detokenise

# Terminal colour codes, NUL, the soft hyphen, the zero-width space and the byte order mark.
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\0\xad\u200b\ufeff]")
# Mail programs wrap a sentence at some 70 characters. No list item or empty line follows a wrap.
_LONG_LINE_END = re.compile(r"\n(?<=[^\n]{39}[^\n.?!:]\n)(?=[^\n>*•-])(?!\d+[.)] )")
# Function words that seldom end a sentence, as "in" and "on" do in "log in" and "going on".
_LEADS_ON = re.compile(
    r" (?:a|an|the|my|your|our|their|its|and|or|but|if|because|when|than|is|are|was|were"
    r"|of|to|for|from|with|at|by|as|about|into|via|since|until|between|through"
    r"|(?<!log )(?<!sign )(?<!ed )(?<!ing )(?:in|on))\Z"
)
_NEW_PARAGRAPH = re.compile(r"\S[ \t]*+[\r\n]\s*+(?!I\b)[A-Z]")
_PILED_MARKS = re.compile(r"[^\w\0-\x7f]{100}")  # NFC would sort them, in quadratic time.
_ASCII_MARKS = bytes(code for code in range(128) if not chr(code).isalnum())


def collapse(text: str) -> str:
    """Makes one line with single spaces, without the invisible marks that pasting leaves."""
    if not text.isascii() or "\x1b" in text or "\0" in text:
        text = _INVISIBLE.sub("", text)
    return " ".join(text.split())


def normalise(text: str, masked: Counter[str] | None = None) -> str:
    """Cleans and masks a text, as it is stored. What was masked is counted in `masked`."""
    return mask(unmasked(text), masked)


def unmasked(text: str) -> str:
    text = collapse(text)
    is_composable = not (text.isascii() or _PILED_MARKS.search(text))
    return detokenise(unicodedata.normalize("NFC", text) if is_composable else text)


def split_message(raw: str) -> list[str]:
    """The normalised sentences of a message. One that cannot be split comes back whole."""
    if len(raw) > MAX_TEXT_CHARACTERS:
        return [normalise(raw)]
    lines = _unwrapped("\n".join(map(normalise, raw.splitlines()))).split("\n")
    sentences = [mask(line[start:end]) for line in lines for start, end in _spans(line)]
    return sentences or [normalise(raw)]


def has_paragraphs(raw: str) -> bool:
    """Whether a line starts afresh, and does not just carry on a wrapped sentence."""
    if not _NEW_PARAGRAPH.search(raw):
        return False
    return bool(_NEW_PARAGRAPH.search(_unwrapped("\n".join(map(collapse, raw.splitlines())))))


def spelling(text: str) -> bytes:
    """A key that is equal for normalised texts that differ only in case and spacing."""
    return text.replace(" ", "").casefold().encode(errors="replace")


def letters(text: str) -> bytes:
    """A key that is equal for normalised texts that differ only in case, spacing and marks."""
    if text.isascii():
        return text.encode().lower().translate(None, _ASCII_MARKS)
    return "".join(filter(str.isalnum, text.casefold())).encode()


def _unwrapped(text: str) -> str:
    def joint(match: re.Match[str]) -> str:
        at = match.start()
        return " " if "a" <= text[at + 1] <= "z" or _LEADS_ON.search(text, at - 10, at) else "\n"

    return _LONG_LINE_END.sub(joint, text)


def _spans(line: str) -> list[tuple[int, int]]:
    """Finds the sentences after a line's list markers. A heading is read as prose."""
    prose = without_list_markers(line)
    skipped = len(line) - len(prose)
    return [(skipped + start, skipped + end) for start, end in line_sentences(prose)]
