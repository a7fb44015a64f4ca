"""Where each stage finds its files in a workspace. dvc.yaml declares the same paths."""

import csv
import io
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from statistics import fmean
from typing import Any

from tgls.config import Params
from tgls.errors import UserError
from tgls.files import write_json, write_text

ARTIFACTS = Path("artifacts")
TRAIN = ARTIFACTS / "corpus" / "train.jsonl"
VALIDATION = ARTIFACTS / "corpus" / "validation.jsonl"
PAIRS = ARTIFACTS / "corpus" / "pairs.jsonl"
LM = ARTIFACTS / "lm"
MINED = ARTIFACTS / "mined"
REFERENCES = ARTIFACTS / "pseudo_references.jsonl"
GENERATORS = ARTIFACTS / "generators"
CANDIDATES = ARTIFACTS / "candidates"
MODEL = ARTIFACTS / "model"
REWRITES = ARTIFACTS / "validation_rewrites.jsonl"
SCRATCH = Path(".tgls", "scratch")

ROUND_STAGES = ("search_beam", "train_mm")
STAGES = (
    "prepare",
    "finetune_lm",
    "mine",
    "search_sa",
    "train_ce",
    *ROUND_STAGES,
    "package",
    "evaluate",
)
CURVE_POINTS = 200


def run_stage(stage: str, round_name: str | None, params: Params) -> None:
    """Runs a stage in the current folder, and writes its metrics and plot."""
    if round_name not in (params.rounds if stage in ROUND_STAGES else [None]):
        raise UserError(
            f"Only {' and '.join(ROUND_STAGES)} take a round, and they need one of the rounds in "
            f"params.yaml ({', '.join(params.rounds) or 'there are none'})."
        )
    name = f"{stage}-{round_name}" if round_name else stage
    arguments = _arguments(stage, round_name or "", params)
    if stage != "prepare":
        from tgls.models.device import find_device  # brings in torch, which prepare does not need

        arguments["device"] = find_device()
    result = getattr(import_module(f"tgls.stages.{stage}"), stage)(**arguments)
    match stage:
        case "finetune_lm":
            metrics = {f"{k}_{n}": v for k in result for n, v in _summary(result[k]).items()}
            _write_plot(name, _curve(result["causal"]))
        case "train_ce" | "train_mm":
            metrics = _summary(result)
            _write_plot(name, _curve(result))
        case "evaluate":
            metrics = result.to_json()
            _write_plot(name, result.overlap.rows())
        case _:
            metrics = result
    write_json(Path("metrics", f"{name}.json"), metrics)


def _arguments(stage: str, round_name: str, params: Params) -> dict[str, Any]:
    candidates = CANDIDATES / f"{round_name}.jsonl"
    before = GENERATORS / params.rounds.get(round_name, "")
    search = {"train": TRAIN, "lm": LM, "mined": MINED}
    by_stage: dict[str, dict[str, Any]] = {
        "prepare": {
            "train": TRAIN,
            "validation": VALIDATION,
            "pairs": PAIRS,
            "params": params.data,
        },
        "finetune_lm": {"train": TRAIN, "out": LM},
        "mine": {"train": TRAIN, "out": MINED},
        "search_sa": search | {"out": REFERENCES, "scratch": SCRATCH / "search_sa"},
        "train_ce": {
            "references": REFERENCES,
            "mined": MINED,
            "pairs": PAIRS,
            "base": LM / "causal",
            "out": GENERATORS / "ce",
        },
        "search_beam": {
            **search,
            "round_name": round_name,
            "generator": before,
            "out": candidates,
            "scratch": SCRATCH / f"search_beam-{round_name}",
        },
        "train_mm": {"candidates": candidates, "base": before, "out": GENERATORS / round_name},
        "package": {
            "validation": VALIDATION,
            "lm": LM,
            "mined": MINED,
            "generators": GENERATORS,
            "out": MODEL,
        },
        "evaluate": {
            "model": MODEL,
            "validation": VALIDATION,
            "out": REWRITES,
            "params": params.evaluate,
        },
    }
    return {"params": params} | by_stage[stage]


def _summary(losses: Sequence[float]) -> dict[str, float]:
    """The mean loss over the first and the last tenth of the steps."""
    if not losses:
        return {"steps": 0}
    tenth = max(1, len(losses) // 10)
    return {
        "steps": len(losses),
        "first_loss": fmean(losses[:tenth]),
        "last_loss": fmean(losses[-tenth:]),
    }


def _curve(losses: Sequence[float]) -> list[dict[str, float]]:
    stride = len(losses) // CURVE_POINTS + 1
    return [
        {"step": step, "loss": round(fmean(losses[step : step + stride]), 4)}
        for step in range(0, len(losses), stride)
    ]


def _write_plot(name: str, rows: Sequence[Mapping[str, float]]) -> None:
    table = io.StringIO()
    writer = csv.DictWriter(table, list(rows[0]) if rows else ["step", "loss"], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    write_text(Path("plots", f"{name}.csv"), table.getvalue())
