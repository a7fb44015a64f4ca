"""What each stage achieved, from the metrics and the curve that it left."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tgls.reporting.charts import Curve, loss_curve
from tgls.reporting.figures import label, show
from tgls.reporting.measurements import read_curve, read_metrics
from tgls.stages.algorithm import ROUND_STAGES

JOBS = {
    "prepare": "Cleans the corpus",
    "finetune_lm": "Adapts the language models to it",
    "teach": "Asks the teacher for rewrites and verdicts",
    "train_critic": "Teaches the critic the verdicts",
    "mine": "Finds near twins and rules for search",
    "train_judges": "Trains the judges of formality",
    "search_sa": "Anneals sources into pseudo-references",
    "train_ce": "Trains the generator on them",
    "search_beam": "Anneals from the generator's beams",
    "train_mm": "Trains the generator by a margin",
}
# What changed, and the names of the metrics before and after.
CHANGES = (
    ("Rows", "read", "kept"),
    ("Causal loss", "causal_first_loss", "causal_last_loss"),
    ("Masked loss", "masked_first_loss", "masked_last_loss"),
    ("Objective", "source_objective", "objective"),
    ("Loss", "first_loss", "last_loss"),
)


class StageRow(NamedTuple):
    name: str
    job: str
    changes: list[tuple[str, str, str]]  # what, before, after
    details: list[tuple[str, str]]
    curve: Curve | None


class GeneratorRow(NamedTuple):
    name: str
    score: float
    gain: float | None  # over the generator that it started from
    is_shipped: bool


def stage_metrics(root: Path, stage: str) -> dict[str, Any]:
    return read_metrics(root / "metrics" / f"{stage}.json")


def read_stages(root: Path, rounds: Sequence[str]) -> list[StageRow]:
    """Reads a row for each stage, in running order. Rounds not in `rounds` are ignored."""
    names = [name for name in JOBS if name not in ROUND_STAGES]
    names += [f"{stage}-{name}" for name in rounds for stage in ROUND_STAGES]
    return [_stage(root, name, found) for name in names if (found := stage_metrics(root, name))]


def generators(package: Mapping[str, Any], rounds: Sequence[str]) -> tuple[str, list[GeneratorRow]]:
    """The measure that `package` chose by, and each generator's score on validation data."""
    measure = next((key.removesuffix("_ce") for key in package if key.endswith("_ce")), "")
    found: list[GeneratorRow] = []
    for index, name in enumerate(["ce", *rounds]):
        if (score := package.get(f"{measure}_{name}")) is not None:
            gain = score - found[-1].score if found else None
            found.append(GeneratorRow(name, score, gain, index == package["best_round"]))
    return measure, found


def _stage(root: Path, name: str, metrics: Mapping[str, Any]) -> StageRow:
    changes = [change for change in CHANGES if metrics.keys() >= set(change[1:])]
    used = {key for _, *keys in changes for key in keys}
    return StageRow(
        name.replace("-", "@"),
        JOBS[name.partition("-")[0]],
        [(what, show(metrics[before]), show(metrics[after])) for what, before, after in changes],
        [
            (label(key), show(value, is_share=not {"share", "rate"}.isdisjoint(key.split("_"))))
            for key, value in metrics.items()
            if key not in used and (value or not re.search("dropped|masked|removed", key))
        ],
        loss_curve(read_curve(root / "plots" / f"{name}.csv")),
    )
