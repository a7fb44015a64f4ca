"""A model's rewrites of the sentences that it is measured on."""

from collections.abc import Sequence

from tgls.results import Result
from tgls.rewriter import Rewriter
from tgls.runtime.progress import progress
from tgls.settings import Wording

TEXTS_AT_ONCE = 256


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
