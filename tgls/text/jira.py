"""Finds Jira's wiki markup in a description or a comment."""

import re
from collections.abc import Iterator

from tgls.text.markup import Part
from tgls.text.words import JIRA_CODE, JIRA_FILE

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


def _is_placeholder(tag: re.Match[str]) -> bool:
    """Whether the tag stands as a word does, as in "Enter {code} here"."""
    return _follows_a_word(tag) and tag.string.startswith(tuple(" .,;?!"), tag.end())


def _follows_a_word(tag: re.Match[str]) -> bool:
    return bool(re.fullmatch(r"\S ", tag.string[max(0, tag.start() - 2) : tag.start()]))
