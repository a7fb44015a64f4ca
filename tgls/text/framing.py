"""Finds what frames a message's own words: markup, quoted replies, signatures and chat prefixes.

Training leaves these parts out, and a rewrite keeps them as they are.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from tgls.text.lexicon import ARTICLES, PREPOSITIONS, STOP_WORDS
from tgls.text.markup import Kind, Part, jira_parts, markup_parts, without_inline_markup
from tgls.text.tables import listed, listed_phrases

LINE = re.compile(r"[^\n\r\v\f\x85\u2028\u2029]+")

_CAPITALISED = r"[A-ZÀ-ÖØ-ÞČĐŁŚŞŠŽ][\w'’.-]{0,20}+"
NAME = (
    rf"{_CAPITALISED}(?:(?: (?:al|bin|d[aeiu]|de[lnr]|l[ae]|v[ao]n)){{0,2}} {_CAPITALISED}){{0,3}}"
)

_TIME = r"\d\d?:\d\d(?::\d\d)?(?:\.\d{1,6})?Z?(?:\s?[AaPp]\.?[Mm]\.?)?"
_DATE = r"(?:\d{1,4}[/.-]\d\d?(?:[/.-]\d{1,4})?|[A-Z][a-z]{1,6}day)"
_STAMP = rf"(?:{_DATE},?[\sT])?{_TIME}(?:,\s{_DATE})?"
_SPEAKER = r"(?:<[^<>]{1,40}>|[^\s:][^:]{0,40}:(?=\s|$))"
_CHAT_PREFIX = re.compile(
    r"[\s\u200e]*+(?:"
    rf"[\[(]{_STAMP}[\])]\s(?:{_SPEAKER}|{NAME}(?:, {NAME})?\s*+$)?"  # [3/6/24, 9:12] Ana:
    rf"|{_STAMP}\s[-–|]\s{_SPEAKER}"  # 3/6/24, 9:12 - Ana:
    rf"|{_DATE},\s{_TIME}\s-\s.*"  # WhatsApp's notice that someone has joined
    rf"|{_STAMP}\s(?:<[^<>]{{1,40}}>|(?:{NAME}|[^\s:]{{1,20}}):(?=\s))"  # 9:12 Ana:
    rf"|[^\s:][^:]{{0,40}}\s[\[(]{_STAMP}[\])](?::|\s*+$)"  # Ana (9:12):
    rf"|{NAME}\s{{1,3}}{_STAMP}\s*+$"  # the line above a message in Slack or Teams
    rf"|\w{{1,4}}[/.-]\w{{1,4}}[/.-]\d{{1,4}}\s{_TIME};"  # 03/Jun/24 9:12 AM;5b10ac;
    rf"(?:[^;\s]{{0,128}}|{NAME});"
    r")"
)
_QUOTED = re.compile(r"\s*+(?:>|&gt;)(?![\d:=.<_$£€])")  # not ">5 days", nor a smiley
_WROTE = re.compile(
    r"\s*+(?:On\s.{0,200}\d.{0,200}\swrote ?:"
    r"|-{2,}+\s?On\s.{0,200}\d.{0,200}\swrote\s?-{2,})\s*+$",
    re.DOTALL,
)
_EARLIER_MAIL = re.compile(
    r"\s*+(?:-++\s*+(?:original|forwarded) message|begin forwarded message"
    r"|##-.{0,40}reply above)",
    re.IGNORECASE,
)
# "From: London" above "To: Paris" is no mail's header.
_HEADER = re.compile(
    r"\s*+\*?From:[\s*](?s:.{0,300}\n\s*+\*?Sent|.{0,200}@.{0,200}\n\s*+\*?(?:Date|To|Subject)):[\s*]"
)
_FIELD = re.compile(r"\s*+\*?(?:From|Sent|Date|To|Cc|Bcc|Reply-To|Subject):[\s*]")
_WRAPPED_LINES = 3  # Mail programs wrap a header, and the line that says who wrote.
# Where an export has lost its line breaks, the earlier mail starts in the middle of a line.
_RUN_ON_MAIL = re.compile(
    r"(?<=\S )(?:(?:-{2,9} ?)?On (?=[^@\n]{0,30}(?:\d{4}|\d:\d\d|\d/\d))[^@\n]{0,150}+@\S{1,99}"
    r" wrote(?::| ?--)"
    r"|-{2,20} ?(?i:original|forwarded) [Mm]essage ?--"
    r"|From: [^:\n]{1,200} Sent: [^\n]{1,80} To: )(?=[-:]*+ *+\S).*",
    re.DOTALL,
)
_DEVICE = re.compile(
    r"\s*+(?:Sent (?:from|via) (?:my |the )?(?:iP|Android|Samsung|Galaxy|Huawei|Pixel|BlackBerry"
    r"|Outlook|Yahoo|Gmail|Mail|Proton|phone|mobile|smartphone)|Get Outlook for)\w*+"
    r"(?: (?:i?[A-Z\d<(\[]\S*+|for|on|app|device|phone|smartphone|tablet)){0,6}\.?$"
)
_RUN_ON_DEVICE = re.compile(rf"(?<=[.?!] ){_DEVICE.pattern}")
SIGN_OFFS = listed_phrases(__name__, "sign_offs")
_SIGNED = re.compile(
    rf"[\s~-]*+(?:{NAME}(?<![a-z]{{3}}\.)|[a-z]++)\s*+(?:$|[|,(–—•-])"
)  # "Ana Lopez | Sales"
_SURELY_SIGNED = re.compile(rf"[\s~-]*+(?:{_CAPITALISED} {_CAPITALISED}|{NAME}\s*+[|•])")
_REPLIES = listed(__name__, "replies")
_NOT_IN_A_TITLE = (STOP_WORDS - ARTICLES - PREPOSITIONS - {"and"}) | {"I", "please"}
_MOST_WORDS_OF_A_GREETING = 3
_WORD = re.compile(r"(?<!\S)[A-Za-z]++(?![\w@/-]|\.\w)")
_SENTENCE_END = re.compile(r" [a-z]{2,}[.?!]$")
_GOES_ON = re.compile(r"\s*+P\.?S\b|.*\?\s*+$")  # A postscript or a question ends a signature.
# Text with none of these has no framing, which spares most rows all the patterns above.
_SIGN = re.compile(r"[<>{!^\n\r]|&gt;|\d:\d\d|Sent\b|Get Outlook|wrote|[Mm]essage|##-|(?:h\d|bq)\.")


def framing(text: str) -> list[Part]:
    """The parts in order. None overlaps another."""
    if not _SIGN.search(text):
        return []
    markup = _apart([*markup_parts(text), *jira_parts(text)])
    seen = blanked(without_inline_markup(text), markup)
    run_on = [Part(*found.span(), "quoted_reply") for found in _RUN_ON_MAIL.finditer(seen)]
    run_on += [Part(*found.span(), "signature") for found in _RUN_ON_DEVICE.finditer(seen)]
    return _apart([*markup, *_line_parts(seen), *run_on])


def blanked(text: str, parts: Iterable[Part]) -> str:
    """Puts a line break for each character of the parts, so that the text's offsets still hold."""
    pieces, cursor = [], 0
    for start, end, _ in parts:
        pieces += [text[cursor:start], "\n" * (end - start)]
        cursor = end
    return "".join(pieces) + text[cursor:]


