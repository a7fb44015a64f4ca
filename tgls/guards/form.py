"""The guard against faults of grammar and typography that the source did not have."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from tgls.guards.names import is_headline
from tgls.guards.openings import HOW_TO, POSSIBLE
from tgls.guards.reading import Reading, Token, word_at
from tgls.guards.slips import changes_skeleton, has_slip
from tgls.text.lexicon import (
    ARTICLES,
    AUXILIARIES,
    DETERMINERS,
    MODALS,
    PRAISE,
    PREPOSITIONS,
    QUESTION_WORDS,
    STOP_WORDS,
    is_gerund,
    is_past,
    is_plural,
)
from tgls.text.memory import remembered
from tgls.text.tables import word_set

_END = "<end>"
_STOPS = word_set(f". ? ! , ; : {_END}")
_POSSESSIVES = word_set("my your our their its")
_SUBJECTS = word_set("i he she we they")
_IRREGULAR_PLURALS = word_set("people men women children feet teeth mice")
_COLLECTIVES = _IRREGULAR_PLURALS | word_set("data media police")

# No word on the left may stand directly before one on the right.
_CLASHES = (
    (ARTICLES | _POSSESSIVES, _STOPS | DETERMINERS | _SUBJECTS | word_set("of to for is are and")),
    (word_set("and or but than if because"), _STOPS - {","}),
    (word_set("of to for at from with"), word_set("of is are") | _SUBJECTS),
    (word_set(", ; :"), _STOPS),
    (word_set("some"), ARTICLES),
    (word_set("a some"), word_set("best most")),
    (word_set("a an"), _IRREGULAR_PLURALS),
    (PRAISE, PRAISE),
    (word_set("do"), word_set("he she")),
    (word_set("does is has"), word_set("i you we they")),
    (word_set("are were"), word_set("he she everyone everybody someone somebody anyone anybody")),
    (word_set("are"), word_set("i")),
    (word_set("am"), word_set("you he she it we they")),
    (word_set("i you we they"), word_set("is does has")),
    (word_set("he she"), word_set("am are do have")),
    (word_set("i"), word_set("are i you")),
    (MODALS, MODALS | word_set("to is are does me")),
    (word_set("is are do does"), MODALS | word_set("is are does")),
    (word_set("how why what which"), QUESTION_WORDS),
)
_BAD_BIGRAMS = frozenset((a, b) for left, right in _CLASHES for a in left for b in right)

_VOWEL_SOUND = re.compile(r"(?!uni[^nm]|u[bstkr][aeiou]|eu|one$|once)[aeiou]|hour|honest|hono|heir")
_SINGULAR_OF = {"are": "is", "were": "was", "do": "does", "have": "has"}
_AGREEING = _SINGULAR_OF.keys() | _SINGULAR_OF.values()
_TAKE_ING = word_set("for of on")
_NEVER_A_VERB = DETERMINERS | PREPOSITIONS | _SUBJECTS | _STOPS | (AUXILIARIES - {"do", "have"})
_NOT_IN_PHRASE = STOP_WORDS | {"ever"}

_LAYOUT = re.compile(r"[^\S ]|  +|[\x00-\x1f\x7f]| [,.;:?!](?!\w)|[,;?!](?=[A-Za-z])")
_BRACKETS = {"(": ")", "[": "]", "{": "}", "“": "”"}
_QUOTES = word_set("\" “ ” ' ‘ ’")
_CLOSING = re.compile(r"[.?!…]")


def keeps_form(source: Reading, candidate: Reading) -> bool:
    """The candidate is set like its source, and has no fault that the source lacks."""
    return (
        _outline(source) == _outline(candidate)
        and adds_no_fault(source, candidate)
        and _quotes(source) == _quotes(candidate)
        and _keeps_initial_capital(source, candidate)
        and _keeps_case(source, candidate)
        and _keeps_articles(source, candidate)
        and _keeps_inflections(source, candidate)
        and not has_slip(source, candidate)
        and (
            _faults(candidate) < _faults(source)  # Mending a fault may take a new verb.
            or (_keeps_agreement(source, candidate) and not changes_skeleton(source, candidate))
        )
    )


def adds_no_fault(source: Reading, candidate: Reading) -> bool:
    return _faults(candidate) <= _faults(source)


def _outline(reading: Reading) -> tuple[bool, list[str]]:
    """Whether there is any text, and how it closes."""
    closing = takewhile(lambda token: not token.word[0].isalnum(), reversed(reading.tokens))
    return bool(reading.tokens), [token.word for token in closing if _CLOSING.match(token.word)]


def _quotes(reading: Reading) -> int:
    return sum(word in _QUOTES for word in reading.words)


@remembered
def _faults(reading: Reading) -> frozenset[tuple[str, ...]]:
    return frozenset(
        [
            *_BAD_BIGRAMS.intersection(pairwise((*reading.words, _END))),
            *_repeats(reading),
            *_article_faults(reading),
            *_number_faults(reading),
            *_verb_faults(reading),
            *_typography_faults(reading),
        ]
    )


def _repeats(reading: Reading) -> Iterator[tuple[str, ...]]:
    words, stems = reading.words, reading.stems
    if len(set(words)) < len(words):
        yield from (("doubled", a) for a, b in pairwise(words) if a == b)
        bigrams = list(pairwise(words))
        for old, new in zip(bigrams, bigrams[2:], strict=False):
            if old == new:
                yield "doubled", *old
    if len(set(stems)) < len(stems):
        seen: dict[str, int] = {}
        for stem in stems:
            seen[stem] = seen.get(stem, 0) + 1
            if seen[stem] > 1:
                yield "repeated", stem, str(seen[stem])


def _article_faults(reading: Reading) -> Iterator[tuple[str, ...]]:
    for index, word in enumerate(reading.words[:-1]):
        if word == "a" or word == "an":
            following = reading.tokens[index + 1]
            is_spelt_out = following.text.isupper() or not following.word[0].isalpha()
            if not is_spelt_out and bool(_VOWEL_SOUND.match(following.word)) != (word == "an"):
                yield word, following.word
            phrase = _phrase_at(reading, index + 1)
            if 0 < len(phrase) <= 2 and _is_plural_noun(phrase[-1]):
                yield "a", phrase[-1].word


def _number_faults(reading: Reading) -> Iterator[tuple[str, ...]]:
    """As in "what are the best solution" and "what is the best ways"."""
    words = reading.words
    verb = word_at(words, 1)
    if verb not in ("is", "are") or words[0] not in ("what", "which", "who"):
        return
    start = 2
    while word_at(words, start) in ("the", "a", "an", "some", "of", "most"):
        start += 1
    phrase = _phrase_at(reading, start)
    if start == 2 and len(phrase) > 1 and phrase[0].word == "best":
        yield "best", "without an article"
    following = word_at(words, start + len(phrase))
    is_noun_phrase = start > 2 or (following == "?" and words[0] == "what")
    if not phrase or not is_noun_phrase or following in ("and", "or", ",", "/"):
        return
    if verb == "is" and (_is_plural_noun(phrase[-1]) or "some" in words[2:start]):
        yield verb, phrase[-1].word
    if verb == "are" and not any(t.word[-1] == "s" or t.word in _COLLECTIVES for t in phrase):
        yield verb, phrase[-1].word
    if words[2:start] == ("some", "of"):
        yield "some", "of"


def _verb_faults(reading: Reading) -> Iterator[tuple[str, ...]]:
    """As in "how do I learning" and "the best way to the learn"."""
    for opening in reading.openings:
        if opening.kind in (HOW_TO, POSSIBLE) and reading.words[opening.end - 1] not in _TAKE_ING:
            verb = word_at(reading.words, opening.end)
            if is_gerund(verb) or is_past(verb) or is_plural(verb) or verb in _NEVER_A_VERB:
                yield "not a plain verb", verb


def _typography_faults(reading: Reading) -> Iterator[tuple[str, ...]]:
    text = reading.text
    for count, layout in enumerate(sorted(_LAYOUT.findall(text))):
        yield "layout", layout, str(count if layout in "\n\t" else 0)
    for opening, closing in _BRACKETS.items():
        if text.count(opening) != text.count(closing):
            yield "unbalanced", opening
    if text.count('"') % 2:
        yield "unbalanced", '"'
    if reading.words.count("'") % 2 and "s'" not in text:
        yield "unbalanced", "'"
    if text.lstrip()[:1] in _STOPS:
        yield ("starts with a stop",)


def _phrase_at(reading: Reading, start: int) -> list[Token]:
    """The run of nouns, adjectives and verbs that begins at `start`."""
    tokens = reading.tokens
    end = start
    while end < len(tokens) and (
        tokens[end].stem or (tokens[end].word.isalpha() and tokens[end].word not in _NOT_IN_PHRASE)
    ):
        end += 1
    return list(tokens[start:end])


def _is_plural_noun(token: Token) -> bool:
    return token.text.islower() and not token.protected and is_plural(token.word)


def _keeps_initial_capital(source: Reading, candidate: Reading) -> bool:
    if not source.initials or not candidate.initials:
        return True
    old, new = source.tokens[min(source.initials)], candidate.tokens[min(candidate.initials)]
    if old.text[0].isupper() == new.text[0].isupper():
        return True
    return any(_has_fixed_case(token) for token in (old, new)) or new.word == "i"


def _has_fixed_case(token: Token) -> bool:
    """As "iPhone", "NASA" and "3" have, wherever they stand."""
    return token.protected or token.text[1:] != token.text[1:].lower()


def _keeps_case(source: Reading, candidate: Reading) -> bool:
    """Inside a sentence, kept words keep their case and function words gain no capital."""
    inner = _inner_tokens(source)
    new = [token for token in _inner_tokens(candidate) - inner if token.text]
    spellings = {token.text.lower() for token in inner}
    return not any(_is_miscased(token, spellings, source) for token in new)


def _is_miscased(token: Token, spellings: set[str], source: Reading) -> bool:
    if token.word == "i":
        return token.text[0] == "i"
    if token.text.lower() in spellings:
        return True
    return token.text[0].isupper() and not token.stem and not is_headline(source)


@remembered
def _inner_tokens(reading: Reading) -> frozenset[Token]:
    return frozenset([t for index, t in enumerate(reading.tokens) if index not in reading.initials])


def _keeps_agreement(source: Reading, candidate: Reading) -> bool:
    """A verb changes only with its subject: "does tea help" cannot become "do tea help"."""
    before, after = _agreements(source), _agreements(candidate)
    return all(after.get(key, verb) == verb for key, verb in before.items())


@remembered
def _agreements(reading: Reading) -> dict[tuple[str, ...], str]:
    """The form of each "be", "do" and "have", keyed by the verb and the phrase after it."""
    agreements = {}
    for index, word in enumerate(reading.words):
        if word in _AGREEING:
            skip = word_at(reading.words, index + 1) in DETERMINERS
            follows_subject = index > 0 and reading.tokens[index - 1].stem
            phrase = _phrase_at(reading, index + 1 + skip)
            if follows_subject:
                phrase = [reading.tokens[index - 1], *phrase]
            if phrase:
                agreements[_SINGULAR_OF.get(word, word), *(t.word for t in phrase)] = word
    return agreements


def _keeps_articles(source: Reading, candidate: Reading) -> bool:
    """A singular noun keeps its article: "become a doctor" cannot become "become doctor"."""
    spelt_out = _spelt_out(("", *candidate.words))
    return not any(bare in spelt_out for bare in _articles_left_out(source))


@remembered
def _articles_left_out(reading: Reading) -> list[str]:
    """How each singular phrase and the word before it would read without the article."""
    bare = []
    for index, word in enumerate(reading.words):
        phrase = [t.word for t in _phrase_at(reading, index + 1)] if word in ARTICLES else []
        if phrase and not is_plural(phrase[-1]):
            bare.append(_spelt_out([word_at(reading.words, index - 1), *phrase]))
    spelt_out = _spelt_out(("", *reading.words))
    return [phrase for phrase in bare if phrase not in spelt_out]


def _spelt_out(words: Sequence[str]) -> str:
    return f" {' '.join(words)} "


def _keeps_inflections(source: Reading, candidate: Reading) -> bool:
    """A word changes its ending only when something around it asks for the change."""
    new_words = set(candidate.words).difference(source.words)
    for index, token in enumerate(candidate.tokens):
        if token.stem and token.word in new_words and token.stem in source.stems:
            old = next(i for i, kept in enumerate(source.tokens) if kept.stem == token.stem)
            same_place = word_at(source.words, old - 1) == word_at(candidate.words, index - 1)
            if same_place and _is_stranded(source.words[old], candidate, index):
                return False
    return True


def _is_stranded(old: str, reading: Reading, index: int) -> bool:
    """As in "rock climb" for "rock climbing", or "get rid of scar" for "get rid of scars"."""
    new = reading.words[index]
    if is_gerund(old) != is_gerund(new):
        return word_at(reading.words, index - 1) not in _SUBJECTS
    start = index
    while start > 0 and reading.tokens[start - 1].stem:
        start -= 1
    return is_plural(old) and not is_plural(new) and not _has_determiner(reading.words, start)


def _has_determiner(words: tuple[str, ...], index: int) -> bool:
    before = word_at(words, index - 1)
    if before in PRAISE:
        before = word_at(words, index - 2)
    return before in DETERMINERS or before in ("one", "what", "which") or before.endswith("'s")
