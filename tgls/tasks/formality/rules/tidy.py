"""What rules alone can make formal: spelling, contractions, stock wordings, marks and capitals."""

import re
from collections.abc import Sequence
from functools import cache

from tgls.tasks.formality.rules.capitals import Spellings, calm, capitalise
from tgls.tasks.formality.rules.marks import is_question, is_splice, is_surely_question, plain_marks
from tgls.tasks.formality.rules.notation import Rules, article_for, bundled_rules
from tgls.tasks.formality.rules.pieces import (
    DOT,
    NEAR,
    STOPS,
    Piece,
    is_free,
    split_pieces,
    starts_sentence,
)
from tgls.text.language import is_english
from tgls.text.lexicon import AUXILIARIES, PRONOUNS
from tgls.text.sentences import passages
from tgls.text.tables import listed, word_set
from tgls.text.tokenised import detokenise
from tgls.text.words import split_words

PASSES = 4  # One rule can make room for another, as "u" does in "dont u".
_PAUSES = word_set(", ; :")
_SMALL_IN_TITLES = listed(__name__, "small_in_titles")
# Control characters, and the dots of a series.
_UNTOUCHABLE = re.compile(", \\.{3}|[\0-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\ud800-\udfff]")
_INDENTED = re.compile(r"(?:^|\n)(?: {4,}|\t+)$")  # as code is
_SALUTATION = re.compile(
    r"[A-Z][a-z]+(?: [A-Z][a-z.]+){1,2},?|[A-Z][\w .]{0,30},"  # or a signature
    r"|Yours (?:\w+ly|ever)|[A-Z]\w+ (?:regards|wishes)|\w+ly yours"
)
_VERBATIM = re.compile(
    r'`[^`]{1,200}`|"[^"]{1,400}"|“[^”]{1,400}”|\S{0,40}://\S+|\bwww\.\S+'
    r"|(?<=\d)(?:\.{2,9}|…)\d+|\.\.[/\\]"  # the dots of a range, or of a path
    r"|\b(?:Yahoo|Jeopardy|Wham)!(?![!?])"
)
_FULL_STOP = re.compile(r"\.(?![.!])")
_MASK = "\ue000"  # stands in for text that no rule may touch, and counts as a protected word


@cache
def spelling_rules() -> Rules:
    return Rules(bundled_rules("spellings"))


@cache
def wording_rules() -> Rules:
    return Rules(bundled_rules("wordings"))


def tidy(text: str, known: Spellings, protected: Sequence[re.Pattern[str]] = ()) -> str:
    """Layout, code, quotations and whatever `protected` matches come back as they were."""
    parts, cursor = [], 0
    for start, end in passages(text):
        passage = text[start:end]
        if _INDENTED.search(text, max(0, start - 80), start) or _SALUTATION.fullmatch(passage):
            continue
        tidied = _tidy_run(passage, known, protected)
        parts += [text[cursor:start], tidied or passage]  # if tidying deleted it all
        cursor = end
    return "".join(parts) + text[cursor:]


def _tidy_run(line: str, known: Spellings, protected: Sequence[re.Pattern[str]]) -> str:
    """Tidies a run of sentences. The result is empty if they were only noise, such as "lol"."""
    if _MASK in line or DOT in line or _UNTOUCHABLE.search(line) or not is_english(line):
        return line
    is_exact = "`" in line.replace("``", "") or any(term.search(line) for term in protected)
    masked, kept = _mask(line if is_exact else detokenise(line), protected)
    pieces = split_pieces(plain_marks(masked))
    calm(pieces, known)
    for _ in range(PASSES):
        changed = _apply(spelling_rules(), pieces) or _apply(wording_rules(), pieces)
        _mend_marks(pieces)
        if not changed:
            break
    if not any(piece.text[0].isalnum() for piece in pieces):
        return line if any(piece.text not in STOPS | _PAUSES for piece in pieces) else ""
    _mend_sentence_ends(pieces, masked)
    _close(pieces, kept)
    capitalise(pieces, known)
    restored = iter(kept)
    tidied = "".join(piece.gap + piece.text for piece in pieces).lstrip().replace(DOT, ".")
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