def _apart(parts: Iterable[Part]) -> list[Part]:
    """The parts in order, less those that start inside another."""
    apart: list[Part] = []
    for part in sorted(parts, key=lambda part: (part.start, -part.end)):
        if not apart or part.start >= apart[-1].end:
            apart.append(part)
    return apart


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
        elif _DEVICE.match(line) or (
            not _opens_message(lines, at) and _signs_off(line, lines[at + 1 : at + 2])
        ):
            is_signature = True
        yield "signature" if is_signature else None


def _end_of_quotation(lines: Sequence[str], at: int) -> int:
    """One past the last line of the quotation that starts here, or `at` if none does."""
    if _QUOTED.match(lines[at]):
        return at + 1
    is_header = _HEADER.match("\n".join(lines[at : at + _WRAPPED_LINES]))
    if is_header and at == 0:
        return _end_of_own_header(lines)
    if is_header or _EARLIER_MAIL.match(lines[at]):
        return len(lines)
    for end in range(at + 1, at + _WRAPPED_LINES + 1):
        said = "\n".join(lines[at:end])
        if _WROTE.match(said) and not any(map(_is_whole_sentence, lines[at : end - 1])):
            # With no marks on the quoted lines, all that follows is the earlier mail.
            return end if any(map(_QUOTED.match, lines[end : end + 1])) else len(lines)
    return at


def _end_of_own_header(lines: Sequence[str]) -> int:
    end = 1
    while any(map(_FIELD.match, lines[end : end + 2])):  # A field may take two lines.
        end += 1
    return end


def _opens_message(lines: Sequence[str], at: int) -> bool:
    """Whether the line is the first, or is as "Thanks, Ana" between "Hello," and a sentence."""
    if at != 1:
        return at == 0
    is_below_greeting = len(lines[0].split()) <= _MOST_WORDS_OF_A_GREETING
    return is_below_greeting and ", " in lines[1] and any(map(_is_whole_sentence, lines[2:3]))


def _signs_off(line: str, following: Sequence[str]) -> bool:
    """Whether the line is a sign-off that has a name beside or below it, or ends the message."""
    phrase, _, beside = line.partition(",")
    if phrase.strip(" .!").lower() not in SIGN_OFFS:
        return line.strip() == "--"
    return all(map(_is_signed, [beside] if beside.strip() else following))


def _is_signed(line: str) -> bool:
    """Whether the line gives a name, perhaps with a title. "Yes, I still want it" does not."""
    words = _WORD.findall(line)
    is_reply = bool(words) and words[0].lower() in _REPLIES
    if is_reply or not _SIGNED.match(line):
        return False
    is_prose = not _NOT_IN_A_TITLE.isdisjoint(words) or _is_whole_sentence(line)
    return bool(_SURELY_SIGNED.match(line)) or not is_prose


def _is_whole_sentence(line: str) -> bool:
    return bool(_SENTENCE_END.search(line[-40:]))
