"""Words as spans of their sentence, so that an edit leaves the rest byte for byte."""

import re
from typing import NamedTuple

from tgls.text.memory import remembered

_QUOTATION = re.compile(
    r'"([^"\n]++)"|“([^“”\n]++)”'
    # One that is wrapped over lines lies in one paragraph, and its marks touch its words.
    r'|(?<![^\s(])["“](?=\S)((?:[^"“”\n]|\n(?![ \t\r]*+\n))++)(?<=\S)["”]'
    # A single mark opens and closes only at a word's outer edge, since it is also an apostrophe.
    r"|(?<![^\s(])['‘](\w(?:[^'‘’\n]|(?<=\w)['’](?=\w)){0,500}+)['’](?!\w)"
)


class Word(NamedTuple):
    """A word, a punctuation mark, or a protected span that no edit may change."""

    text: str
    start: int
    end: int
    protected: bool


_LATIN = r"A-Za-zÀ-ÖØ-öø-\u024f\u0300-\u036f\u1e00-\u1eff"
_LETTER = rf"[{_LATIN}]"
_ALNUM = rf"[{_LATIN}0-9_]"
_HTML_REFERENCE = r"&(?:[A-Za-z][A-Za-z0-9]{1,30}+|#[0-9]{1,7}+|#[Xx][0-9A-Fa-f]{1,6}+);"

# An entity as Rasa annotates it: [gold](card), [gold]{"entity": "card"} or [gold][{...}, {...}].
ANNOTATION = (
    r"\[[^\[\]\n]{1,300}+\]"
    r"(?:\([^)\n]{1,300}+\)|\{[^}\n]{1,500}+\}|\[ ?\{[^\]\n]{1,1000}+\])"
)
SLOT = r"(?<!\w)\[[a-z][\w.-]{0,60}+ : [^\[\]\n]{1,300}+\]"  # [date : today], but not a[i : j]
# What chat programs and trackers export in place of an @handle.
MENTION = (
    r"<at(?: [^<>\n]{1,80}+)?>[^<>\n]{1,80}+</at>"  # Teams
    r"|<[@#][!&]?[\w/]{1,40}+(?:\|[^<>\n]{0,80}+)?>"  # Slack, Discord
    r"|\[~[^\[\]\s]{1,128}+\]"  # Jira
    r"|@\*\*[^*\n]{1,80}+\*\*"  # Zulip
)
JIRA_CODE = r"\{(?:code|noformat)\}[^\s{.,;?!][^{\n]{0,200}+\{(?:code|noformat)\}"
JIRA_FILE = (  # !screen-1.png|thumbnail! or [^report.pdf]
    r"(?<!\w)![^\s!][^!|\n]{0,200}\.(?i:png|jpe?g|gif|bmp|svg|webp|mp4|mov)(?:\|[^!\n]{0,200}+)?!"
    r"|\[\^[^\[\]\n]{1,200}\.\w{1,5}\]"
)

