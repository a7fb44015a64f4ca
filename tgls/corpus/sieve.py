"""Which sentences of one corpus are usable, and a count of the rest by reason."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from tgls.config import DataParams
from tgls.corpus.forgetting import keys_in
from tgls.corpus.masking import KINDS
from tgls.corpus.messages import own_words, unaddressed
from tgls.corpus.normal import has_paragraphs, letters, normalise, spelling, split_message
from tgls.corpus.readers import Placed
from tgls.store.forgotten import Forgotten
from tgls.text.language import is_english
from tgls.text.limits import MAX_TEXT_CHARACTERS, fits
from tgls.text.markup import Kind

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

Judged = tuple[str, str | None]  # a sentence, and why it is unusable


@dataclass
class Counts:
    """What became of a corpus. Its `rows` split into `read` sentences, each kept or dropped."""

    rows_by_file: Counter[Path] = field(default_factory=Counter)
    column_by_file: dict[Path, str] = field(default_factory=dict)
    rows_split: int = 0
    read: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    masked: Counter[str] = field(default_factory=Counter)
    removed: Counter[Kind] = field(default_factory=Counter)  # the rows that had each kind of part
    repeats: int = 0  # kept sentences that differ from another only in a number or a code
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
        values |= {f"removed_{kind}": self.removed[kind] for kind in get_args(Kind)}
        values["template_repeats"] = self.repeats
        return {prefix + name: value for name, value in values.items()}


def sift(
    rows: Iterable[Placed], params: DataParams, forgotten: Forgotten
) -> tuple[list[Placed], Counts]:
    """The distinct usable sentences, in the order of their hashes."""
    kept: dict[bytes, Placed] = {}
    counts = Counts()
    for raw, file, line in rows:
        judged = judge(raw, params, counts)
        if keys := keys_in(raw, forgotten):
            judged = _forgetting(judged, keys, forgotten)
        counts.rows_by_file[file] += 1
        counts.rows_split += len(judged) > 1
        counts.read += len(judged)
        for text, reason in judged:
            if forgotten and forgotten.holds(text):  # Cleaning may have joined its words.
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
    if _is_too_long(text, params):
        return "too_long"
    if text.count(" ") + 1 < params.min_words:
        return "too_short"
    return None if is_english(text) else "not_english"


def judge(raw: str, params: DataParams, counts: Counts) -> list[Judged]:
    """A row's sentences, each with its fault. A short row of one paragraph stays whole."""
    own = own_words(raw, counts.removed)
    if len(own) > MAX_TEXT_CHARACTERS:
        return [(normalise(own[:MAX_TEXT_CHARACTERS]), "too_long")]
    whole = normalise(own, counts.masked)
    is_split = _is_too_long(whole, params) or has_paragraphs(own)
    texts = (
        unaddressed(text, counts.removed) for text in (split_message(own) if is_split else [whole])
    )
    return [(text, fault(text, params)) for text in texts]


def _forgetting(judged: list[Judged], keys: Set[str], forgotten: Forgotten) -> list[Judged]:
    """Drops the whole row, unless all that matched it are sentences that can go by themselves."""
    own = [forgotten.keys_in(text) for text, _ in judged]
    is_whole = keys - set().union(*own) or not keys.isdisjoint(forgotten.phrases)
    return [
        (text, "forgotten" if is_whole or found else reason)
        for (text, reason), found in zip(judged, own, strict=True)
    ]


def _is_too_long(text: str, params: DataParams) -> bool:
    return text.count(" ") >= params.max_words or not fits(text)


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
