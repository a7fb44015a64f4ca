"""A sentence as the models know sentences: with nothing in front of it, and not in capitals."""

import re
from typing import NamedTuple

from tgls.text.framing import NAME
from tgls.text.lexicon import STOP_WORDS
from tgls.text.markup import Kind
from tgls.text.pair import Pair
from tgls.text.tables import listed_phrases
from tgls.text.words import MENTION, split_words

GREETINGS = listed_phrases(__name__, "greetings")

_HELLO = "|".join(sorted(GREETINGS, key=lambda phrase: (-len(phrase), phrase)))
_GREETING = rf"(?i:{_HELLO})(?: {NAME}| \w{{1,20}}+)?"
_LEAD = re.compile(
    rf"(?:{MENTION})[,:]?(?:\s|&nbsp;)++"  # <@U024BE7LH>
    rf"|(?:@\w{{1,40}}+[,:]?|(?:{NAME}|[^\W\d][\w.-]{{0,20}}+):)\s++"  # @ShopHelp, or Ana:
    rf"|(?P<greeting>{_GREETING}(?:,| [-–—]))\s++"  # Hi Ana,
)
SALUTATION = re.compile(rf"((?i:{_HELLO})) {NAME}[,:!]?")  # a line such as "Dear Ms Lopez,"
_I = re.compile(r"(?<!\S)[Ii]\b(?![.-]\w)")
_OWNS = re.compile(r"['’]s$")
_LEAST_WORDS = 3  # Fewer are no sentence without what stands before them, and no shouting.


class Plain(NamedTuple):
    lead: str  # the greetings, handles and speakers' names in front
    text: str
    typed: str  # `text` in its writer's own case

    def restore(self, rewrite: str) -> str:
        """Gives a rewrite of `text` the lead and the case that the sentence had."""
        if self.typed == self.text:
            return self.lead + rewrite
        if _is_shouted(self.typed):
            return self.lead + _recased(rewrite, upper=True)
        first = split_words(rewrite)[0]
        typed = {_OWNS.sub("", word.text) for word in split_words(self.typed)}
        is_name = _OWNS.sub("", first.text) in typed or first.text[1:] != first.text[1:].lower()
        if is_name or first.protected or _I.match(rewrite):
            return self.lead + rewrite
        return self.lead + rewrite[0].lower() + rewrite[1:]


def plain(sentence: str) -> Plain:
    typed, _ = without_lead(sentence)
    if len(typed.split(maxsplit=_LEAST_WORDS)) < _LEAST_WORDS:
        typed = sentence
    lead = sentence[: len(sentence) - len(typed)]
    if _is_shouted(typed):
        calm = _I.sub("I", _recased(typed, upper=False))
        return Plain(lead, typed[0] + calm[1:], typed)
    return Plain(lead, capitalised_like(lead, typed), typed)


def plain_pair(pair: Pair) -> Pair:
    """A rewrite and its source as the models saw them, if both have the same lead and case."""
    source, rewrite = map(plain, pair)
    is_alike = source.lead == rewrite.lead and _is_shouted(source.typed) == _is_shouted(
        rewrite.typed
    )
    return Pair(source.text, rewrite.text) if is_alike else pair


def without_lead(sentence: str) -> tuple[str, list[Kind]]:
    """The sentence after its lead, and the kinds of what was taken off."""
    start, kinds = 0, list[Kind]()
    while lead := _LEAD.match(sentence, start):
        start = lead.end()
        kinds.append("greeting" if lead["greeting"] else "chat_prefix")
    return sentence[start:], kinds


def capitalised_like(lead: str, text: str) -> str:
    """Moves the capital of "Hi, how are you?" to "How"."""
    first = text.partition(" ")[0]
    is_due = lead[:1].isupper() and first.islower() and not split_words(first)[0].protected
    return text[0].upper() + text[1:] if is_due else text


def _is_shouted(text: str) -> bool:
    words = [
        word.text for word in split_words(text) if word.text[0].isalpha() and not word.protected
    ]
    is_prose = len(words) >= _LEAST_WORDS and any(word.lower() in STOP_WORDS for word in words)
    return is_prose and all(map(str.isupper, words))


def _recased(text: str, *, upper: bool) -> str:
    """Codes, addresses and placeholders keep their case."""
    pieces, cursor = [], 0
    for word in split_words(text):
        if not word.protected:
            pieces += [text[cursor : word.start], word.text.upper() if upper else word.text.lower()]
            cursor = word.end
    return "".join(pieces) + text[cursor:]
