"""Takes a writer's own words out of a mail, a ticket or a chat message."""

import html
import re
from collections import Counter

from tgls.corpus.entity_markup import without_word_markup
from tgls.corpus.mail import unquoted_printable
from tgls.text.framing import framing
from tgls.text.markup import Kind, without_inline_jira, without_inline_markup
from tgls.text.plain import SALUTATION, capitalised_like, without_lead

_REFERENCE = re.compile(r"&(?:[A-Za-z]{2,8}|#\d{1,7}|#[xX][\da-fA-F]{1,6});")
_MAY_BE_MARKUP = re.compile(r"[<&{!\[]")
_ENDS_HTML_LINES = re.compile(r"</(?:p|div|td|li)>", re.IGNORECASE)


def own_words(raw: str, removed: Counter[Kind]) -> str:
    """The message without its framing and markup. `removed` counts a row once for each kind."""
    raw = unquoted_printable(raw)
    parts = framing(raw)
    if not parts and not _MAY_BE_MARKUP.search(raw):
        return raw
    edges = [0, *(edge for start, end, _ in parts for edge in (start, end)), len(raw)]
    pieces = [raw[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    if _ENDS_HTML_LINES.search(raw):  # In HTML, a line break is only a space.
        pieces = [" ".join(piece.split()) for piece in pieces]
    text = "\n\n".join(pieces)
    bare = without_word_markup(without_inline_jira(without_html(text)))
    removed.update({part.kind for part in parts} | ({"markup"} if bare != text else set()))
    return bare


def without_html(text: str) -> str:
    """Takes out the tags that may stand inside a sentence, and reads character references.

    "R&D" and "?a=1&copy=2" have no reference.
    """
    return _REFERENCE.sub(lambda found: html.unescape(found[0]), without_inline_markup(text, ""))


def unaddressed(text: str, removed: Counter[Kind]) -> str:
    """A normalised text without the greeting, handle or speaker's name in front of it."""
    rest, kinds = without_lead(text)
    if salutation := SALUTATION.fullmatch(rest):
        rest, kinds = salutation[1], [*kinds, "greeting"]
    if not kinds:
        return text
    removed.update(set(kinds))
    return capitalised_like(text, rest)
