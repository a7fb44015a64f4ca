"""E-mail addresses, phone and card numbers become placeholders, which no edit may change."""

import re
from collections import Counter

KINDS = ("email", "phone", "card")

_EMAIL = re.compile(r"(?<![\w.+%-])[\w.+%'-]{1,64}+@(?:[\w-]++\.)+[^\W\d_][\w-]++")
_SEVEN_DIGITS = re.compile(r"\d(?:[ ()./–-]{0,3}\d){6}")
# A number is whole when it is no part of a code, a sum, a date or a path.
_STARTS = r"(?<![\w$£€¥₹+])(?<![$£€¥₹] )(?<!\d[.,:])(?:(?<!\w-)|(?<=(?i:card|hone)-))(?<![A-Za-z]/)"
_ENDS = r"(?!(?!x\d)[\w%]|[.,:]\d|-\w| ?[$£€¥₹](?!\d)| (?i:usd|eur|gbp|dollars|euros|pounds)\b)"
_CARD = re.compile(
    rf"{_STARTS}"
    r"(?:\d{13,19}|(?<!\b\d{4} )\d{4}([ -])(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5}))"
    rf"{_ENDS}"
)
# Four groups that pass the checksum are a card, whatever stands beside them.
_GROUPS = re.compile(r"(?<!\d)(?=([2-6]\d{3}([ .–-])\d{4}\2\d{4}\2\d{4})(?!\d))")
_PHONE_SHAPES = (
    r"\(?\+[1-9]\d{0,2}\)?(?:[ .-]?(?:\(\d{1,4}\)|\d)){6,12}",  # +44 (0)20 7946 0958
    r"(?:1[ .-]?)?\(\d{3}\)[ .-]?\d{3}[ .-]?\d{4}",  # (415) 555-2671
    r"(?:1[ .-])?\d{3}[ .–-]\d{3}[ .–-]\d{4}",  # 415-555-2671
    r"(?<!\d )0[1-9](?:[ .-]\d\d){4}",  # 01 23 45 67 89
    r"(?<!\d )(?:\(0[1-9]\d{0,3}\) ?|0[1-9]\d{0,3}[ -])\d{3,4}[ -]?\d{3,4}",  # 020 7946 0958
)
_PHONE = re.compile(
    rf"{_STARTS}(?:(?P<shaped>{'|'.join(_PHONE_SHAPES)})|\d(?:[ .-]?\d){{6,14}}){_ENDS}"
)
_DATE_OR_SUM = re.compile(
    r"(?:19|20)\d\d[ .-]\d\d?[ .-]\d\d?\b|\d\d?[ .-]\d\d?[ .-](?:19|20)\d\d\b"
    r"|20[0-3]\d[01]\d[0-3]\d$"
    r"|(?:19|20)\d\d[ -](?:19|20)\d\d$|\+?\d+\.\d\d?$|\+?\d{1,3}(?:[ .]\d{3})*[ .]000$"
)
# The words just before a number say what it is.
_LINK = r"(?:\W{1,3}(?:number|no|nr|num|id|code|is|was|me|us|back|on|at|to))*\W{0,4}$"
_OTHER_CUE = re.compile(
    r"\b(?:order|invoice|ticket|case|tracking|ref|reference|booking|serial|transaction|parcel"
    rf"|shipment|sku|isbn|imei){_LINK}|#$",
    re.IGNORECASE,
)
_CARD_CUE = re.compile(rf"\b(?:card|visa|mastercard|amex){_LINK}", re.IGNORECASE)
_PHONE_CUE = re.compile(
    r"\b(?:(?:tele|cell)?phone|tel|mobile|cell|fax|whatsapp|call(?:ed)?|ring|dial|text|reach"
    rf"|contact|my number){_LINK}",
    re.IGNORECASE,
)
_CUE_WITHIN = 40


def mask(text: str, found: Counter[str] | None = None) -> str:
    """Replaces personal details with {email}, {phone} or {card}, and counts them in `found`."""
    before = text
    if "@" in text:
        text = _EMAIL.sub(_email, text)
    if _SEVEN_DIGITS.search(text):
        text = _PHONE.sub(_phone, _CARD.sub(_card, _grouped_cards(text)))
    if found is not None and text != before:
        for kind in KINDS:
            found[kind] += text.count(f"{{{kind}}}") - before.count(f"{{{kind}}}")
    return text


def _email(match: re.Match[str]) -> str:
    """The placeholder for an address. An apostrophe at its start is a quote mark, and stays."""
    return "'{email}" if match[0].startswith("'") else "{email}"


def _grouped_cards(text: str) -> str:
    parts, cursor = [], 0
    for match in _GROUPS.finditer(text):
        digits = [int(digit) for digit in match[1] if digit.isdigit()]
        if match.start() >= cursor and _passes_luhn(digits) and not _follows(_OTHER_CUE, match):
            parts += [text[cursor : match.start()], "{card}"]
            cursor = match.end(1)
    return "".join(parts) + text[cursor:]


def _card(match: re.Match[str]) -> str:
    digits = [int(digit) for digit in match[0] if digit.isdigit()]
    could_be_issued = 2 <= digits[0] <= 6 and _passes_luhn(digits)
    is_card = _follows(_CARD_CUE, match) or (could_be_issued and not _follows(_OTHER_CUE, match))
    return "{card}" if is_card else match[0]


def _phone(match: re.Match[str]) -> str:
    """Masks a phone number. Bare digits count only after a word such as "call"."""
    is_phone = _follows(_PHONE_CUE, match) or (match["shaped"] and not _follows(_OTHER_CUE, match))
    return "{phone}" if is_phone and not _DATE_OR_SUM.match(match[0]) else match[0]


def _follows(cue: re.Pattern[str], match: re.Match[str]) -> bool:
    return bool(cue.search(match.string, max(0, match.start() - _CUE_WITHIN), match.start()))


def _passes_luhn(digits: list[int]) -> bool:
    doubled = (sum(divmod(2 * digit, 10)) for digit in digits[-2::-2])
    return (sum(digits[::-2]) + sum(doubled)) % 10 == 0
