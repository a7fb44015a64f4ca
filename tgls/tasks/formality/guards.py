"""The rules that search is held to in close wording. They compare with the tidied source."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import groupby, pairwise

from tgls.guards import Rule
from tgls.guards.form import adds_no_fault
from tgls.guards.reading import Reading
from tgls.tasks.formality.rules.choices import FREE_MARKS, Choices, words_of
from tgls.tasks.formality.rules.marks import is_question, is_surely_question
from tgls.text.lexicon import STOP_WORDS
from tgls.text.tables import listed, word_set

# These read clauses by their marks and words by their stems, so a new comma or "large" for "big"
# would trip them. They have nothing to add where the rules account for the whole change.
_BLIND_TO_RULES = ("roles", "logic")
_STOPS = word_set(". ?")
_CANNOT_CLOSE = listed(__name__, "cannot_close")
_GOVERNING = listed(__name__, "governing")
_NEEDS_MORE = listed(__name__, "needs_more")


@dataclass(frozen=True)
class FormalGuards:
    choices: Choices

    def adapt(self, rules: Mapping[str, Rule]) -> dict[str, Rule]:
        """The counterparts, for this task, of paraphrasing's cautions."""
        return {
            **rules,
            **{name: partial(self._unless_explained, rules[name]) for name in _BLIND_TO_RULES},
            "content": self._is_explained,
            "form": _is_well_set,
            "question": partial(self._keeps_questions, rules["question"]),
        }

    def _is_explained(self, source: Reading, candidate: Reading) -> bool:
        return self.choices.explain(source.text, candidate.text)

    def _unless_explained(self, rule: Rule, source: Reading, candidate: Reading) -> bool:
        return self._is_explained(source, candidate) or rule(source, candidate)

    def _keeps_questions(self, rule: Rule, source: Reading, candidate: Reading) -> bool:
        """No question mark is lost, and a new one follows words in the order of a question."""
        if not self._is_explained(source, candidate):
            return rule(source, candidate)
        old, new = _sentences(source), _sentences(candidate)
        asked = [words[-1] for words, mark in old if mark == "?"]
        marked = [words for words, mark in new if mark == "?"]
        unmarked = [words for words, mark in new if mark != "?" and is_question(words)]
        stated = [words for words, mark in old if mark == "." and not is_surely_question(words)]
        return (
            len(marked) >= len(asked)
            and not any(words in stated and "," not in words for words in marked)
            and all(is_question(words) or words[-1] in asked for words in marked)
            and (len(marked) == len(asked) or all(map(is_question, marked)))
            and not (asked and unmarked and len(new) > len(old))
        )


def _sentences(reading: Reading) -> list[tuple[list[str], str]]:
    """Each sentence's words, and the mark that closes it."""
    runs = [list(run) for _, run in groupby(words_of(reading.text), _STOPS.__contains__)]
    return [
        (run, runs[at + 1][-1] if at + 1 < len(runs) else "")
        for at, run in enumerate(runs)
        if run[0] not in _STOPS
    ]


def _is_well_set(source: Reading, candidate: Reading) -> bool:
    """Capitals are kept or explained, a sentence is split only into whole ones, and it closes."""
    if not source.tokens or not candidate.tokens:
        return not source.tokens and not candidate.tokens
    old, new = _sentences(source), _sentences(candidate)
    if len(new) > len(old) and not all(_is_whole(words) for words, _ in new):
        return False
    if _marked(source) != _marked(candidate):
        return False
    closes = candidate.words[-1] in _STOPS or source.words[-1] not in _STOPS
    return closes and _keeps_capitals(source, candidate) and adds_no_fault(source, candidate)


def _marked(reading: Reading) -> list[str]:
    """The words that a mark cuts off from what they would govern: "No, refunds" is no refusal."""
    pairs = pairwise(words_of(reading.text)[:-1])
    return [word for word, following in pairs if word in _GOVERNING and following in FREE_MARKS]


def _is_whole(words: list[str]) -> bool:
    is_dependent = words[0] in _NEEDS_MORE and "," not in words and not is_question(words)
    return len(words) > 1 and words[-1] not in _CANNOT_CLOSE | FREE_MARKS and not is_dependent


def _keeps_capitals(source: Reading, candidate: Reading) -> bool:
    before, after = ({token.text for token in r.tokens} for r in (source, candidate))
    inner = {t.text for at, t in enumerate(source.tokens) if at not in source.initials}
    marks_names = any(text != text.lower() for text in inner - {"I"})  # Such a writer is trusted.
    lowered = {text.lower() for text in after - before}
    if any(text != text.lower() and text.lower() in lowered for text in inner - after):
        return False
    for at, token in enumerate(candidate.tokens):
        if at in candidate.initials and token.text.islower() and not token.protected:
            if token.text not in {source.tokens[first].text for first in source.initials}:
                return False
        elif at not in candidate.initials and token.text not in inner | {"I"}:
            is_common = token.word in STOP_WORDS or token.text[1:] != token.text[1:].lower()
            if token.text != token.text.lower() and (is_common or marks_names):
                return False
    return True
