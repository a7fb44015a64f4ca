"""One text on its way to a result, a few sentences at a time."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

from tgls.results import Result, Rewrite
from tgls.text.limits import MAX_TEXT_CHARACTERS, reason_to_skip
from tgls.text.quotations import quotations
from tgls.text.rewording import is_reworded
from tgls.text.sentences import whole_sentences

Spans = list[tuple[int, int]]


@dataclass(eq=False)
class Rewriting:
    text: str
    result: Result | None = None
    is_reworded: bool = False  # whether some sentence's best rewrite is more than a slight change
    _written: dict[str, Result] = field(default_factory=dict)

    @cached_property
    def waiting(self) -> list[str]:
        """The distinct sentences that have no result yet."""
        return list(dict.fromkeys(self.text[start:end] for start, end in self._spans))

    @cached_property
    def _spans(self) -> Spans:
        return spans_to_rewrite(self.text) if len(self.text) <= MAX_TEXT_CHARACTERS else []

    def written(self, results: Sequence[Result]) -> None:
        """Takes the results of the first sentences that wait."""
        for result in results:
            self._written[result.source] = result
            self.is_reworded |= is_reworded(result.source, result.text)
        del self.waiting[: len(results)]
        if not self.waiting:
            self.result = _join(self.text, self._spans, self._written)


def next_turn(texts: Iterable[Rewriting], sentences: int) -> dict[Rewriting, list[str]]:
    """The first so many sentences that wait."""
    turn = {}
    for one in texts:
        if sentences <= 0:
            break
        turn[one] = one.waiting[:sentences]
        sentences -= max(1, len(turn[one]))
    return turn


def spans_to_rewrite(text: str) -> Spans:
    """The text's sentences. Those that one quotation runs through count as one."""
    quoted = {at for start, end in quotations(text) for at in range(start, end)}
    spans: Spans = []
    for start, end in whole_sentences(text):
        spans.append((spans.pop()[0] if spans and start - 1 in quoted else start, end))
    return spans


def _join(text: str, spans: Spans, results: Mapping[str, Result]) -> Result:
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
    if kept := [part for part in parts if part.reason not in (None, "already_formal")]:
        return Result(text, tuple(rewrites), kept[0].reason, kept[0].refused_by)
    return Result(text, tuple(rewrites), None if rewrites else "already_formal")
