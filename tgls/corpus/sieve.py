"""Which sentences of one corpus are usable, and a count of the rest by reason."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field
from pathlib import Path

from tgls.config import DataParams
from tgls.corpus.forgetting import sentence_keys, whole_key
from tgls.corpus.masking import KINDS
from tgls.corpus.normal import has_paragraphs, letters, normalise, spelling, split_message
from tgls.corpus.readers import Placed
from tgls.text.language import is_english
from tgls.text.limits import MAX_TEXT_CHARACTERS, fits

REMEDY_BY_REASON = {
    "empty": "Check that data.text_column (--text-column) names the column of sentences.",
    "too_short": "Lower data.min_words, or check data.text_column (--text-column).",
    "too_long": "Raise data.max_words, or put each sentence on a line of its own.",
    "duplicate": "Add more distinct sentences.",
    "not_english": "Use English sentences.",
    "in_validation": "Add sentences that are not in data.references.",
    "in_gate": "Add sentences that are not in data.gate.",
    "forgotten": "Add sentences that were not given to `tgls forget`.",
}
_EXAMPLES_FOR_A_REASON = 2
_EXAMPLE_CHARACTERS = 100


@dataclass
class Counts:
    """What became of a corpus. Its `rows` split into `read` sentences, each kept or dropped."""

    rows_by_file: Counter[Path] = field(default_factory=Counter)
    column_by_file: dict[Path, str] = field(default_factory=dict)
    rows_split: int = 0
    read: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    masked: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[Placed]] = field(default_factory=dict)

    @property
    def rows(self) -> int:
        return self.rows_by_file.total()

    @property
    def kept(self) -> int:
        return self.read - self.dropped.total()

    def drop(self, reason: str, placed: Placed) -> None:
        self.dropped[reason] += 1
        if self.dropped[reason] <= _EXAMPLES_FOR_A_REASON:
            text, file, line = placed
            if len(text) > _EXAMPLE_CHARACTERS:
                text = text[:_EXAMPLE_CHARACTERS] + "..."
            shown = "" if reason == "forgotten" else text
            self.examples.setdefault(reason, []).append((shown, file, line))

    def metrics(self, prefix: str = "") -> dict[str, float]:
        values = {name: getattr(self, name) for name in ("rows", "rows_split", "read", "kept")}
        values |= {f"dropped_{reason}": self.dropped[reason] for reason in REMEDY_BY_REASON}
        values |= {f"masked_{kind}": self.masked[kind] for kind in KINDS}
        return {prefix + name: value for name, value in values.items()}


def sift(
    rows: Iterable[Placed], params: DataParams, forgotten: Set[str]
) -> tuple[list[Placed], Counts]:
    """The distinct usable sentences, in the order of their hashes."""
    kept: dict[bytes, Placed] = {}
    counts = Counts()
    for raw, file, line in rows:
        judged = _judge(raw, params, forgotten, counts.masked)
        counts.rows_by_file[file] += 1
        counts.rows_split += len(judged) > 1
        counts.read += len(judged)
        for text, reason in judged:
            if forgotten and not forgotten.isdisjoint(sentence_keys(text)):
                reason = "forgotten"
            if reason:
                counts.drop(reason, (text, file, line))
            else:
                _keep((text, file, line), kept, counts)
    return [kept[digest] for digest in sorted(kept)], counts


def without(
    sentences: Iterable[Placed], reserved: Mapping[bytes, str], held_out: Set[str], counts: Counts
) -> list[str]:
    """Leaves out the `reserved` sentences. They count as dropped, unless they are `held_out`."""
    left, spellings = [], set(map(spelling, held_out))
    for placed in sentences:
        reason = reserved.get(letters(placed[0]))
        if reason is None:
            left.append(placed[0])
        elif spelling(placed[0]) not in spellings:
            counts.drop(reason, placed)
    return left


def fault(text: str, params: DataParams) -> str | None:
    """Why a normalised text is unusable, if it is."""
    if not text:
        return "empty"
    words = text.count(" ") + 1
    if words > params.max_words or not fits(text):
        return "too_long"
    if words < params.min_words:
        return "too_short"
    return None if is_english(text) else "not_english"


def _judge(
    raw: str, params: DataParams, forgotten: Set[str], masked: Counter[str]
) -> list[tuple[str, str | None]]:
    """A row's sentences, each with its fault. A short row of one paragraph stays whole."""
    if len(raw) > MAX_TEXT_CHARACTERS:
        return [(normalise(raw[:MAX_TEXT_CHARACTERS]), "too_long")]
    whole = normalise(raw, masked)
    if forgotten and whole_key(whole) in forgotten:
        return [(whole, "forgotten")]
    reason = fault(whole, params)
    if reason != "too_long" and not has_paragraphs(raw):
        is_forgotten = forgotten and not forgotten.isdisjoint(sentence_keys(raw))
        return [(whole, "forgotten" if is_forgotten else reason)]
    return [(text, fault(text, params)) for text in split_message(raw)]


def _keep(placed: Placed, kept: dict[bytes, Placed], counts: Counts) -> None:
    digest = hashlib.blake2b(spelling(placed[0]), digest_size=16).digest()
    earlier = kept.setdefault(digest, placed)
    if earlier is not placed:
        counts.drop("duplicate", placed)
        if earlier[0] != placed[0]:
            kept[digest] = min(earlier, placed, key=_oddness)


def _oddness(placed: Placed) -> tuple[bool, int, int, str]:
    """A sort key among duplicates: the most ordinary capitals win, whatever the row order."""
    text = placed[0]
    return text.islower(), sum(map(str.isupper, text)), len(text), text
