"""Undoes a tokeniser's spacing, as in "I do n't know ( yet ) ."."""

import re

from tgls.text.words import quotations

_CLITIC = r"(?:s|t|m|re|ve|ll|d)"
_SIGNS = re.compile(
    rf" [.,?!](?: |$)| n['’]t\b| ['’] ?{_CLITIC}\b|`` | '' | [:;=] [()]|\b(?:gon|wan) na\b",
    re.IGNORECASE,
)
_REPAIRS = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"(?<=[a-z]) (n['’]t)\b", r"\1"),
        (rf"(?<=[\w.]) (['’]) ?({_CLITIC})\b(?!['’])", r"\1\2"),
        (r"(?<!\S)(?:``|'') (.{1,1000}?) ''(?!\S)", r'"\1"'),
        (r'(?<!\S)" ([^"]+) "(?!\S)', r'"\1"'),
        (r"\b(gon|wan) na\b|\b(got) ta\b", lambda split: split[0].replace(" ", "")),
        (r"(?<!\S)([:;=]) (- )?([()])(?=[^()]*$)", r"\1\3"),  # a smiley has no other bracket
        (r"(?<![:;=])\( ([^()]*) \)", r"(\1)"),
        (r"(?<!\S)< 3\b(?=\s*[.!]*$)", "<3"),
        (r"(?<=\S)(?!(?<=\d) [.:] \d) ([.,?!]+(?=[\s\"')]|$)|[;:](?=\s|$))", r"\1"),
        (r"(?<=\d) %", "%"),
        (r"(?<!\S)([$£€]) (?=\d)", r"\1"),
    )
]
_SPLIT_HYPHEN = re.compile(r"(?<=[A-Za-z]) - (?=[a-z])")


def detokenise(text: str) -> str:
    """Text that shows no sign of a tokeniser comes back as it is.

    So does text with a quotation whose marks touch its words, since a tokeniser parts them.
    """
    quoted = (text[start:end] for start, end in quotations(text))
    if not _SIGNS.search(text) or any(inside == inside.strip() for inside in quoted):
        return text
    # Edited prose has dashes of its own, so there a spaced hyphen was split off by the tokeniser.
    if text.endswith(" .") and text[0].isupper():
        text = _SPLIT_HYPHEN.sub("-", text)
    for pattern, replacement in _REPAIRS:
        text = pattern.sub(replacement, text)
    return text
