"""The report of a robustness test: one HTML file that runs no script and fetches nothing."""

import base64
import hashlib
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from tgls.corpus.rows import writing
from tgls.jobs.robustness import Robustness
from tgls.reporting.differences import differences


def write_page(out: Path, found: Robustness, max_flips: float | None, **names: str) -> None:
    """`names` are those of the `target`, the `file`, the `model` and its `version`."""
    sheets = (files("tgls.reporting") / name for name in ("theme.css", "report.css"))
    style = "".join(sheet.read_text(encoding="utf-8") for sheet in sheets)
    environment = Environment(
        loader=PackageLoader("tgls.jobs", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = lambda share: "–" if share is None else f"{share:.1%}"
    page = environment.get_template("robustness.html").render(
        style=style,
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        found=found,
        max_flips=max_flips,
        objection=found.objection(max_flips),
        differences=differences,
        **names,
    )
    with writing(out) as partial:
        partial.write_text(page, encoding="utf-8", errors="replace")
