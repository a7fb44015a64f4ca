"""Writes what a stage returned as DVC's metrics and plots."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from tgls.runtime.files import write_json, write_text
from tgls.store.layout import SUMMARY

CURVE_POINTS = 200
HEADLINES = ("useful", "h_mean", "ibleu", "meaning_kept", "gain_over_starter")


def write_results(root: Path, stage: str, name: str, result: Any) -> None:
    """`name` is the stage's, with its round."""
    plot = root / "plots" / f"{name}.csv"
    match stage:
        case "finetune_lm":
            metrics = {f"{k}_{n}": v for k in result for n, v in loss_summary(result[k]).items()}
            _write_plot(plot, _curve(result["causal"]))
        case "train_ce" | "train_mm":
            metrics = loss_summary(result)
            _write_plot(plot, _curve(result))
        case "package":
            metrics = result
            scores = (score for key, score in result.items() if key != "best_round")
            _write_plot(plot, [{"step": n, "validation": score} for n, score in enumerate(scores)])
        case "evaluate":
            metrics = result.to_json()
            _write_plot(plot, result.overlap.rows())
            write_json(root / SUMMARY, _headlines(metrics))
        case _:
            metrics = result
    write_json(root / "metrics" / f"{name}.json", metrics)


def loss_summary(losses: Sequence[float]) -> dict[str, float]:
    """The mean loss over the first and the last tenth of the steps."""
    if not losses:
        return {"steps": 0}
    tenth = max(1, len(losses) // 10)
    return {
        "steps": len(losses),
        "first_loss": fmean(losses[:tenth]),
        "last_loss": fmean(losses[-tenth:]),
    }


def _headlines(evaluation: Mapping[str, Any]) -> dict[str, float]:
    """The few figures that `dvc metrics show` prints, without their intervals."""
    found = {name: evaluation[name] for name in HEADLINES if name in evaluation}
    return {name: own["value"] if isinstance(own, dict) else own for name, own in found.items()}


def _curve(losses: Sequence[float]) -> list[dict[str, float]]:
    stride = len(losses) // CURVE_POINTS + 1
    return [
        {"step": step, "loss": round(fmean(losses[step : step + stride]), 4)}
        for step in range(0, len(losses), stride)
    ]


def _write_plot(path: Path, rows: Sequence[Mapping[str, float]]) -> None:
    table = io.StringIO()
    writer = csv.DictWriter(table, list(rows[0]) if rows else ["step", "loss"], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    write_text(path, table.getvalue())
