"""Finds what frames a message's own words: markup, quoted replies, signatures and chat prefixes.

Training leaves these parts out, and a rewrite keeps them as they are.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from tgls.text.markup import Kind, Part, markup_parts, without_inline_markup
from tgls.text.tables import listed_phrases

LINE = re.compile(r"[^\n\r\v\f\x85\u2028\u2029]+")

_TIME = r"\d\d?:\d\d(?::\d\d)?(?:\.\d{1,6})?Z?(?:\s?[AaPp]\.?[Mm]\.?)?"
_STAMP = rf"(?:\d{{1,4}}[/.-]\d\d?[/.-]\d{{1,4}},?[\sT])?{_TIME}"
_NAME = r"[^\s:][^:]{0,40}"
_CHAT_PREFIX = re.compile(
    r"[\s\u200e]*+(?:"
    rf"[\[(]{_STAMP}[\])]\s(?:<[^<>]{{1,40}}>|{_NAME}:(?=\s|$))?"  # [3/6/24, 9:12] Ana:
    rf"|{_STAMP}\s[-–|]\s{_NAME}:(?=\s|$)"  # 3/6/24, 9:12 - Ana:
    rf"|{_STAMP}\s(?:<[^<>]{{1,40}}>|[^\s:]{{1,20}}(?: [A-Z][^\s:]{{0,20}})?:(?=\s))"  # 9:12 Ana:
    rf"|{_NAME}\s[\[(]{_STAMP}[\])](?::|\s*+$)"  # Ana (9:12):
    rf"|(?:[A-Z][^\s:]{{0,20}} ){{1,3}}\s{_STAMP}\s*+$"  # Slack's line above a message
    r")"
)
_QUOTED = re.compile(r"\s*+(?:>|&gt;)(?![\d:=.<_$£€])")  # not ">5 days", nor a smiley
_WROTE = re.compile(r"\s*+On\s.{0,200}\d.{0,200}\swrote:\s*+$", re.DOTALL)
_EARLIER_MAIL = re.compile(
    r"\s*+(?:-++\s*+(?:original|forwarded) message|begin forwarded message"
    r"|##-.{0,40}reply above|from:\s[^\n]{0,200}\n\s*+(?:sent|date|to):\s)",
    re.IGNORECASE,
)
_DEVICE = re.compile(
    r"\s*+(?:Sent (?:from|via) (?:my |the )?(?:iP|Android|Samsung|Galaxy|Huawei|Pixel|BlackBerry"
    r"|Outlook|Yahoo|Gmail|Mail|Proton|phone|mobile|smartphone)|Get Outlook for)[^?]{0,60}$"
)
SIGN_OFFS = listed_phrases(__name__, "sign_offs")
_NAME_WORDS = 5  # The line under a sign-off is no longer, if it is a name.
_GOES_ON = re.compile(r"\s*+P\.?S\b|.*\?\s*+$")  # A postscript or a question ends a signature.
# Text with none of these has no framing, which spares most rows all the patterns above.
_SIGN = re.compile(r"[<>\n\r]|&gt;|\d:\d\d|Sent |Get Outlook|wrote:|[Mm]essage|##-")


def framing(text: str) -> list[Part]:
    """The parts in order. None overlaps another."""
    if not _SIGN.search(text):
        return []
    markup = list(markup_parts(text))
    seen = blanked(without_inline_markup(text), markup)
    parts = sorted([*markup, *_line_parts(seen)], key=lambda part: (part.start, -part.end))
    apart: list[Part] = []
    for part in parts:
        if not apart or part.start >= apart[-1].end:
            apart.append(part)
    return apart


def blanked(text: str, parts: Iterable[Part]) -> str:
    """Puts a line break for each character of the parts, so that the text's offsets still hold."""
    pieces, cursor = [], 0
    for start, end, _ in parts:
        pieces += [text[cursor:start], "\n" * (end - start)]
        cursor = end
    return "".join(pieces) + text[cursor:]


def _line_parts(text: str) -> Iterator[Part]:
    lines = [line for line in LINE.finditer(text) if not line[0].isspace()]
    texts = [line[0].rstrip() for line in lines]
    for line, kind in zip(lines, _line_kinds(texts), strict=True):
        if kind:
            yield Part(*line.span(), kind)
        elif prefix := _CHAT_PREFIX.match(line[0]):
            yield Part(line.start(), line.start() + prefix.end(), "chat_prefix")


def _line_kinds(lines: Sequence[str]) -> Iterator[Kind | None]:
    """For each line, what it is a part of, if not of the message itself."""
    is_signature, quoted_until = False, 0
    for at, line in enumerate(lines):
        if at >= quoted_until:
            quoted_until = _end_of_quotation(lines, at)
        if at < quoted_until:
            yield "quoted_reply"
            continue
        if _GOES_ON.match(line) or _CHAT_PREFIX.match(line):
            is_signature = False
        elif _DEVICE.match(line) or (at and _signs_off(line, lines[at + 1 : at + 2])):
            is_signature = True
        yield "signature" if is_signature else None


def _end_of_quotation(lines: Sequence[str], at: int) -> int:
    """One past the last line of the quotation that starts here, or `at` if none does."""
    if _QUOTED.match(lines[at]):
        return at + 1
    if _EARLIER_MAIL.match("\n".join(lines[at : at + 2])):
        return len(lines)
    for end in (at + 1, at + 2):  # Mail programs wrap the line that says who wrote.
        if _WROTE.match("\n".join(lines[at:end])):
            # With no marks on the quoted lines, all that follows is the earlier mail.
            return end if any(map(_QUOTED.match, lines[end : end + 1])) else len(lines)
    return at


def _signs_off(line: str, following: Sequence[str]) -> bool:
    if line.strip() == "--":
        return True
    phrase, _, name = line.partition(",")
    is_name = name.istitle() or not name.strip()
    is_last = all(len(below.split()) <= _NAME_WORDS for below in following)
    return phrase.strip(" .!").lower() in SIGN_OFFS and is_name and is_last