# Every repeat that can fail after reading ahead is bounded, which keeps matching linear.
_PROTECTED = {
    "special token": r"<\|[^\s|]{1,40}\|>",
    "inline code": r"`[^`\n]{1,200}`",
    "URL": r"(?:[a-z]{2,8}://|www\.)[^\s<>\"]{0,2000}[^\s<>\".,;:!?)\]'’”]",
    "e-mail address": r"[\w.+-]{1,64}+@[\w-]++(?:\.[\w-]++)*",
    "entity annotation or Markdown link": ANNOTATION,
    "slot": SLOT,
    "mention": MENTION,
    "Jira's code or file": f"{JIRA_CODE}|{JIRA_FILE}",
    # The letters around one, as in "don&#39;t" and "caf&eacute;", are no words by themselves.
    "HTML character reference": rf"{_LETTER}{{0,30}}+(?:{_HTML_REFERENCE}{_LETTER}*+)++",
    "quoted-printable": rf"{_LETTER}{{0,30}}+(?:=[89A-F][0-9A-F]{_LETTER}*+)++(?!\d)",
    "braced placeholder": r"\{\{[^{}\n]{0,80}\}\}|\$?\{[^{}\n]{0,80}\}",
    "bracketed placeholder": r"\[[^\[\]\n]{1,80}\]|</?[A-Za-z][^<>\n]{0,80}>",
    "format field": r"%(?:\(\w{1,40}\)|\d\$|\.?\d)?[sdif]\b",
    "handle, tag or variable": r"[@#]\w+(?:-\w+)*|\$[A-Za-z_]\w*",
    "path with a part that starts with a dot": (
        r"(?=[\w./\\~:-]{0,200}?(?:(?<![\w.])\.\.?[/\\]|[/\\]\.[\w.]))"
        r"[\w./\\~:-]{0,300}(?:[\w/\\]|(?<=[/\\])\.\.)"
    ),
    "file pattern": r"\*\.[a-z]\w{0,9}\b",
    "path, flag or extension": r"(?<![^\s(])(?:~?/|--?|\.)[A-Za-z]\w*+(?:[-./]\w+)*",
    "number or code": (
        rf"(?:(?<![^\s(])[-+−.](?=[\d$£€]))?[$£¥€₹]?"
        rf"(?=(?:{_LETTER}{{1,30}}+[-./]){{0,4}}{_LETTER}{{0,30}}+[0-9_])"
        rf"{_ALNUM}++(?:(?:[-./:^'’]|(?<=\d),(?=\d)){_ALNUM}++)*(?:%|\++)?"
    ),
    "name with a symbol": r"[A-Za-z]{1,10}+(?:\++(?!\w)|#(?!\w)|&[A-Za-z]+)",
    "dotted name": r"(?:[A-Za-z]\.){2,8}(?!\w)|[A-Za-z]{1,40}+(?:\.[A-Za-z]\w*+)+(?:/[\w-]++)*",
    "other scripts and emoji": r"[^\s\x00-\u036f\u1e00-\u1eff\u2000-\u200b\u200e-\u206f]+",
    "symbol": r"[+=<>*^~|\\%$£¥¢°±×÷²³¹¼½¾©®µ]",
}
_WORD = re.compile(
    r"(?=\S)(?:"
    r"[A-Za-z]++(?![^\s?,])"  # Most words are this plain, and skip the table.
    rf"|(?P<protected>{'|'.join(_PROTECTED.values())})"
    rf"|{_LETTER}++(?:['’-]{_LETTER}++)*"
    r"|\S)"
)
_TYPOGRAPHY = re.compile(r"[\s;!?'\"‘’“”()–—…-]|(?<!\d)[.,:/]|[.,:/](?!\d)")

_SENTENCE_ENDS = frozenset(".?!")
_OPENING_MARKS = frozenset("([{“‘¿¡")
_CLOSING_MARKS = frozenset(".,;:?!)]}”’…")
_STRAIGHT_QUOTES = frozenset("\"'")
_JOINING_MARKS = frozenset("/")


@remembered
def split_words(text: str) -> tuple[Word, ...]:
    """Every character but white space belongs to exactly one word."""
    return tuple(
        [Word(m[0], m.start(), m.end(), m.lastindex is not None) for m in _WORD.finditer(text)]
    )


def is_mark(word: Word) -> bool:
    """Whether the word is punctuation."""
    return not word.protected and not word.text[0].isalpha()


def is_copy(a: str, b: str) -> bool:
    """Whether the texts are equal but for case, spacing and punctuation."""
    return _TYPOGRAPHY.sub("", a).casefold() == _TYPOGRAPHY.sub("", b).casefold()


