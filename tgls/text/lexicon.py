"""English word classes, and a stemmer that undoes inflection but never derivation."""

import re
from collections.abc import Collection, Mapping
from itertools import chain

from tgls.text.memory import remembered
from tgls.text.tables import listed, listed_classes, word_set
from tgls.text.words import split_words

Synonyms = Mapping[str, Collection[str]]  # a stem, and the stems that may replace it


ARTICLES = word_set("a an the")
DETERMINERS = ARTICLES | listed(__name__, "determiners")
BE = word_set("am is are was were be been being")
DO = word_set("do does did")
HAVE = word_set("have has had having")
MODALS = listed(__name__, "modals")
AUXILIARIES = (BE | DO | HAVE | MODALS) - word_set("be been being having")
QUESTION_WORDS = listed(__name__, "question_words")
NEGATORS = listed(__name__, "negators")
PREPOSITIONS = listed(__name__, "prepositions")
CONJUNCTIONS = listed(__name__, "conjunctions")
PRONOUNS = listed(__name__, "pronouns")
QUANTIFIERS = listed(__name__, "quantifiers")

STOP_WORDS = (
    DETERMINERS
    | BE
    | DO
    | HAVE
    | MODALS
    | QUESTION_WORDS
    | NEGATORS
    | PREPOSITIONS
    | CONJUNCTIONS
    | PRONOUNS
    | QUANTIFIERS
    | word_set("doing done cannot")
)

# Paraphrases add and drop these freely when they only frame the question.
FILLERS = listed(__name__, "fillers")
PRAISE = word_set("best good great")
FRAME_NOUNS = listed(__name__, "frame_nouns")
FRAME_WORDS = FILLERS | PRAISE | FRAME_NOUNS | {"possible"}

# In capitals these are names, not function words.
ACRONYMS = word_set("US IT WHO")

_IRREGULAR_VERBS = listed_classes(__name__, "irregular_verbs")
_IRREGULAR_OTHERS = listed_classes(__name__, "irregular_others")
_IRREGULARS = _IRREGULAR_VERBS | _IRREGULAR_OTHERS
_UNINFLECTED = listed(__name__, "uninflected")

_NEGATED = {"can't": "can", "cannot": "can", "won't": "will", "shan't": "shall", "ain't": "is"}
_CLITICS = {"m": "am", "re": "are", "ve": "have", "ll": "will", "d": "would"}
_TAKES_IS = QUESTION_WORDS | word_set("it he she that there")
_APOSTROPHE_LEFT_OUT = {
    word.replace("'", ""): word for word in listed(__name__, "apostrophe_left_out")
}

_MAY_SPAN_SPACES = re.compile(r"[`{\[<]")  # Only code and placeholders hold spaces.
_VOWEL = re.compile(r"[aeiouy]")
_SHORT_SYLLABLE = re.compile(r"(?:qu|[^aeiou])*[aeiouy][^aeiouwxy]")
_DOUBLED_END = re.compile(r"..([bdgmnprt])\1$")


@remembered
def expand(word: str) -> tuple[str, ...]:
    """The word in lower case with any contraction spelt out: "Didn't" gives ("did", "not")."""
    word = word.lower().replace("’", "'")
    word = _APOSTROPHE_LEFT_OUT.get(word, word)
    if word in _NEGATED or (word.endswith("n't") and word[:-3] in AUXILIARIES):
        return _NEGATED.get(word, word[:-3]), "not"
    host, _, clitic = word.rpartition("'")
    if host and clitic in _CLITICS:
        return host, _CLITICS[clitic]
    if clitic == "s" and host in STOP_WORDS:
        return (host, "is") if host in _TAKES_IS else (host,)
    return (word,)


@remembered
def stem(word: str) -> str:
    """A key that a word's plural, tense and possessive forms share. It need not be a word."""
    word = word.lower().replace("’", "'").removesuffix("'s").removesuffix("'")
    if word not in _IRREGULARS and is_plural(word):
        word = word[:-1]
    if word in _UNINFLECTED:
        return word
    word = _IRREGULARS.get(word) or _without_tense(word)
    return _plain_ending(word)


def is_plural(word: str) -> bool:
    """Whether a lower-case word ends in the -s of a plural or of a third-person verb."""
    return (
        len(word) > 3
        and word.endswith("s")
        and not word.endswith(("ss", "us", "is", "'s"))
        and word not in _UNINFLECTED
    )


def is_past(word: str) -> bool:
    """Whether a lower-case word looks like a past tense or a past participle."""
    if word in _IRREGULAR_VERBS:
        return _IRREGULAR_VERBS[word] != word
    return word.endswith("ed") and _without_tense(word) != word


def is_gerund(word: str) -> bool:
    """Whether a lower-case word looks like a verb in -ing."""
    return word.endswith("ing") and bool(_VOWEL.search(word[:-3])) and not word.endswith("thing")


def content_stems(text: str) -> tuple[str, ...]:
    """What the text is about: its stems in order, less function words, framing and punctuation."""
    if _MAY_SPAN_SPACES.search(text):
        return _stems_of(text)
    return tuple(chain.from_iterable(map(_stems_of, text.split())))


@remembered
def _stems_of(piece: str) -> tuple[str, ...]:
    stems = [w.text.lower() if w.protected else content_stem(w.text) for w in split_words(piece)]
    return tuple(filter(None, stems))


@remembered
def content_stem(word: str) -> str | None:
    """The stem of an unprotected word, or None if it carries no content."""
    if word in ACRONYMS:
        return word.lower()
    host = expand(word)[0]
    if not word[0].isalpha() or host in STOP_WORDS or host in FRAME_WORDS:
        return None
    return stem(host)


def _without_tense(word: str) -> str:
    root = word.removesuffix("ing") if word.endswith("ing") else word.removesuffix("ed")
    if root == word or word.endswith("eed") or word in _UNINFLECTED or not _VOWEL.search(root):
        return word
    if word.endswith("ied"):
        return root[:-1] + "y"
    if _DOUBLED_END.search(root):
        return root[:-1]
    return root + "e" if _SHORT_SYLLABLE.fullmatch(root) or root.endswith("u") else root


def _plain_ending(word: str) -> str:
    """Drop the spellings that come and go with a suffix, but keep "plane" apart from "plan"."""
    if len(word) <= 3:
        return word
    if word.endswith("ie"):
        return word[:-2] + "y"
    if word.endswith("e") and not word.endswith("ee") and not _SHORT_SYLLABLE.fullmatch(word[:-1]):
        return word[:-1]
    return word[:-1] if word.endswith("ll") and len(word) > 5 else word
