"""Asks a model for rewrites of each distinct text, with the words of its entities protected."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from tgls.augmentation.parents import Parent
from tgls.config import Wording
from tgls.results import Result
from tgls.rewriter import TEXTS_AT_ONCE, Rewriter
from tgls.runtime.progress import progress

# A protected term binds every text of its batch, so texts with entities go in small batches.
ANNOTATED_AT_ONCE = 16


def offered_rewrites(
    rewriter: Rewriter,
    parents: Iterable[Parent],
    n: int,
    protect: Sequence[str],
    wording: Wording | None,
) -> dict[str, Result]:
    terms: dict[str, list[str]] = defaultdict(list)
    for parent in parents:
        terms[parent.text.strip()] += parent.terms
    batches = [
        *_batches([text for text in terms if not terms[text]], TEXTS_AT_ONCE),
        *_batches([text for text in terms if terms[text]], ANNOTATED_AT_ONCE),
    ]
    results: dict[str, Result] = {}
    with progress("rewrite", len(terms), "sentences") as bar:
        for texts in batches:
            entities = dict.fromkeys(term for text in texts for term in terms[text])
            found = rewriter.rewrite(texts, n, protect=[*protect, *entities], wording=wording)
            results.update(zip(texts, found, strict=True))
            bar.update(len(texts))
    return results


def _batches(texts: list[str], size: int) -> list[list[str]]:
    return [texts[first : first + size] for first in range(0, len(texts), size)]
