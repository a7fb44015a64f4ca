"""English word classes, and a stemmer that undoes inflection but never derivation."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from itertools import chain

from tgls.text.words import split_words

Synonyms = Mapping[str, Collection[str]]  # a stem, and the stems that may replace it


def word_set(words: str) -> frozenset[str]:
    """The space-separated words, as a set."""
    return frozenset(words.split())


def word_classes(classes: str) -> dict[str, str]:
    """Map each word of the comma-separated classes to the first word of its class."""
    groups = [group.split() for group in classes.split(",")]
    return {word: group[0] for group in groups for word in group}


ARTICLES = word_set("a an the")
DETERMINERS = ARTICLES | word_set("this that these those any some my your his her its our their")
BE = word_set("am is are was were be been being")
DO = word_set("do does did")
HAVE = word_set("have has had having")
MODALS = word_set("can could may might must shall should will would")
AUXILIARIES = (BE | DO | HAVE | MODALS) - word_set("be been being having")
QUESTION_WORDS = word_set("what which who whom whose why when where how")
NEGATORS = word_set("not no never without none nothing nobody nowhere neither nor")
PREPOSITIONS = word_set("""
    about above across after against along among amongst around as at before behind below beside
    between beyond by down during for from in inside into near of off on onto out outside over
    per regarding since than through till to toward towards under until up upon versus via vs with
    within without
""")
CONJUNCTIONS = word_set("and or but if unless because although though while whether so then")
PRONOUNS = word_set("""
    i me mine myself you yours yourself yourselves he him himself she hers herself it itself we us
    ours ourselves they them theirs themselves one oneself someone somebody anyone anybody everyone
    everybody something anything everything there
""")
QUANTIFIERS = word_set("all each every both either only more most less least few many much")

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
FILLERS = word_set("some really ever please kindly actually exactly currently basically")
PRAISE = word_set("best good great")
FRAME_NOUNS = word_set("way ways tip tips step steps method methods reason reasons")
FRAME_WORDS = FILLERS | PRAISE | FRAME_NOUNS | {"possible"}

# In capitals these are names, not function words.
ACRONYMS = word_set("US IT WHO")

_IRREGULAR_VERBS = word_classes("""
    be was were been, have had, do did done, go went gone, become became, begin began begun,
    break broke broken, bring brought, build built, buy bought, catch caught, choose chose chosen,
    come came, deal dealt, draw drew drawn, drink drank, drive drove driven, eat ate eaten,
    fall fell fallen, feed fed, feel felt, fight fought, find found, fly flew flown,
    forget forgot forgotten, freeze froze frozen, get got gotten, give gave given, grow grew grown,
    hear heard, hide hid hidden, hold held, keep kept, know knew known, lead led, learn learnt,
    lend lent, lose lost, make made, meet met, pay paid, ride rode ridden, run ran, say said,
    see saw seen, seek sought, sell sold, send sent, show shown, sing sang sung, sit sat,
    sleep slept, speak spoke spoken, spend spent, stand stood, steal stole stolen, swim swam,
    take took taken, teach taught, tell told, think thought, throw threw thrown,
    understand understood, wake woke woken, wear wore worn, win won, write wrote written,
    agree agreed, free freed, guarantee guaranteed, die died, lie lied, tie tied
""")
_IRREGULAR_OTHERS = word_classes("""
    be am is are being, have has, do does doing, go goes going, mean meant, die dying, lie lying,
    tie tying, man men, woman women, child children, foot feet, tooth teeth, mouse mice,
    wife wives, knife knives, wolf wolves, half halves, shelf shelves, thief thieves, bus buses,
    gas gases, quiz quizzes, analysis analyses, crisis crises, criterion criteria, menu menus
""")
_IRREGULARS = _IRREGULAR_VERBS | _IRREGULAR_OTHERS
_UNINFLECTED = word_set("""
    news series species physics economics politics ethics mathematics statistics mechanics
    electronics goods lens always perhaps evening morning wedding ceiling earring clothing
    marketing accounting engineering interesting boring hundred sacred naked wicked
""")

_NEGATED = {"can't": "can", "cannot": "can", "won't": "will", "shan't": "shall", "ain't": "is"}
_CLITICS = {"m": "am", "re": "are", "ve": "have", "ll": "will", "d": "would"}
_TAKES_IS = QUESTION_WORDS | word_set("it he she that there")
_APOSTROPHE_LEFT_OUT = {
    word.replace("'", ""): word
    for word in word_set("""
        don't doesn't didn't isn't aren't wasn't weren't haven't hasn't can't won't couldn't
        shouldn't wouldn't what's i'm i've
    """)
}

_MAY_SPAN_SPACES = re.compile(r"[`{\[<]")  # Only code and placeholders hold spaces.
_VOWEL = re.compile(r"[aeiouy]")
_SHORT_SYLLABLE = re.compile(r"(?:qu|[^aeiou])*[aeiouy][^aeiouwxy]")
_DOUBLED_END = re.compile(r"..([bdgmnprt])\1$")


@lru_cache(maxsize=65_536)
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


@lru_cache(maxsize=131_072)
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


@lru_cache(maxsize=131_072)
def _stems_of(piece: str) -> tuple[str, ...]:
    stems = [w.text.lower() if w.protected else content_stem(w.text) for w in split_words(piece)]
    return tuple(filter(None, stems))


@lru_cache(maxsize=131_072)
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
