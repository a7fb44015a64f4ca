"""The fact rule on the user's protected and denied terms, and on profanity."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tgls.guards.reading import Reading

_PROFANITY = re.compile(
    r"fuck|\b(?:\w*shit(?:s|ty|ting|heads?|holes?)?|(?:dumb|jack|smart)?(?:ass|arse)(?:es|holes?)?"
    r"|bitch(?:es|y)?|bastards?"
    r"|cunts?|dick(?:s|heads?)?|(?:god)?damn(?:ed)?|crap(?:py)?|piss(?:ed)?|sluts?|whores?"
    r"|wankers?|twats?|retard(?:s|ed)?|fag(?:got)?s?|nigg(?:er|a)s?)\b"
)

_ENDINGS = "(?:e?[sd]|ing)?"


@dataclass(frozen=True)
class KeepsTerms:
    """Protected terms stay verbatim; denied terms and profanity are never brought in."""

    protected: tuple[re.Pattern[str], ...]
    denied: tuple[re.Pattern[str], ...]

    @classmethod
    def of(cls, protected: Sequence[str], denied: Sequence[str]) -> "KeepsTerms":
        return cls(
            tuple(term_pattern(term) for term in protected if term.strip()),
            (_PROFANITY, *(term_pattern(term, _ENDINGS) for term in denied if term.strip())),
        )

    def __call__(self, source: Reading, candidate: Reading) -> bool:
        for term in self.protected:
            if sorted(term.findall(source.text)) != sorted(term.findall(candidate.text)):
                return False
        lowered = candidate.text.lower()
        for term in self.denied:
            found = term.findall(lowered)
            if found and not set(found) <= set(term.findall(source.text.lower())):
                return False
        return True


def term_pattern(term: str, ending: str = "") -> re.Pattern[str]:
    """Matches the term in any case, spacing and hyphenation, but not inside a longer Latin word."""
    first, *rest = map(re.escape, re.split(r"\s+|(?<=\w)-(?=\w)", term.strip()))
    # A gap that could take the term's own hyphens would make the search exponential, and one of
    # any length would make it quadratic.
    gaps = (r"\s{0,80}+" if part.startswith(r"\-") else r"[\s-]{1,80}+" for part in rest)
    phrase = first + "".join(map(str.__add__, gaps, rest))
    return re.compile(rf"(?<![a-z0-9])({phrase}){ending}(?![a-z0-9])", re.IGNORECASE)
