"""Finds a message's markup: HTML, and Jira's wiki markup.

Only HTML's own tags count, so `<name>` stays a placeholder.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from tgls.text.tables import listed
from tgls.text.words import JIRA_CODE, JIRA_FILE

Kind = Literal["markup", "quoted_reply", "signature", "chat_prefix", "greeting"]


class Part(NamedTuple):
    """A span of a message that is not its writer's own prose."""

    start: int
    end: int
    kind: Kind


# HTML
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

# Jira
_BLOCK_TAG = re.compile(r"\{(code|noformat|quote)(?::[^{}\n]{0,200}+)?\}")
# What starts a line, or a comment after its date and author; or what has a line to itself.
_LINE_MARKUP = re.compile(
    r"(?<![^\r\n;])(?:h[1-6]|bq)\.[ \t]"
    rf"|^[ \t]*+(?:(?:{JIRA_FILE}|\{{panel(?::[^{{}}\n]{{0,200}}+)?\}})[ \t]*+)++(?=\r?$)",
    re.MULTILINE,
)
_CODE = re.compile(JIRA_CODE)
_COLOURED = re.compile(r"\{color:#?\w{1,20}\}([^{]{0,2000}+)\{color\}")
_LINK = re.compile(r"\[([^\[\]|\n]{1,300}+)\|(?:https?://|mailto:)[^\[\]\n]{1,2000}+\]")
_FILE = re.compile(rf" ?(?:{JIRA_FILE})")
_SIGN = re.compile(r"[{!\[]")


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


def jira_parts(text: str) -> Iterator[Part]:
    """Blocks of code, quotations, the marks of headings, and lines that only show a file."""
    yield from (Part(*found.span(), "markup") for found in _LINE_MARKUP.finditer(text))
    opening = None
    for tag in _BLOCK_TAG.finditer(text):
        if opening is None:
            opening = None if _is_placeholder(tag) else tag
        elif _is_placeholder(tag) and text[opening.end()].isspace():  # Then both are.
            opening = None
        elif tag[1] == opening[1]:
            span = opening.start(), tag.end()
            if not (_CODE.fullmatch(text, *span) and _follows_a_word(opening)):
                yield Part(*span, "quoted_reply" if tag[1] == "quote" else "markup")
            opening = None


def without_inline_jira(text: str) -> str:
    """Leaves only the words of links, colours and code inside a sentence, and takes files out."""
    if not _SIGN.search(text):
        return text
    text = _CODE.sub(lambda found: _BLOCK_TAG.sub("", found[0]), text)
    return _FILE.sub("", _LINK.sub(r"\1", _COLOURED.sub(r"\1", text)))


def _kind_of_element(tag: re.Match[str], name: str) -> Kind | None:
    if not name or tag["closes"] or tag[0].endswith("/>"):
        return None
    if name == "blockquote" or _QUOTE_CLASS.search(tag["attributes"]):
        return "quoted_reply"
    if name in ("div", "p", "pre", "table") and _SIGNATURE_CLASS.search(tag["attributes"]):
        return "signature"
    return "markup" if name in _UNSEEN else None


def _is_placeholder(tag: re.Match[str]) -> bool:
    """Whether the tag stands as a word does, as in "Enter {code} here"."""
    return _follows_a_word(tag) and tag.string.startswith(tuple(" .,;?!"), tag.end())


def _follows_a_word(tag: re.Match[str]) -> bool:
    return bool(re.fullmatch(r"\S ", tag.string[max(0, tag.start() - 2) : tag.start()]))