def splice(text: str, first: int, last: int, new: str) -> str:
    """Replace words[first:last] with `new`, mending only the spacing and capital at the seams."""
    words = split_words(text)
    if not 0 <= first <= last <= len(words):
        raise IndexError(f"cannot replace words {first}:{last} of {len(words)}")
    new = new.strip()
    if first == last and not new:
        return text
    if not words:
        return text + new

    # Lay the result out as: head, gap, new, gap, tail.
    head = text[: words[first - 1].end] if first else ""
    tail = text[words[last].start :] if last < len(words) else ""
    gap_before, gap_after = _gap(text, words, first), _gap(text, words, last)

    if first < len(words) and _holds_sentence_capital(words, first):
        if not new:
            tail = _capitalise(tail)
        else:
            new = _capitalise(new)
            if first == last and not is_mark(split_words(new)[-1]):
                tail = _uncapitalise(words[first]) + text[words[first].end :]

    if not new:
        return _close_up(head, gap_before, gap_after, tail)
    if first == last:
        # The one gap stays on the side where it is layout; the other side gets a fresh one.
        gap_before, gap_after = (gap_before, "") if tail else ("", gap_after)
    added = split_words(new)
    if head and (first == last or is_mark(added[0]) or is_mark(words[first])):
        unchanged = first < last and added[0].text == words[first].text
        gap_before = gap_before if unchanged else _mend(head, gap_before, new)
    if tail and (first == last or is_mark(added[-1]) or is_mark(words[last - 1])):
        unchanged = first < last and added[-1].text == words[last - 1].text
        gap_after = gap_after if unchanged else _mend(head + gap_before + new, gap_after, tail)
    return head + gap_before + new + gap_after + tail


def quotations(text: str) -> list[tuple[int, int]]:
    """The span of each quotation, without its marks. A rewrite must keep it exactly."""
    return [match.span(match.lastindex or 0) for match in _QUOTATION.finditer(text)]


def _gap(text: str, words: tuple[Word, ...], index: int) -> str:
    """The white space before words[index], or after the last word."""
    start = words[index - 1].end if index else 0
    return text[start : words[index].start if index < len(words) else len(text)]


def _close_up(head: str, gap_before: str, gap_after: str, tail: str) -> str:
    """Join the two sides of a deletion."""
    if not head:
        return gap_before + (tail or gap_after)
    if not tail:
        return head + gap_after
    return head + _mend(head, gap_after if "\n" in gap_after else gap_before, tail) + tail


def _mend(left: str, gap: str, right: str) -> str:
    """The white space that belongs between two pieces which have just become neighbours."""
    if "\n" in gap:
        return gap
    if left[-1] in _JOINING_MARKS or right[0] in _JOINING_MARKS:
        return gap
    opens = left[-1] in _OPENING_MARKS or (left[-1] in _STRAIGHT_QUOTES and _in_quote(left))
    closes = right[0] in _CLOSING_MARKS or (right[0] in _STRAIGHT_QUOTES and _in_quote(left))
    return "" if opens or (closes and not split_words(right)[0].protected) else gap or " "


def _in_quote(text: str) -> bool:
    """Whether the text's last straight quote opens a quotation."""
    quotes = [word.start for word in split_words(text) if word.text in _STRAIGHT_QUOTES]
    return bool(quotes) and text[: quotes[-1]][-1:].strip() in {"", *_OPENING_MARKS}


def _holds_sentence_capital(words: tuple[Word, ...], index: int) -> bool:
    before = index - 1
    while before >= 0 and is_mark(words[before]) and words[before].text not in _SENTENCE_ENDS:
        before -= 1
    starts_sentence = before < 0 or words[before].text in _SENTENCE_ENDS
    return starts_sentence and words[index].text[0].isupper()


def _capitalise(phrase: str) -> str:
    """Leaves "iPhone" and "node.js" as they are."""
    words = split_words(phrase)
    if words and words[0].text.islower() and not words[0].protected:
        return phrase[0].upper() + phrase[1:]
    return phrase


def _uncapitalise(word: Word) -> str:
    """Leaves "I", "I'm", "NASA", "NumPy" and protected words as they are."""
    lower = word.text[0].lower() + word.text[1:]
    is_pronoun = lower[:2] in ("i", "i'", "i’")
    return lower if lower.islower() and not (is_pronoun or word.protected) else word.text