def _apply(rules: Rules, pieces: list[Piece]) -> bool:
    """Rewrites from left to right, and says whether any rule fitted."""
    words, at, changed = [piece.word for piece in pieces], 0, False
    while at < len(pieces):
        fitting = (m for m in rules.at(words, at) if is_free(pieces, m.first, m.last))
        if (match := next(fitting, None)) is None:
            at += 1
            continue
        gap = pieces[at].gap or " " * (at > 0 and pieces[at - 1].text not in "(/'‘")
        new = [Piece(" ", word) for word in match.new.split()]
        if new:
            new[0].gap = gap
        following = pieces[match.last : match.last + 1]
        _keep_line_break(pieces[at + bool(new) : match.last], [*new[1:], *following])
        if following and not following[0].gap and following[0].text[0].isalnum():
            following[0].gap = " "
        pieces[at : match.last], words[at : match.last] = new, match.new.split()
        for piece in new:
            piece.gap *= piece.text not in STOPS | _PAUSES
        _mend_article(pieces, at)
        at, changed = at + len(new), True
    return changed


def _keep_line_break(replaced: Sequence[Piece], later: Sequence[Piece]) -> None:
    """A line break inside a replaced phrase moves to the next word."""
    breaks = [piece.gap for piece in replaced if "\n" in piece.gap]
    if breaks and (word := next((piece for piece in later if piece.text[0].isalnum()), None)):
        word.gap = breaks[0]


def _mend_article(pieces: Sequence[Piece], at: int) -> None:
    if 0 < at < len(pieces) and pieces[at - 1].word in ("a", "an") and pieces[at].word.isalpha():
        article = pieces[at - 1]
        article.text = article.text[0] + article_for(pieces[at].word)[1:]


def _mend_marks(pieces: list[Piece]) -> None:
    """Removes the marks that a deleted word has left with nothing to follow."""
    kept: list[Piece] = []
    for piece in pieces:
        previous = kept[-1].text if kept else "."
        is_mark = piece.text in STOPS or piece.text == ","
        if is_mark and kept and previous == "," and not piece.gap:
            kept[-1] = piece
        elif is_mark and (previous in STOPS or (previous, piece.text) == (DOT, ".")):
            if piece.text == "?" and kept:
                kept[-1].text = "?"
        else:
            kept.append(piece)
    pieces[:] = kept


def _mend_sentence_ends(pieces: Sequence[Piece], typed: str) -> None:
    """Splits comma splices, and gives questions their mark, unless the writer meant a full stop."""
    words, start = [piece.word for piece in pieces], 0
    stopped = {word.text for word in split_words(typed) if _FULL_STOP.match(typed, word.end)}
    for at, piece in enumerate(pieces):
        is_near = at - start <= NEAR
        if piece.text == "," and is_near and is_splice(words[start:at], words[at + 1 : at + 4]):
            piece.text = "."
        if piece.text == "." and is_question(words[start:at]) and "," not in words[start:at]:
            is_meant = pieces[start].text[0].isupper() and pieces[at - 1].text in stopped
            piece.text = "." if is_meant and not is_surely_question(words[start:at]) else "?"
        if piece.text in STOPS:
            start = at + 1


def _is_title(pieces: Sequence[Piece]) -> bool:
    """Whether this is a title or an address: capitalised, with no pronoun or auxiliary."""
    words = [p for p in pieces if p.text[0].isalpha() and p.text not in _SMALL_IN_TITLES]
    is_sentence = any(piece.word in PRONOUNS or piece.word in AUXILIARIES for piece in words)
    return len(words) > 1 and all(piece.text[0].isupper() for piece in words) and not is_sentence


def _close(pieces: list[Piece], kept: Sequence[str]) -> None:
    """A link or code at the end gets no stop, which could be taken for a part of it."""
    if _is_title(pieces):
        return
    if pieces[-1].text == ",":
        pieces.pop()
    last = kept[-1] if pieces[-1].text == _MASK else pieces[-1].text
    is_open = last[-1].isalnum() or last[-1] in "%}]" or last[-2:].rstrip('"”').isalnum()
    if is_open and "/" not in last and "@" not in last and len(pieces) > 1:
        start = max(at for at in range(len(pieces)) if starts_sentence(pieces, at))
        clauses = " ".join(piece.word for piece in pieces[start:]).split(" , ")
        asks = is_question(clauses[0].split()) or (
            is_question(clauses[-1].split()) and not clauses[-1].startswith(("who ", "which "))
        )
        pieces.append(Piece("", "?" if asks else "."))
