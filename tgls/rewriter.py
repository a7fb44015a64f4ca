"""Rewrites whole texts with a trained model, sentence by sentence."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import get_args

from tgls.config import Precision, Wording
from tgls.errors import UserError
from tgls.guards import Guard, is_users_own
from tgls.guards.applying import permitted
from tgls.models.device import find_device
from tgls.results import Result, Rewrite
from tgls.runtime.progress import progress
from tgls.store.manifest import NOT_FREE, check_files, model_id, read_manifest
from tgls.tasks.protocol import WRITING, read_recipe
from tgls.tasks.writer import Writer
from tgls.text.limits import MAX_TEXT_CHARACTERS, check_count, reason_to_skip
from tgls.text.plain import plain
from tgls.text.sentences import sentences_of, whole_sentences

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
        texts, protect = _strings(texts, "texts"), _strings(protect, "protect")
        check_count(n)
        writer, rules = self._writer(wording), self._recipe.guards(protect)
        sentences = [sentences_of(t) if len(t) <= MAX_TEXT_CHARACTERS else [] for t in texts]
        needless = writer.needless(chain.from_iterable(sentences), protect)
        done = {
            row: needless[own[0]]
            for row, own in enumerate(sentences)
            if own and all(sentence in needless for sentence in own)
        }
        keep = [needless.keys() & own for row, own in enumerate(sentences) if row not in done]
        wanted = [text for row, text in enumerate(texts) if row not in done]
        tidied = [self._tidy(*row, protect, rules) for row in zip(wanted, keep, strict=True)]
        found = iter(self._rewrite_texts(tidied, keep, n, writer, protect))
        return [
            Result(text, (), done[row]) if row in done else _of(text, next(found))
            for row, text in enumerate(texts)
        ]

    def _writer(self, wording: Wording | None) -> Writer:
        if wording not in (None, *get_args(Wording)):
            raise UserError(f'There is no wording "{wording}".\nChoose close or free.')
        if wording == "free" and self.wording == "close":
            raise UserError(NOT_FREE)
        return self._writers[wording or self.wording]

    def _tidy(
        self, text: str, keep: set[str], protect: Sequence[str], rules: Sequence[Guard]
    ) -> str:
        """Applies the tidying rules, unless the result breaks one of the user's guards."""
        if len(text) > MAX_TEXT_CHARACTERS:
            return text
        tidied = self._recipe.tidy(text, protect, keep=keep)
        own = [guard for guard in rules if is_users_own(guard)]
        return tidied if tidied == text or permitted(own, text, [tidied], 1) else text

    def _rewrite_texts(
        self,
        texts: Sequence[str],
        keep: Sequence[set[str]],
        n: int,
        writer: Writer,
        protect: Sequence[str],
    ) -> list[Result]:
        spans = list(map(_spans_to_rewrite, texts, keep))
        sentences = dict.fromkeys(
            text[start:end] for text, own in zip(texts, spans, strict=True) for start, end in own
        )
        results = {sentence: Result(sentence, (), _why_kept(sentence)) for sentence in sentences}
        wanted = [sentence for sentence, result in results.items() if result.reason is None]
        own_guards = list(filter(is_users_own, self._recipe.guards(protect)))
        for first in range(0, len(wanted), SENTENCES_AT_ONCE):
            batch = wanted[first : first + SENTENCES_AT_ONCE]
            written = writer.write([plain(source).text for source in batch], n, protect)
            for source, rewrites in zip(batch, written, strict=True):
                found = _restored(source, rewrites, own_guards)
                results[source] = Result(source, found, None if found else "no_safe_rewrite")
        return [_join(text, own, results) for text, own in zip(texts, spans, strict=True)]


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


def _spans_to_rewrite(text: str, keep: set[str]) -> list[tuple[int, int]]:
    spans = whole_sentences(text) if len(text) <= MAX_TEXT_CHARACTERS else []
    return [(start, end) for start, end in spans if text[start:end] not in keep]


def _why_kept(sentence: str) -> str | None:
    """The generator writes single lines, so it cannot keep a hard-wrapped sentence's layout."""
    return reason_to_skip(sentence) or ("no_safe_rewrite" if "\n" in sentence else None)


def _restored(
    source: str, rewrites: Sequence[Rewrite], own_guards: Sequence[Guard]
) -> tuple[Rewrite, ...]:
    """Sets the rewrites of a plain sentence like its source. The user's guards see the result."""
    if (shown := plain(source)).text == source:
        return tuple(rewrites)
    scores = {shown.restore(rewrite.text): rewrite.score for rewrite in reversed(rewrites)}
    allowed = permitted(own_guards, source, reversed(scores), len(scores))
    return tuple(Rewrite(text, scores[text]) for text in allowed if text != source)


def _of(text: str, result: Result) -> Result:
    """The result for a text, given that for its tidied form, which may itself be the rewrite."""
    if result.source == text:
        return result
    reason = None if result.reason in ("no_safe_rewrite", "too_short") else result.reason
    rewrites = tuple(rewrite for rewrite in result.rewrites if rewrite.text != text)
    return Result(text, rewrites or (Rewrite(result.source, 0.0),), reason)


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
