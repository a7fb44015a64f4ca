"""What rules alone can make formal: spelling, contractions, stock wordings, marks and capitals."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

from tgls.style import spellings, wordings
from tgls.style.marks import is_question, is_splice, plain_marks
from tgls.style.rules import Rules, article_for, parse_rules
from tgls.text.language import is_english
from tgls.text.lexicon import ACRONYMS, STOP_WORDS, word_set
from tgls.text.sentences import ends_in_abbreviation, prose_lines
from tgls.text.tokenised import detokenise
from tgls.text.words import split_words

Spellings = Mapping[str, str]  # a corpus's common words in lower case, and how it writes them

PASSES = 4  # One rule can make room for another, as "u" does in "dont u".
_STOPS, _PAUSES = word_set(". ? !"), word_set(", ; :")
_SHOUTED_CHAT = word_set("UR BF GF LOL LMAO ROFL OMG WTF IDK BTW TBH IMHO FYI ASAP PLZ THX HAHA")
_WITH_DOUBLES = word_set("good cool too soon well all will need see feel really sweet sorry happy")
_END_IN_IN = word_set("within begin thin skin coin join spin twin cousin")
_STRETCHED = re.compile(r"([a-z])\1{2,}")
_LAUGH = re.compile(r"a?(?:h+[ae]+){2,}h*|l(?:o+l+)+z?|lmf?ao+")
# Control characters, and the dots of a series.
_UNTOUCHABLE = re.compile(", \\.{3}|[\0-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\ud800-\udfff]")
_INDENTED = re.compile(r"(?:^|\n)(?: {4,}|\t+)$")  # as code is
_SALUTATION = re.compile(
    r"[A-Z][a-z]+(?: [A-Z][a-z.]+){1,2},?|[A-Z][\w .]{0,30},"
)  # or a signature
_VERBATIM = re.compile(r'`[^`]{1,200}`|"[^"]{1,400}"|“[^”]{1,400}”|\S{0,40}://\S+|\bwww\.\S+')
_MASK = "\ue000"  # stands in for text that no rule may touch, and counts as a protected word


@dataclass
class _Piece:
    gap: str  # the white space before it
    text: str
    fixed: bool = False

    @property
    def word(self) -> str:
        return self.text.lower().replace("’", "'")


@cache
def spelling_rules() -> Rules:
    return Rules(parse_rules(spellings.CHAT + spellings.CONTRACTIONS + spellings.NOISE))


@cache
def wording_rules() -> Rules:
    return Rules(parse_rules(wordings.OPENINGS + wordings.WORDINGS))


def tidy(
    text: str, known: Spellings, protected: Sequence[re.Pattern[str]] = (), *, reword: bool = True
) -> str:
    """Layout, code, quotations and whatever `protected` matches come back as they were.

    Without `reword`, only what is never formal is changed.
    """
    parts, cursor = [], 0
    for start, line in prose_lines(text):
        line = line.rstrip()
        if _INDENTED.search(text, max(0, start - 80), start) or _SALUTATION.fullmatch(line):
            continue
        parts += [text[cursor:start], _tidy_line(line, known, protected, reword)]
        cursor = start + len(line)
    return "".join(parts) + text[cursor:]


def _tidy_line(
    line: str, known: Spellings, protected: Sequence[re.Pattern[str]], reword: bool
) -> str:
    if _MASK in line or _UNTOUCHABLE.search(line) or not is_english(line):
        return line
    is_exact = "`" in line.replace("``", "") or any(term.search(line) for term in protected)
    masked, kept = _mask(line if is_exact else detokenise(line), protected)
    pieces = _pieces(plain_marks(masked))
    _calm(pieces, known)
    for _ in range(PASSES):
        changed = _apply(spelling_rules(), pieces) or (reword and _apply(wording_rules(), pieces))
        _mend_marks(pieces)
        if not changed:
            break
    if not any(piece.text[0].isalnum() for piece in pieces):
        return line  # It was all noise, and nothing is no rewrite.
    if reword:
        _mend_sentence_ends(pieces)
    _close(pieces, kept)
    _capitalise(pieces, known)
    restored = iter(kept)
    tidied = "".join(piece.gap + piece.text for piece in pieces).lstrip()
    return re.sub(_MASK, lambda _: next(restored), tidied)


def _mask(line: str, protected: Sequence[re.Pattern[str]]) -> tuple[str, list[str]]:
    """Hides quotations, the user's terms, and placeholders, whose insides may look like chat."""
    spans = [m.span() for pattern in (_VERBATIM, *protected) for m in pattern.finditer(line)]
    spans += [(w.start, w.end) for w in split_words(line) if w.protected and w.text[0] in "{[<"]
    kept: list[str] = []
    parts, cursor = [], 0
    for start, end in sorted(spans):
        if start < cursor:  # It overlaps the one before.
            kept[-1] += line[cursor:end]
        elif end - start > 1 or line[start].isalnum():
            parts += [line[cursor:start], _MASK]
            kept.append(line[start:end])
        else:
            continue
        cursor = max(cursor, end)
    return "".join(parts) + line[cursor:], kept


