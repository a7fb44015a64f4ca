"""One text on its way to a result, a few sentences at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

from tgls.results import Result, Rewrite
from tgls.text.limits import MAX_TEXT_CHARACTERS, reason_to_skip
from tgls.text.rewording import is_reworded
from tgls.text.sentences import whole_sentences

SENTENCE = 200  # characters, at which tidying costs no more than writing a sentence does
Spans = list[tuple[int, int]]


@dataclass(eq=False)
class Rewriting:
    """Its sentences are screened, then tidied together, and then written.

    `waiting` holds the sentences that the present step has still to see.
    """

    text: str
    tidied: str | None = None  # None while it is being screened
    result: Result | None = None
    is_reworded: bool = False  # whether some sentence's best rewrite is more than a slight change
    _needless: dict[str, str] = field(default_factory=dict)
    _written: dict[str, Result] = field(default_factory=dict)

    @cached_property
    def waiting(self) -> list[str]:
        return list(dict.fromkeys(_sentences(self.text, self._spans)))

    @cached_property
    def _spans(self) -> Spans:
        return _spans(self.text)

    @property
    def kept(self) -> set[str]:
        """The sentences that tidying must leave alone."""
        return {*self._needless, *self._written}

    def settled(self, results: Iterable[Result]) -> None:
        """Takes some sentences' results. Before screening, it spares them every later step."""
        for result in results:
            self._written[result.source] = result
            self.is_reworded |= is_reworded(result.source, result.text)

    def screened(self, sentences: Sequence[str], needless: Mapping[str, str]) -> None:
        """Takes note of which of the first `sentences` that wait are needless, and why."""
        unsettled = (one for one in sentences if one not in self._written)
        self._needless |= {one: needless[one] for one in unsettled if one in needless}
        del self.waiting[: len(sentences)]
        if not self.waiting and self._needless.keys() >= {*_sentences(self.text, self._spans)}:
            reason = next(iter(self._needless.values()), None)
            self.result = Result(self.text, (), reason) if reason else None

    def start_writing(self, tidied: str) -> None:
        spans = self._spans if tidied == self.text else _spans(tidied)
        self._spans = [(a, b) for a, b in spans if tidied[a:b] not in self._needless]
        self.tidied = tidied
        for sentence in dict.fromkeys(_sentences(tidied, self._spans)):
            if sentence in self._written:
                continue
            if reason := _why_kept(sentence):
                self._written[sentence] = Result(sentence, (), reason)
            else:
                self.waiting.append(sentence)

    def written(self, sentences: Sequence[str], results: Mapping[str, Result]) -> None:
        """Takes the results of the first `sentences` that wait."""
        assert self.tidied is not None
        self.settled(results[one] for one in sentences)
        del self.waiting[: len(sentences)]
        if not self.waiting:
            self.result = _of(self.text, _join(self.tidied, self._spans, self._written))


def next_turn(texts: Iterable[Rewriting], sentences: int) -> dict[Rewriting, list[str]]:
    """The first so many sentences that wait. A text still to be tidied counts by its size."""
    turn = {}
    for one in texts:
        if sentences <= 0:
            break
        turn[one] = one.waiting[:sentences]
        sentences -= max(1, len(turn[one]), (one.tidied is None) * len(one.text) // SENTENCE)
    return turn


def _spans(text: str) -> Spans:
    return whole_sentences(text) if len(text) <= MAX_TEXT_CHARACTERS else []


def _sentences(text: str, spans: Spans) -> Iterator[str]:
    return (text[start:end] for start, end in spans)


def _why_kept(sentence: str) -> str | None:
    """The generator writes single lines, so it cannot keep a hard-wrapped sentence's layout."""
    return reason_to_skip(sentence) or ("no_safe_rewrite" if "\n" in sentence else None)


def _of(text: str, result: Result) -> Result:
    """The result for a text, given that for its tidied form, which may itself be the rewrite."""
    if result.source == text:
        return result
    reason = None if result.reason in ("no_safe_rewrite", "too_short") else result.reason
    rewrites = tuple(rewrite for rewrite in result.rewrites if rewrite.text != text)
    return Result(text, rewrites or (Rewrite(result.source, 0.0),), reason)


def _join(text: str, spans: Sequence[tuple[int, int]], results: Mapping[str, Result]) -> Result:
    """The k-th rewrite of a text takes each sentence's k-th, or its last when it has fewer."""
    if not spans:
        return Result(text, (), reason_to_skip(text) or "no_sentence")
    parts = [results[text[start:end]] for start, end in spans]
    rewrites = []
    for rank in range(max(len(part.rewrites) for part in parts)):
        pieces, scores, cursor = [], [], 0
        for (start, end), part in zip(spans, parts, strict=True):
            if part.rewrites:
                chosen = part.rewrites[min(rank, len(part.rewrites) - 1)]
                pieces += [text[cursor:start], chosen.text]
                scores.append(chosen.score)
                cursor = end
        rewrites.append(Rewrite("".join(pieces) + text[cursor:], fmean(scores)))
    return Result(text, tuple(rewrites), next((p.reason for p in parts if p.reason), None))
