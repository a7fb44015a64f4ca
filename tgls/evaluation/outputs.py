"""A model's rewrites of the sentences that it is measured on."""

from collections.abc import Sequence

from tgls.results import Result
from tgls.rewriter import Rewriter
from tgls.runtime.progress import in_batches
from tgls.settings import Wording

TEXTS_AT_ONCE = 256


def rewrite_all(
    rewriter: Rewriter, texts: Sequence[str], label: str, n: int = 1, wording: Wording | None = None
) -> list[Result]:
    """Rewrites the texts in batches, and shows a progress bar."""
    results: list[Result] = []
    for batch in in_batches(label, texts, TEXTS_AT_ONCE, "sentences"):
        results += rewriter.rewrite(batch, n, wording=wording)
    return results
