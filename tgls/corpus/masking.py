"""Contact, card, bank and identity details become placeholders, which no edit may change.

The phonenumbers library needs to know a number's country, and when it is lenient enough to find
these it also takes dates and sums for phones.
"""

import re
from collections import Counter

KINDS = ("email", "phone", "card", "iban", "ssn", "cvv", "pin")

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

_ACCOUNT_CUE = re.compile(
    rf"\b(?:account|acct|customer|member|membership|policy){_LINK}", re.IGNORECASE
)
_SIGN = re.compile(r"[@\d]")
_IMAGE = re.compile(r"(@\d(?:\.\d)?x\.(?:png|jpe?g|gif|webp|svg|avif)\b)", re.IGNORECASE)
_ENCODED_EMAIL = re.compile(
    r"(?<![\w.+%-])(?:[\w.+-]|%2[BE]){1,64}+%40(?:[\w-]++\.)+[^\W\d_][\w-]++"
)
_ANY_DASH_OR_SPACE = re.compile(
    r"(?<!\d)\+?\d++(?:(?:[\s\u2010-\u2015\u2212-]|&nbsp;|&#160;)\d++){1,7}+"
)
_RARER_CARD = re.compile(  # 3782 8224 6310 005, or 19 digits
    rf"{_STARTS}(?<!\d[ -])[2-6]\d{{3}}([ .-])\d{{4}}\1\d{{4}}\1(?:\d{{4}}\1)?\d{{1,3}}"
    rf"{_ENDS}(?!\1\d{{4}})"
)
_RARER_PHONE = re.compile(
    rf"{_STARTS}(?<!\d )(?P<shaped>"
    r"00 ?[1-9]\d{0,2}[ .-](?:\(0\) ?)?\d(?:[ .-]?\d){6,11}"  # 0044 7700 900123
    r"|(?:07\d{9}|0[46]\d{8})"  # a British, French or Australian mobile, with no spaces
    r"|(?:\+\d{1,3}-)?\d{3}-\d{3}-\d{4}-(?:x|ext\.?)\d{1,5}"  # +1-202-555-0143-x12
    rf"){_ENDS}"
)

# Two letters and two check digits, then the account, whole or in groups that are no words.
_IBAN = re.compile(
    r"(?:(?<![\w/-])|(?<=(?i:iban)-))(?:[A-Z]{2} |[A-Za-z]{2})\d\d[A-Za-z\d]{0,30}+"
    r"(?:[ \xa0-](?:[A-Za-z]{0,4}\d[A-Za-z\d]{0,30}+|[A-Z]{2,4}|[a-z]{4}(?=[ -]\d))){0,8}\b",
    re.ASCII,
)
_IBAN_CUE = re.compile(rf"\biban{_LINK}", re.IGNORECASE)
_SHORTEST_IBAN, _LEAST_IBAN_DIGITS = 15, 10
_DASH = r"[\u2010-\u2015-]"
_SSN = re.compile(
    rf"{_STARTS}(?:(?P<shaped>\d{{3}}{_DASH}\d\d{_DASH}\d{{4}})|\d{{3}}[ .]?\d\d[ .]?\d{{4}})"
    rf"{_ENDS}"
)
_SSN_CUE = re.compile(rf"\b(?:ssn|ss#|social(?: security)?){_LINK}", re.IGNORECASE)
_SECRET = re.compile(
    r"\b(?P<cue>(?:(?P<cvv>cv[vc]2?|cv2|csc|security code)|pin)"
    r"(?:[ :#=-]{1,3}(?:number|no|code|is|was|to|should be|now))*[ :#=-]{0,3}[(\"'“‘]?)"
    rf"(?(cvv)\d{{3,8}}|\d{{4,8}}){_ENDS}",
    re.IGNORECASE,
)


def mask(text: str, found: Counter[str] | None = None) -> str:
    """Replaces personal details with placeholders such as {email}, and counts them in `found`."""
    if not _SIGN.search(text):
        return text
    # An IBAN goes first, since its groups of digits can look like a card's.
    masked = _mask_contacts_and_cards(_mask_ibans(text))
    masked = _SECRET.sub(_secret, _SSN.sub(_ssn, masked))
    if found is not None and masked != text:
        for kind in KINDS:
            found[kind] += masked.count(f"{{{kind}}}") - text.count(f"{{{kind}}}")
    return masked


