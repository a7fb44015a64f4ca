"""Capitals: which are shouting, which mark names, and which are missing."""

import re
from collections.abc import Mapping, Sequence
from itertools import product

from tgls.tasks.formality.rules.pieces import Piece, is_free, starts_sentence
from tgls.text.lexicon import ACRONYMS, ARTICLES, AUXILIARIES, PREPOSITIONS, STOP_WORDS
from tgls.text.tables import listed

Spellings = Mapping[str, str]  # a corpus's common words in lower case, and how it writes them

_SHOUTED_CHAT = listed(__name__, "shouted_chat")
_WITH_DOUBLES = listed(__name__, "with_doubles")
_STRETCHED = re.compile(r"([a-z])(?<!\1\1)\1{2,}+(?!ess\b|ike\b)")  # "Shelllike" is spelt so.
_LAUGH = re.compile(r"a?(?:h+[ae]+){2,}h*|l(?:o+l+)+z?|lmf?ao+")
# In shouted text, any other word of two or three letters is taken for an initialism.
_SHORT_WORDS = listed(__name__, "short_words")


def calm(pieces: list[Piece], known: Spellings) -> None:
    """Undoes shouting and stretching, and marks the capitalised words that may be names."""
    words = [piece.text for piece in pieces if piece.text[0].isalpha()]
    is_shouted = len(words) > 2 and all(map(str.isupper, words)) and _has_stop_word(words)
    for at, piece in enumerate(pieces):
        text, word = piece.text, piece.word
        if not word.replace("'", "").isalpha():
            piece.fixed = text != text.lower()  # "B4" is a seat, and "b4" a word.
        elif text.isupper() and len(text) > 1:
            is_common = word in STOP_WORDS or (len(word) > 4 and known.get(word) == word)
            is_common &= at == 0 or not _is_term(pieces[at - 1].word, word)
            if is_shouted and _is_initialism(text, known):
                continue
            if is_shouted or "'" in word or (is_common and text not in ACRONYMS):
                piece.text = text.lower()
            else:
                piece.fixed = text not in _SHOUTED_CHAT
        elif text[0].isupper() and word.partition("'")[0] not in ("i", "im"):
            piece.text = text.lower() if is_shouted else text
            is_name = not starts_sentence(pieces, at) or _is_capitalised(pieces, at + 1)
            piece.fixed = is_name and not is_shouted and "n't" not in word
        if not piece.fixed and _LAUGH.fullmatch(word):
            piece.text = "haha"
        elif not piece.fixed and not piece.text.isupper() and word.isalpha():
            piece.text = _unstretched(piece.text, known)


def _is_term(before: str, word: str) -> bool:
    """Whether a small word in capitals names something: "Portland, OR", "a CAN bus", "with AND"."""
    if before in ARTICLES:
        return word in AUXILIARIES or word in ("and", "or")
    if before in PREPOSITIONS or before in ("and", "or"):
        return word in ("and", "or")
    return (len(word) == 2 and before == ",") or (word == "am" and before.isdigit())


def _is_initialism(text: str, known: Spellings) -> bool:
    word = text.lower()
    is_word = word in STOP_WORDS or word in _SHORT_WORDS or known.get(word) == word
    return len(word) <= 3 and word.isalpha() and not is_word and text not in _SHOUTED_CHAT


def _has_stop_word(words: Sequence[str]) -> bool:
    return any(word.lower() in STOP_WORDS and word not in ACRONYMS for word in words)


def _is_capitalised(pieces: Sequence[Piece], at: int) -> bool:
    return at < len(pieces) and pieces[at].text.istitle() and pieces[at].word[:2] not in ("i", "i'")


def _unstretched(text: str, known: Spellings) -> str:
    runs = _STRETCHED.findall(text)
    if not 0 < len(runs) <= 3 or len(set(text)) == 1 or re.fullmatch("[ivx]+", text):
        return text
    options = []
    for lengths in product((1, 2), repeat=len(runs)):
        remaining = iter(lengths)
        options.append(_STRETCHED.sub(lambda run: run[1] * next(remaining), text))  # noqa: B023
    for words in (_WITH_DOUBLES - {"too"}, STOP_WORDS, known):
        if found := [option for option in options if option.lower() in words]:
            return "too" if found[0] == "to" else found[0]
    return options[0]


def capitalise(pieces: Sequence[Piece], known: Spellings) -> None:
    is_careless = not any(piece.fixed for piece in pieces)  # A writer who marks names is trusted.
    for at, piece in enumerate(pieces):
        if not piece.text.islower() or not re.fullmatch(r"[^\W\d_]+(?:['’-]\w+)*", piece.text):
            continue
        if not is_free(pieces, at, at + 1):
            continue
        if is_careless:
            piece.text = known.get(piece.text, piece.text)
        if piece.text == "i" or (piece.text.islower() and starts_sentence(pieces, at)):
            piece.text = piece.text[0].upper() + piece.text[1:]
