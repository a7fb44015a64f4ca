"""Rewrites whole texts with a trained model, sentence by sentence."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import get_args

from tgls.config import Precision, Wording
from tgls.errors import UserError
from tgls.guards import Guard, is_users_own
from tgls.guards.applying import permitted
from tgls.models.device import find_device
from tgls.results import Result, Rewrite
from tgls.rewriting import Rewriting, next_turn
from tgls.runtime.progress import progress
from tgls.store.manifest import NOT_FREE, check_files, model_id, read_manifest
from tgls.tasks.protocol import WRITING, read_recipe
from tgls.tasks.writer import Writer
from tgls.text.feedback import Feedback
from tgls.text.limits import MAX_REWRITES, MAX_TEXT_CHARACTERS, check_count
from tgls.text.plain import Plain, plain

SENTENCES_AT_ONCE, TEXTS_AT_ONCE = 512, 256


class Rewriter:
    """A loaded model folder. Get one from `tgls.load`."""

    def __init__(
        self, folder: Path, device: str | None = None, precision: Precision | None = None
    ) -> None:
        if precision not in (None, *get_args(Precision)):
            raise UserError(f'There is no precision "{precision}".\nChoose fp32, bf16 or int8.')
        manifest = read_manifest(folder)
        check_files(folder, manifest)
        self.version, self.wording = model_id(folder), manifest.wording
        self._recipe = recipe = read_recipe(folder, manifest)
        where, precision = find_device(device), precision or manifest.precision
        load_writers = WRITING.of(manifest).load_writers
        self._writers = load_writers(folder, manifest, recipe, where, precision)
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
        writer, turn = self._writer(wording), next_turn(texts, sentences)
        own_guards = list(filter(is_users_own, self._recipe.guards(protect)))
        feedback, is_allowed = self._feedback, partial(_is_permitted, own_guards)
        # Enough that `n` are left when the bad ones go.
        counts = {one: min(MAX_REWRITES, n + feedback.count_bad(one.text)) for one in turn}
        unscreened = {one: own for one, own in turn.items() if one.tidied is None}
        needless = writer.needless(chain.from_iterable(unscreened.values()), protect)
        for one, own in unscreened.items():
            # A verdict is on a sentence as it came, so such a sentence is a text of its own.
            if reviewed := [s for s in own if s != one.text and feedback.knows(s)]:
                one.settled(self.rewrite(reviewed, counts[one], protect=protect, wording=wording))
            one.screened(own, needless)
            if not one.waiting and one.result is None:
                one.start_writing(self._tidy(one, protect, own_guards))
            one.result = one.result and feedback.applied(one.result, n, is_allowed)

        turn = next_turn([one for one in turn if one.tidied is not None], sentences)
        for count in {counts[one] for one in turn}:
            alike = {one: own for one, own in turn.items() if counts[one] == count}
            results = _written(writer, chain(*alike.values()), count, protect, own_guards)
            for one, own in alike.items():
                one.written(own, results)
                one.result = one.result and feedback.applied(one.result, n, is_allowed)

    def _writer(self, wording: Wording | None) -> Writer:
        if wording not in (None, *get_args(Wording)):
            raise UserError(f'There is no wording "{wording}".\nChoose close or free.')
        if wording == "free" and self.wording == "close":
            raise UserError(NOT_FREE)
        return self._writers[wording or self.wording]

    def _tidy(self, one: Rewriting, protect: Sequence[str], own_guards: Sequence[Guard]) -> str:
        """Applies the tidying rules, unless the result breaks one of the user's guards."""
        if len(text := one.text) > MAX_TEXT_CHARACTERS:
            return text
        tidied = self._recipe.tidy(text, protect, keep=one.kept)
        return tidied if tidied == text or _is_permitted(own_guards, text, tidied) else text


def rewrite_all(
    rewriter: Rewriter,
    texts: Sequence[str],
    label: str,
    n: int = 1,
    protect: Sequence[str] = (),
    wording: Wording | None = None,
) -> list[Result]:
    """Rewrites the texts in batches, and shows a progress bar."""
    results: list[Result] = []
    with progress(label, len(texts), "sentences") as bar:
        for first in range(0, len(texts), TEXTS_AT_ONCE):
            batch = texts[first : first + TEXTS_AT_ONCE]
            results += rewriter.rewrite(batch, n, protect=protect, wording=wording)
            bar.update(len(results) - first)
    return results


def _written(
    writer: Writer,
    sources: Iterable[str],
    n: int,
    protect: Sequence[str],
    own_guards: Sequence[Guard],
) -> dict[str, Result]:
    shown = {source: plain(source) for source in sources}
    written = writer.write([one.text for one in shown.values()], n, protect) if shown else []
    return {
        source: _restored(source, shown[source], rewrites, own_guards)
        for source, rewrites in zip(shown, written, strict=True)
    }


def _is_permitted(guards: Sequence[Guard], source: str, rewrite: str) -> bool:
    return bool(permitted(guards, source, [rewrite], 1))


def _restored(
    source: str, shown: Plain, rewrites: Sequence[Rewrite], own_guards: Sequence[Guard]
) -> Result:
    """Sets the rewrites of a plain sentence like its source. The user's guards see the result."""
    if shown.text != source:
        scores = {shown.restore(rewrite.text): rewrite.score for rewrite in reversed(rewrites)}
        allowed = permitted(own_guards, source, reversed(scores), len(scores))
        rewrites = [Rewrite(text, scores[text]) for text in allowed if text != source]
    return Result(source, tuple(rewrites), None if rewrites else "no_safe_rewrite")


def _strings(values: Iterable[str], name: str) -> list[str]:
    if isinstance(values, str):
        raise TypeError(f"{name} must be a list of strings. Put a single one in a list.")
    if hasattr(values, "columns"):  # A data frame would give the names of its columns.
        raise TypeError(f"{name} must be a list of strings, not a table. Pass one of its columns.")
    values = list(values)
    for index, value in enumerate(values):
        if not isinstance(value, str):
            raise TypeError(f"{name}[{index}] is {value!r}, not a string.")
    return values