def mask_usual(text: str) -> str:
    """Masks the usual forms. Stored deletion requests are hashes of its output: never change it."""
    if "@" in text:
        text = _EMAIL.sub(_email, text)
    if _SEVEN_DIGITS.search(text):
        text = _PHONE.sub(_phone, _CARD.sub(_card, _grouped_cards(text)))
    return text


def _mask_contacts_and_cards(text: str) -> str:
    """Masks their rarer forms too. Stored requests depend on this as well: never change it."""
    # File names such as logo@2x.png are set aside, since they look like addresses.
    pieces = _IMAGE.split(text)
    pieces[::2] = (_mask_all(_ANY_DASH_OR_SPACE.sub(_evened, piece)) for piece in pieces[::2])
    return "".join(pieces)


# How each release has masked. A stored deletion request may hold a hash of any one's output.
MASKINGS = (mask_usual, _mask_contacts_and_cards, mask)


def _mask_all(text: str) -> str:
    if "%40" in text:
        text = _ENCODED_EMAIL.sub("{email}", text)
    if _SEVEN_DIGITS.search(text):
        text = _RARER_PHONE.sub(_rarer_phone, _RARER_CARD.sub(_rarer_card, text))
    return mask_usual(text)


def _evened(match: re.Match[str]) -> str:
    """Gives a number plain hyphens and spaces, but only if it is then masked."""
    plain = re.sub(r"&nbsp;|&#160;|\s", " ", re.sub(r"[\u2010-\u2015\u2212]", "-", match[0]))
    if plain == match[0]:
        return plain
    before = match.string[max(0, match.start() - _CUE_WITHIN) : match.start()]
    return plain if _mask_all(before + plain) != _mask_all(before) + plain else match[0]


def _rarer_phone(match: re.Match[str]) -> str:
    return match[0] if _follows(_ACCOUNT_CUE, match) else _phone(match)


def _rarer_card(match: re.Match[str]) -> str:
    """The longest run of the first groups that passes the checksum."""
    groups = re.findall(r"[ .-]?\d+", match[0])
    for count in range(len(groups), 2, -1):
        digits = [int(digit) for digit in "".join(groups[:count]) if digit.isdigit()]
        if 13 <= len(digits) <= 19 and _passes_luhn(digits) and not _follows(_OTHER_CUE, match):
            return "{card}" + "".join(groups[count:])
    return match[0]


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


def _mask_ibans(text: str) -> str:
    """It searches again inside a code that is no IBAN, since one may start there."""
    parts, cursor, at = [], 0, 0
    while match := _IBAN.search(text, at):
        at = match.start() + 1
        if length := _iban_length(match):
            parts += [text[cursor : match.start()], "{iban}"]
            cursor = at = match.start() + length
    return "".join(parts) + text[cursor:]


def _iban_length(match: re.Match[str]) -> int:
    """Of the longest run of the first groups that passes the checksum, or 0 if none does."""
    if sum(map(str.isdigit, match[0])) < _LEAST_IBAN_DIGITS:
        return 0
    for end in reversed([group.end() for group in re.finditer(r"\w+", match[0])]):
        code = re.sub(r"\W", "", match[0][:end])
        number = int("".join(str(int(character, 36)) for character in code[4:] + code[:4]))
        if len(code) >= _SHORTEST_IBAN and number % 97 == 1:
            return end
    return len(match[0]) if _follows(_IBAN_CUE, match) else 0  # mistyped, and still a customer's


def _ssn(match: re.Match[str]) -> str:
    is_ssn = _follows(_SSN_CUE, match) or (match["shaped"] and not _follows(_OTHER_CUE, match))
    return "{ssn}" if is_ssn else match[0]


def _secret(match: re.Match[str]) -> str:
    return match["cue"] + ("{cvv}" if match["cvv"] else "{pin}")


def _follows(cue: re.Pattern[str], match: re.Match[str]) -> bool:
    return bool(cue.search(match.string, max(0, match.start() - _CUE_WITHIN), match.start()))


def _passes_luhn(digits: list[int]) -> bool:
    doubled = (sum(divmod(2 * digit, 10)) for digit in digits[-2::-2])
    return (sum(digits[::-2]) + sum(doubled)) % 10 == 0