def _pieces(text: str) -> list[_Piece]:
    pieces: list[_Piece] = []
    cursor = 0
    for word in split_words(text):
        piece = _Piece(text[cursor : word.start], word.text)
        if word.text in "'’" and pieces and _lacks_its_g(pieces):
            pieces[-1].text += "g"
        else:
            pieces.append(piece)
        cursor = word.end
    return pieces


def _lacks_its_g(pieces: Sequence[_Piece]) -> bool:
    """Whether an apostrophe after these is that of "goin'", and no quotation mark."""
    word = pieces[-1].word
    is_verb = (
        pieces[-1].text.islower()
        and word.endswith("in")
        and len(word) > 3
        and word not in _END_IN_IN
    )
    return is_verb and not word.endswith("ain") and not any(p.text in "'‘" for p in pieces)


def _calm(pieces: list[_Piece], known: Spellings) -> None:
    """Undoes shouting and stretching, and marks the capitalised words that may be names."""
    words = [piece.text for piece in pieces if piece.text[0].isalpha()]
    is_shouted = len(words) > 2 and all(map(str.isupper, words)) and _has_stop_word(words)
    for at, piece in enumerate(pieces):
        text, word = piece.text, piece.word
        if not word.replace("'", "").isalpha():
            piece.fixed = text != text.lower()  # "B4" is a seat, and "b4" a word.
        elif text.isupper() and len(text) > 1:
            is_common = word in STOP_WORDS or (len(word) > 4 and known.get(word) == word)
            is_common &= len(word) > 2 or at == 0 or pieces[at - 1].text != ","  # Portland, OR
            if is_shouted or "'" in word or (is_common and text not in ACRONYMS):
                piece.text = text.lower()
            else:
                piece.fixed = text not in _SHOUTED_CHAT
        elif text[0].isupper() and word.partition("'")[0] not in ("i", "im"):
            piece.text = text.lower() if is_shouted else text
            is_name = not _starts_sentence(pieces, at) or _is_capitalised(pieces, at + 1)
            piece.fixed = is_name and not is_shouted and "n't" not in word
        if not piece.fixed and _LAUGH.fullmatch(word):
            piece.text = "haha"
        elif not piece.fixed and not piece.text.isupper() and word.isalpha():
            piece.text = _unstretched(piece.text, known)


def _has_stop_word(words: Sequence[str]) -> bool:
    return any(word.lower() in STOP_WORDS and word not in ACRONYMS for word in words)


def _is_capitalised(pieces: Sequence[_Piece], at: int) -> bool:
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


def _apply(rules: Rules, pieces: list[_Piece]) -> bool:
    """Rewrites from left to right, and says whether any rule fitted."""
    words, at, changed = [piece.word for piece in pieces], 0, False
    while at < len(pieces):
        fitting = (m for m in rules.at(words, at) if _is_free(pieces, m.first, m.last))
        if (match := next(fitting, None)) is None:
            at += 1
            continue
        gap = pieces[at].gap or " " * (at > 0 and pieces[at - 1].text not in "(/'‘")
        new = [_Piece(" ", word) for word in match.new.split()]
        if new:
            new[0].gap = gap
        following = pieces[match.last : match.last + 1]
        if following and not following[0].gap and following[0].text[0].isalnum():
            following[0].gap = " "
        pieces[at : match.last], words[at : match.last] = new, match.new.split()
        for piece in new:
            piece.gap *= piece.text not in _STOPS | _PAUSES
        _mend_article(pieces, at)
        at, changed = at + len(new), True
    return changed


