"""Rewrites whole texts with a model folder. writing/writer.py rewrites each sentence."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import get_args

from tgls.config import Precision, Wording
from tgls.errors import UserError
from tgls.guards import Guard, is_users_own
from tgls.guards.applying import permitted, refusals
from tgls.results import Result, Rewrite
from tgls.rewriting import Rewriting, next_turn
from tgls.runtime.progress import progress
from tgls.store.manifest import NOT_FREE, check_files, model_id, read_manifest
from tgls.text.feedback import Feedback
from tgls.text.limits import MAX_REWRITES, check_count
from tgls.text.pair import Pair
from tgls.text.plain import Plain
from tgls.writing.loading import load_writers
from tgls.writing.tidying import protecting
from tgls.writing.writer import Writer

SENTENCES_AT_ONCE, TEXTS_AT_ONCE = 512, 256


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
        self._writer(wording)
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


def rewrite_all(
    rewriter: Rewriter, texts: Sequence[str], label: str, n: int = 1, wording: Wording | None = None
) -> list[Result]:
    """Rewrites the texts in batches, and shows a progress bar."""
    results: list[Result] = []
    with progress(label, len(texts), "sentences") as bar:
        for first in range(0, len(texts), TEXTS_AT_ONCE):
            batch = texts[first : first + TEXTS_AT_ONCE]
            results += rewriter.rewrite(batch, n, wording=wording)
            bar.update(len(results) - first)
    return results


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
