"""Fluency for candidates that are one edit from a chain's sentence, which the model has read."""

from collections.abc import Callable, Sequence
from itertools import chain, groupby
from statistics import fmean
from typing import NamedTuple

from tgls.method.objective import Scorer
from tgls.method.scorers import Fluency
from tgls.models.tokenizer import Tokens
from tgls.paper.resuming import Trace, resume, shared_start
from tgls.text.pair import Pair


class _StandIn(NamedTuple):
    log_scores: Callable[[Sequence[Pair]], list[float]]


class Glance:
    """Two stand-ins for the eager scorers. In both, fluency is read only from the edit on.

    `exact` reads to the end. `rough` stops so many `tokens` after the edit, and takes the rest to
    be as likely as it was before.
    """

    def __init__(self, eager: Sequence[Scorer], fluency: Fluency, tokens: int) -> None:
        others = [scorer for scorer in eager if scorer is not fluency]
        self.exact: Sequence[Scorer] = [
            *others,
            _StandIn(lambda pairs: self._log_scores(pairs, None)),
        ]
        self.rough: Sequence[Scorer] = [
            *others,
            _StandIn(lambda pairs: self._log_scores(pairs, tokens)),
        ]
        self._fluency = fluency
        self._texts: dict[str, str] = {}  # by source, as are the traces
        self._traces: dict[str, Trace] = {}

    def follow(self, currents: Sequence[Pair]) -> None:
        """Reads the sentence of each chain that has moved."""
        moved = {source: text for source, text in currents if self._texts.get(source) != text}
        families = [
            (self._traces.get(source, Trace()), [tokens])
            for source, tokens in zip(moved, self._encode([*moved.values()]), strict=True)
        ]
        traces = chain(*resume(self._fluency.model, families, remember=True))
        self._traces.update(zip(moved, traces, strict=True))
        self._texts |= moved

    def _log_scores(self, pairs: Sequence[Pair], reach: int | None) -> list[float]:
        whole = self._encode([pair.candidate for pair in pairs])
        rows = [(p.source, tokens) for p, tokens in zip(pairs, whole, strict=True)]
        families = [
            (self._traces[source], [self._as_far_as(*row, reach) for row in run])
            for source, run in groupby(rows, lambda row: row[0])
        ]
        means = []
        found = chain(*resume(self._fluency.model, families))
        for (source, tokens), read in zip(rows, found, strict=True):
            rest = self._traces[source].log_probabilities[::-1][: len(tokens) - len(read.tokens)]
            means.append(fmean([*read.log_probabilities, *rest]))
        return self._fluency.weighted(pairs, means)

    def _encode(self, texts: Sequence[str]) -> list[Tokens]:
        lm = self._fluency.model.lm
        return [[lm.start, *tokens, lm.end] for tokens in lm.encode(texts)]

    def _as_far_as(self, source: str, tokens: Tokens, reach: int | None) -> Tokens:
        """The tokens up to `reach` past the last that the edit changed."""
        if reach is None:
            return tokens
        start = shared_start(before := self._traces[source].tokens, tokens)
        ending = shared_start(before[start:][::-1], tokens[start:][::-1])
        return tokens[: len(tokens) - ending + reach]