def _is_free(pieces: Sequence[_Piece], first: int, last: int) -> bool:
    """No name, and no part of something longer, such as "r/books" or "f*ck"."""
    joined_before = first > 0 and not pieces[first].gap and pieces[first - 1].text in "/*_-'"
    joined_after = last < len(pieces) and not pieces[last].gap and pieces[last].text in "/*_-"
    return not (joined_before or joined_after or any(p.fixed for p in pieces[first:last]))


def _mend_article(pieces: Sequence[_Piece], at: int) -> None:
    if 0 < at < len(pieces) and pieces[at - 1].word in ("a", "an") and pieces[at].word.isalpha():
        article = pieces[at - 1]
        article.text = article.text[0] + article_for(pieces[at].word)[1:]


def _mend_marks(pieces: list[_Piece]) -> None:
    """Removes the marks that a deleted word has left with nothing to follow."""
    kept: list[_Piece] = []
    for piece in pieces:
        previous = kept[-1].text if kept else "."
        is_mark = piece.text in _STOPS or piece.text == ","
        if is_mark and kept and previous == "," and not piece.gap:
            kept[-1] = piece
        elif is_mark and previous in _STOPS and not ends_in_abbreviation(_ending(kept)):
            if piece.text == "?" and kept:
                kept[-1].text = "?"
        else:
            kept.append(piece)
    pieces[:] = kept


def _ending(pieces: Sequence[_Piece]) -> str:
    return "".join(piece.gap + piece.text for piece in pieces[-2:])


def _starts_sentence(pieces: Sequence[_Piece], at: int) -> bool:
    if at == 0:
        return True
    # An exclamation mark that is still here belongs to its word, as in "5!".
    follows_stop = pieces[at - 1].text in _STOPS - {"!"} and bool(pieces[at].gap)
    return follows_stop and not ends_in_abbreviation(_ending(pieces[max(0, at - 2) : at]))


def _mend_sentence_ends(pieces: Sequence[_Piece]) -> None:
    """Splits comma splices, and gives questions their mark."""
    words, start = [piece.word for piece in pieces], 0
    for at, piece in enumerate(pieces):
        if piece.text == "," and is_splice(words[start:at], words[at + 1 : at + 4]):
            piece.text = "."
        if piece.text == "." and is_question(words[start:at]) and "," not in words[start:at]:
            piece.text = "?"
        if piece.text in _STOPS:
            start = at + 1


def _close(pieces: list[_Piece], kept: Sequence[str]) -> None:
    """A link or code at the end gets no stop, which could be taken for a part of it."""
    if pieces[-1].text == ",":
        pieces.pop()
    last = kept[-1] if pieces[-1].text == _MASK else pieces[-1].text
    is_open = last[-1].isalnum() or last[-1] in "%}]" or last[-2:].rstrip('"”').isalnum()
    if is_open and "/" not in last and "@" not in last and len(pieces) > 1:
        start = max(at for at in range(len(pieces)) if _starts_sentence(pieces, at))
        clauses = " ".join(piece.word for piece in pieces[start:]).split(" , ")
        asks = is_question(clauses[0].split()) or (
            is_question(clauses[-1].split()) and not clauses[-1].startswith(("who ", "which "))
        )
        pieces.append(_Piece("", "?" if asks else "."))


def _capitalise(pieces: Sequence[_Piece], known: Spellings) -> None:
    is_careless = not any(piece.fixed for piece in pieces)  # A writer who marks names is trusted.
    for at, piece in enumerate(pieces):
        if not piece.text.islower() or not re.fullmatch(r"[^\W\d_]+(?:['’-]\w+)*", piece.text):
            continue
        if not _is_free(pieces, at, at + 1):
            continue
        if is_careless:
            piece.text = known.get(piece.text, piece.text)
        if piece.text == "i" or (piece.text.islower() and _starts_sentence(pieces, at)):
            piece.text = piece.text[0].upper() + piece.text[1:]
