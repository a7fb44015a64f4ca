"""Stages' metrics under flat names, as MLflow and a run's summary take them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tgls.reporting.measurements import read_metrics

HEADLINES = {
    "useful": "Useful",
    "reworded": "Reworded",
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


def flat_metrics(path: Path) -> dict[str, Any]:
    """Reads a metrics file, and joins nested names with slashes."""
    return dict(flatten(read_metrics(path), "/"))


def main_figures(path: Path) -> dict[str, str]:
    """The headline figures that an evaluation has, ready to print, wherever they are nested."""
    metrics = {k: v for k, v in flat_metrics(path).items() if not k.startswith("starter/")}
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
