"""The report of a robustness test: one HTML file that runs no script and fetches nothing."""

from pathlib import Path

from tgls.corpus.rows import writing
from tgls.jobs.robustness import Robustness
from tgls.reporting.differences import differences
from tgls.reporting.rendering import render


def write_page(out: Path, found: Robustness, max_flips: float | None, **names: str) -> None:
    """`names` are those of the `target`, the `file`, the `model` and its `version`."""
    page = render(
        "tgls.jobs",
        "robustness.html",
        {"percent": lambda share: "–" if share is None else f"{share:.1%}"},
        found=found,
        max_flips=max_flips,
        objection=found.objection(max_flips),
        differences=differences,
        **names,
    )
    with writing(out) as partial:
        partial.write_text(page, encoding="utf-8", errors="replace")
