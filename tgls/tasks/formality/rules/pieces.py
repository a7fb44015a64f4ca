"""A line as words and marks that rules can change in place."""

from collections.abc import Sequence
from dataclasses import dataclass

from tgls.text.sentences import ends_in_abbreviation
from tgls.text.tables import listed, word_set
from tgls.text.words import split_words

STOPS = word_set(". ? !")
DOT = "\ue001"  # stands in for the stop of an abbreviation, which ends no sentence
NEAR = 400  # characters or pieces. No rule looks further, which keeps tidying linear.
_END_IN_IN = listed(__name__, "end_in_in")


@dataclass
class Piece:
    gap: str  # the white space before it
    text: str
    fixed: bool = False

    @property
    def word(self) -> str:
        return self.text.lower().replace("’", "'")


def split_pieces(text: str) -> list[Piece]:
    pieces: list[Piece] = []
    cursor = 0
    for word in split_words(text):
        piece = Piece(text[cursor : word.start], word.text)
        if word.text in "'’" and pieces and _lacks_its_g(pieces):
            pieces[-1].text += "g"
        elif pieces and piece == Piece("", ".") and ends_in_abbreviation(f"{pieces[-1].text}."):
            pieces.append(Piece("", DOT))
        else:
            pieces.append(piece)
        cursor = word.end
    return pieces


def _lacks_its_g(pieces: Sequence[Piece]) -> bool:
    """Whether an apostrophe after these is that of "goin'", and no quotation mark."""
    word = pieces[-1].word
    is_verb = (
        pieces[-1].text.islower()
        and word.endswith("in")
        and len(word) > 3
        and word not in _END_IN_IN
    )
    is_verb &= not word.endswith("ain")
    return is_verb and not any(piece.text in "'‘" for piece in pieces[-NEAR:])


def is_free(pieces: Sequence[Piece], first: int, last: int) -> bool:
    """No name, and no part of something longer, such as "r/books" or "f*ck"."""
    joined_before = first > 0 and not pieces[first].gap and pieces[first - 1].text in "/*_-'"
    joined_after = last < len(pieces) and not pieces[last].gap and pieces[last].text in "/*_-"
    return not (joined_before or joined_after or any(p.fixed for p in pieces[first:last]))


def starts_sentence(pieces: Sequence[Piece], at: int) -> bool:
    if at == 0:
        return True
    # An exclamation mark that is still here belongs to its word, as in "5!".
    return pieces[at - 1].text in STOPS - {"!"} and bool(pieces[at].gap)
