"""Rewrites whole texts with a model folder. writing/writer.py rewrites each sentence."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import get_args

from tgls.errors import UserError
from tgls.guards import Guard, is_users_own, permitted, refusals
from tgls.results import Result, Rewrite
from tgls.settings import Precision, Wording
from tgls.store.manifest import NOT_FREE, check_files, model_id, read_manifest
from tgls.text.feedback import Feedback
from tgls.text.limits import MAX_REWRITES, MAX_TEXT_CHARACTERS, check_count, reason_to_skip
from tgls.text.pair import Pair
from tgls.text.plain import Plain
from tgls.text.rewording import is_reworded
from tgls.text.sentences import whole_sentences
from tgls.text.words import quotations
from tgls.writing.loading import load_writers
from tgls.writing.tidying import protecting
from tgls.writing.writer import Writer

SENTENCES_AT_ONCE = 512

Spans = list[tuple[int, int]]


@dataclass(eq=False)
class Rewriting:
    """One text on its way to a result, a few sentences at a time."""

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


class Rewriter:
    """A loaded model folder. Get one from `tgls.load`. Threads may share it."""

    def __init__(
        self,
        folder: Path,
        device: str | None = None,
        precision: Precision | None = None,
        threshold: float | None = None,
    ) -> None:
        if precision not in (None, *get_args(Precision)):
            raise UserError(f'There is no precision "{precision}".\nChoose fp32, bf16 or int8.')
        manifest = read_manifest(folder)
        check_files(folder, manifest)
        self.version, self.wording = model_id(folder), manifest.wording
        self._writers = load_writers(folder, manifest, device, precision, threshold)
        self._bans = manifest.bans
        self.heed(Feedback())

    def heed(self, feedback: Feedback) -> None:
        """Applies `feedback` from now on, in place of any before. It is not public."""
        self._feedback = feedback.with_bans(self._bans)

    def rewrite(
        self,
        texts: Iterable[str],
        n: int = 1,
        *,
        protect: Sequence[str] = (),
        wording: Wording | None = None,
    ) -> list[Result]:
        """A result for each text, with up to `n` rewrites. Terms in `protect` stay as they are.

        A text is rewritten sentence by sentence, and whatever lies between them is kept.
        `wording="close"` holds a free model to the source's own content words.
        """
        own = [Rewriting(text) for text in _strings(texts, "texts")]
        terms, left = _strings(protect, "protect"), own
        check_count(n)
        self._writer(wording)  # It refuses a wrong wording even if there is no text.
        while left := [one for one in left if one.result is None]:
            self.advance(left, SENTENCES_AT_ONCE, n, terms, wording)
        return [one.result for one in own if one.result]

    def advance(
        self,
        texts: Sequence[Rewriting],
        sentences: int,
        n: int,
        protect: Sequence[str],
        wording: Wording | None,
    ) -> None:
        """Takes the first of the unfinished `texts` on by so many sentences in all.

        This is how the server lets requests take turns. It is not public.
        """
        writer, turn = protecting(self._writer(wording), protect), next_turn(texts, sentences)
        guards, feedback = writer.recipe.own_guards(protect), self._feedback
        is_allowed = partial(_is_permitted, list(filter(is_users_own, guards)))
        # Enough that `n` are left when the bad rewrites of a whole text go.
        counts = {one: min(MAX_REWRITES, n + feedback.count_bad(one.text)) for one in turn}
        for count in set(counts.values()):
            alike = {one: own for one, own in turn.items() if counts[one] == count}
            written = _written(writer, chain(*alike.values()), count, [*guards, feedback])
            for one, own in alike.items():
                one.written([feedback.applied(written[s], count, is_allowed) for s in own])
                one.result = one.result and feedback.applied(one.result, n, is_allowed)

    def _writer(self, wording: Wording | None) -> Writer:
        if wording not in (None, *get_args(Wording)):
            raise UserError(f'There is no wording "{wording}".\nChoose close or free.')
        if wording == "free" and self.wording == "close":
            raise UserError(NOT_FREE)
        return self._writers[wording or self.wording]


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


def _written(
    writer: Writer, sentences: Iterable[str], n: int, guards: Sequence[Guard]
) -> dict[str, Result]:
    results, shown = {}, {}
    for sentence in sentences:
        # The generator writes single lines, so it cannot keep a hard-wrapped sentence's layout.
        wrapped = "no_safe_rewrite" if "\n" in sentence else None
        if reason := writer.recipe.reason_to_skip(sentence) or wrapped:
            results[sentence] = Result(sentence, (), reason)
        else:
            shown[sentence] = writer.recipe.shown(sentence)
    written = writer.write([one.text for one in shown.values()], n, guards) if shown else []
    own_guards = list(filter(is_users_own, guards))
    for (sentence, one), result in zip(shown.items(), written, strict=True):
        is_plain = one.text == sentence
        results[sentence] = result if is_plain else _restored(sentence, one, result, own_guards)
    return results


def _is_permitted(guards: Sequence[Guard], source: str, rewrite: str) -> bool:
    return bool(permitted(guards, source, [rewrite], 1))


def _restored(source: str, shown: Plain, result: Result, own_guards: Sequence[Guard]) -> Result:
    """Sets the rewrites of a plain sentence like its source. The user's guards see the result."""
    if not result.rewrites:
        return replace(result, source=source)
    scores = {shown.restore(rewrite.text): rewrite.score for rewrite in reversed(result.rewrites)}
    texts = [
        text for text in sorted(scores, key=scores.__getitem__, reverse=True) if text != source
    ]
    names = refusals(own_guards, [Pair(source, text) for text in texts])
    kept = tuple(Rewrite(t, scores[t]) for t, name in zip(texts, names, strict=True) if not name)
    return Result(source, kept) if kept else Result(source, (), "no_safe_rewrite", *names[:1])


def _strings(values: Iterable[str], name: str) -> list[str]:
    if isinstance(values, str):
        raise TypeError(f"{name} must be a list of strings. Put a single one in a list.")
    # Iterating over a table gives the names of its columns, or its rows.
    if isinstance(values, Mapping) or any(hasattr(values, n) for n in ("columns", "column_names")):
        raise TypeError(f"{name} must be a list of strings, not a table. Pass one of its columns.")
    values = list(values)
    for index, value in enumerate(values):
        if not isinstance(value, str):
            raise TypeError(f"{name}[{index}] is {value!r}, not a string.")
    return values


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
