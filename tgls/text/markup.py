"""Finds the HTML in a message. Only HTML's own tags count, so `<name>` stays a placeholder."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from tgls.text.tables import listed

Kind = Literal["markup", "quoted_reply", "signature", "chat_prefix", "greeting"]


class Part(NamedTuple):
    """A span of a message that is not its writer's own prose."""

    start: int
    end: int
    kind: Kind


_BLOCKS, _INLINE = listed(__name__, "block_tags"), listed(__name__, "inline_tags")
_UNSEEN = frozenset(("head", "script", "style", "title", "xml"))
_TAG = re.compile(
    r"<!--(?:.*?-->|.*)|<[!?][^<>]*+>|<(?P<closes>/?)(?P<name>[a-z][a-z0-9]*+(?::\w++)?)"
    r"(?P<attributes>(?:\s[^<>]*+)?)/?>",
    re.IGNORECASE | re.DOTALL,
)
# The classes and ids by which Gmail, Yahoo, Thunderbird and Zendesk mark these parts.
_QUOTE_CLASS = re.compile(r"gmail_quote|yahoo_quoted|moz-cite-prefix")
_SIGNATURE_CLASS = re.compile(r"""(?:class|id)=["']?(?:gmail_|moz-)?[Ss]ignature\b""")


def markup_parts(text: str) -> Iterator[Part]:
    """The tags that end a line of prose, and whole elements such as styles and quotations."""
    skipped: tuple[str, int, Kind] | None = None  # its tag's name, its start and its kind
    depth, is_html = 0, False
    for tag in _TAG.finditer(text):
        name = (tag["name"] or "").lower()
        is_html |= bool(tag["closes"])
        if skipped:
            depth += (name == skipped[0]) * (-1 if tag["closes"] else 1)
            if not depth:
                yield Part(skipped[1], tag.end(), skipped[2])
                skipped = None
        elif kind := _kind_of_element(tag, name):
            skipped, depth = (name, tag.start(), kind), 1
        elif not name or name in _BLOCKS:
            yield Part(*tag.span(), "markup")
    if skipped and is_html:  # It was cut off. A lone "<script>" in plain text is only a word.
        yield Part(skipped[1], len(text), skipped[2])


def without_inline_markup(text: str, blank: str = " ") -> str:
    """Puts a `blank` for each character of the tags that may stand inside a sentence, as `<b>` may.

    With one character for a blank, the text's offsets still hold.
    """

    def hidden(tag: re.Match[str]) -> str:
        name = (tag["name"] or "").lower()
        return blank * len(tag[0]) if name in _INLINE or ":" in name else tag[0]  # Word's <o:p>

    return _TAG.sub(hidden, text).replace("&nbsp;", " " + blank * 5)


def _kind_of_element(tag: re.Match[str], name: str) -> Kind | None:
    if not name or tag["closes"] or tag[0].endswith("/>"):
        return None
    if name == "blockquote" or _QUOTE_CLASS.search(tag["attributes"]):
        return "quoted_reply"
    if name in ("div", "p", "pre", "table") and _SIGNATURE_CLASS.search(tag["attributes"]):
        return "signature"
    return "markup" if name in _UNSEEN else None
