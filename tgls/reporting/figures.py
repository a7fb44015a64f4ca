"""An evaluation's figures, each beside what copying the input and the starter score."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tgls.reporting.measurements import read_metrics

MISSING = "–"


class Measure(NamedTuple):
    label: str
    meaning: str
    copy: str | float | None = None  # a constant or a figure's name; by default, copy_NAME
    is_share: bool = False


class FigureRow(NamedTuple):
    label: str
    meaning: str
    value: str
    interval: str | None
    copy: str
    starter: str
    rules: str  # what formality's tidying rules score alone


MEASURES = {
    "useful": Measure("Useful", "Inputs that were reworded and kept their meaning.", 0.0, True),
    "reworded": Measure(
        "Reworded", "Inputs with a content word replaced or moved, and a fifth changed.", 0.0, True
    ),
    "meaning_kept": Measure(
        "Meaning kept", "Rewrites that a separate judge finds to say the same.", 1.0, True
    ),
    "changed": Measure(
        "Changed", "Inputs that differ beyond case, punctuation and contractions.", 0.0, True
    ),
    "unchanged_share": Measure(
        "Left unchanged", "Inputs whose words came back as they were.", 1.0, True
    ),
    "guard_violations": Measure(
        "Guard violations", "Rewrites that break a rule on numbers, names, negation and so on.", 0
    ),
    "formality": Measure("Formality", "How formal a separate judge finds the outputs."),
    "h_mean": Measure("H-mean", "The harmonic mean of BLEU and formality."),
    "g_mean": Measure("G-mean", "The geometric mean of BLEU and formality."),
    "gain_over_copy": Measure("Gain over copying", "iBLEU less that of copying the input.", 0.0),
    "ibleu": Measure("iBLEU", "Overlap with the references, less a charge for copying."),
    "bleu": Measure("BLEU", "Overlap with the references, sentence by sentence."),
    "corpus_bleu": Measure("Corpus BLEU", "Overlap with the references, over the whole set."),
    "source_bleu": Measure("Source BLEU", "Overlap with the input. Lower means more change."),
    "perplexity": Measure("Perplexity", "How oddly the outputs read. Lower is better."),
    "diversity": Measure(
        "Diversity", "Distinct word pairs among all the outputs.", "source_diversity", True
    ),
}


def quality_rows(evaluation: Mapping[str, Any]) -> list[FigureRow]:
    rows = []
    for name, measure in MEASURES.items():
        if (figure := evaluation.get(name)) is None:
            continue
        copy = f"copy_{name}" if measure.copy is None else measure.copy
        copied = evaluation.get(copy) if isinstance(copy, str) else copy
        interval = None
        if isinstance(figure, Mapping):
            interval = " to ".join(show(figure[end], measure.is_share) for end in ("low", "high"))
        starter, rules = evaluation.get("starter", {}).get(name), evaluation.get(f"rules_{name}")
        sides = figure, copied, starter, rules
        value, *baselines = (show(side, measure.is_share) for side in sides)
        rows.append(FigureRow(measure.label, measure.meaning, value, interval, *baselines))
    return rows


def main_figures(path: Path) -> dict[str, str]:
    """The lines of the evaluation in this file. Empty if there is none."""
    return figure_lines(read_metrics(path))


def figure_lines(evaluation: Mapping[str, Any]) -> dict[str, str]:
    """Each figure and the baselines that were measured, as a line of text under its label."""
    lines = {}
    for row in quality_rows(evaluation):
        interval = f" ({row.interval})" if row.interval else ""
        baselines = {"starter": row.starter, "rules alone": row.rules, "copying": row.copy}
        beside = ", ".join(f"{name} {text}" for name, text in baselines.items() if text != MISSING)
        lines[row.label] = f"{row.value}{interval}; {beside}"
    return lines | ({"Signature": evaluation["signature"]} if "signature" in evaluation else {})


def label(name: str) -> str:
    return MEASURES[name].label if name in MEASURES else name.replace("_", " ").capitalize()


def show(figure: Any, is_share: bool = False) -> str:
    """Formats a number, or the value of a figure that has an interval."""
    match figure:
        case None:
            return MISSING
        case {"value": value}:
            return show(value, is_share)
        case int() | float() if is_share:
            return f"{figure:.1%}"
        case int():
            return f"{figure:,}"
        case float():
            return f"{figure:z,.{3 if 0 < abs(figure) < 1 else 2}f}"
    return str(figure)
