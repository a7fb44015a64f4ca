"""Which sentences of a corpus are kept, and which of those are held out."""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tgls.config import DataParams
from tgls.corpus.readers import Example, collapse, read_examples, read_texts
from tgls.errors import UserError
from tgls.text.language import is_english
from tgls.text.limits import fits

MIN_SENTENCES = 20
_REMEDY_BY_REASON = {
    "empty": "Check that data.text_column (--text-column) names the column of sentences.",
    "too_short": "Lower data.min_words, or check data.text_column (--text-column).",
    "too_long": "Split the texts into sentences, or raise data.max_words.",
    "duplicate": "Add more distinct sentences.",
    "not_english": "Use English sentences.",
    "in_validation": "Add sentences that are not in data.references.",
}


@dataclass(frozen=True)
class Split:
    train: list[str]
    validation: list[Example]
    metrics: dict[str, float]
    pairs: Sequence[Example] = ()


def load_split(params: DataParams) -> Split:
    """Reads every file that the parameters name. Writes nothing."""
    references = read_examples(Path(params.references)) if params.references else ()
    split = split_corpus(Path(params.corpus), params, references)
    if not params.pairs:
        return split
    given = read_examples(Path(params.pairs))
    if not given[0].references:
        raise UserError(
            f"{params.pairs} holds no pairs.\nGive it the columns source and reference."
        )
    reserved = _reserved(split.validation)
    pairs = [
        pair
        for pair in given
        if not any(
            _fault(t, params) or _letters(t) in reserved for t in (pair.source, *pair.references)
        )
    ]
    counts = {"pairs": len(pairs), "pairs_dropped": len(given) - len(pairs)}
    return Split(split.train, split.validation, split.metrics | counts, pairs)


def split_corpus(path: Path, params: DataParams, references: Sequence[Example] = ()) -> Split:
    """Cleans and splits. `kept` counts held-out sentences too: read = kept + dropped."""
    reserved = _reserved(references)
    kept, dropped = _clean(read_texts(path, params.text_column), reserved, params)
    if len(kept) < MIN_SENTENCES:
        raise _too_few(path, len(kept), dropped)
    held_out = 0 if references else max(1, min(params.validation_sentences, len(kept) // 10))
    validation = list(references) or [Example(text, ()) for text in kept[:held_out]]
    metrics: dict[str, float] = {
        "read": len(kept) + dropped.total(),
        "kept": len(kept),
        "validation": len(validation),
    }
    metrics |= {f"dropped_{reason}": dropped[reason] for reason in _REMEDY_BY_REASON}
    return Split(kept[held_out:], validation, metrics)


def _clean(
    texts: Iterable[str], reserved: set[str], params: DataParams
) -> tuple[list[str], Counter[str]]:
    """The usable sentences in the order of their hashes, and why the rest were dropped."""
    kept: dict[str, str] = {}
    dropped: Counter[str] = Counter()
    for raw in texts:
        text = unicodedata.normalize("NFC", collapse(raw))
        key = _key(text)
        if reason := _fault(text, params):
            dropped[reason] += 1
        elif reserved and _letters(text) in reserved:
            dropped["in_validation"] += 1
        elif key in kept:
            dropped["duplicate"] += 1
            kept[key] = min(kept[key], text, key=_oddness)
        else:
            kept[key] = text
    return [kept[key] for key in sorted(kept, key=_digest)], dropped


def _fault(text: str, params: DataParams) -> str | None:
    words = len(text.split())
    if not words:
        return "empty"
    if words > params.max_words or not fits(text):
        return "too_long"
    if words < params.min_words:
        return "too_short"
    return None if is_english(text) else "not_english"


def _key(text: str) -> str:
    return unicodedata.normalize("NFC", "".join(text.split())).casefold()


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, _key(text)))


def _reserved(validation: Iterable[Example]) -> set[str]:
    """A sentence that differs from these in punctuation alone would still leak them."""
    return {_letters(text) for source, others in validation for text in (source, *others)}


def _digest(key: str) -> bytes:
    return hashlib.blake2b(key.encode(), digest_size=16).digest()


def _oddness(text: str) -> tuple[bool, int, int, str]:
    """Picks among duplicates without regard to row order: the most ordinary case wins."""
    return text.islower(), sum(map(str.isupper, text)), len(text), text


def _too_few(path: Path, kept: int, dropped: Counter[str]) -> UserError:
    counts = [f"{kept + dropped.total()} read"]
    counts += [f"{count} {reason}" for reason, count in dropped.most_common()]
    remedy = "Add more sentences; a few hundred make a useful start."
    if dropped.total() > kept:
        remedy = _REMEDY_BY_REASON[dropped.most_common(1)[0][0]]
    return UserError(
        f"{path} has {kept} usable sentences ({', '.join(counts)}), "
        f"and training needs at least {MIN_SENTENCES}.\n{remedy}"
    )
