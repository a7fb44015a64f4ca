"""Reads the metrics and curves that stages leave in a workspace."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tgls.errors import UserError

HEADLINES = {
    "meaning_kept": "Meaning kept",
    "formality": "Formality",
    "copy_formality": "Formality, copying",
    "h_mean": "H-mean",
    "copy_h_mean": "H-mean, copying",
    "g_mean": "G-mean",
    "copy_g_mean": "G-mean, copying",
    "corpus_bleu": "Corpus BLEU",
    "copy_corpus_bleu": "Corpus BLEU, copying",
    "ibleu": "iBLEU",
    "gain_over_copy": "Gain over copy",
    "bleu": "BLEU",
    "source_bleu": "Source BLEU",
    "unchanged_share": "Unchanged share",
    "perplexity": "Perplexity",
    "guard_violations": "Guard violations",
    "rows": "Rows",
    "signature": "Signature",
}


def flatten(value: Any, separator: str, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The leaves of nested dictionaries, each under its joined keys."""
    if isinstance(value, dict) and (value or not prefix):
        for key, child in value.items():
            yield from flatten(child, separator, f"{prefix}{separator}{key}" if prefix else key)
    else:
        yield prefix, value


def read_metrics(path: Path) -> dict[str, Any]:
    """Nested names are joined by slashes."""
    try:
        return dict(flatten(json.loads(path.read_text(encoding="utf-8")), "/"))
    except ValueError as error:
        raise UserError(f"{path} is damaged ({error}).\nDelete it and `tgls run` again.") from None


def main_figures(path: Path) -> dict[str, str]:
    """The headline figures that an evaluation has, ready to print, wherever they are nested."""
    metrics = read_metrics(path)
    figures = {}
    for name, label in HEADLINES.items():
        for key, value in metrics.items():
            stem = key.removesuffix("/value")
            if stem.rpartition("/")[2] == name and value is not None:
                low, high = metrics.get(f"{stem}/low"), metrics.get(f"{stem}/high")
                interval = "" if low is None or high is None else f" [{low:.2f}, {high:.2f}]"
                figures[label] = (
                    f"{value:.2f}{interval}" if isinstance(value, float) else str(value)
                )
                break
    return figures


def read_curve(path: Path) -> list[tuple[int, float]]:
    """Steps and losses. A plot of anything else has none."""
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file)
        if not {"step", "loss"} <= set(rows.fieldnames or ()):
            return []
        return [(int(float(row["step"])), float(row["loss"])) for row in rows]
