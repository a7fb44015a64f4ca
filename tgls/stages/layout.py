"""Where each stage finds its files in a workspace. dvc.yaml declares the same paths."""

import csv
import io
import shutil
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from statistics import fmean
from typing import Any

from tgls.config import Params
from tgls.errors import UserError
from tgls.files import digest, write_json, write_text
from tgls.fingerprint import stage_fingerprint

ARTIFACTS = Path("artifacts")
TRAIN = ARTIFACTS / "corpus" / "train.jsonl"
SNAPSHOT = ARTIFACTS / "corpus" / "snapshot.jsonl"
FORMAL = ARTIFACTS / "corpus" / "formal.jsonl"
VALIDATION = ARTIFACTS / "corpus" / "validation.jsonl"
PAIRS = ARTIFACTS / "corpus" / "pairs.jsonl"
RULES = ARTIFACTS / "corpus" / "rules.jsonl"
LM = ARTIFACTS / "lm"
JUDGES = ARTIFACTS / "judges"
MINED = ARTIFACTS / "mined"
REFERENCES = ARTIFACTS / "pseudo_references.jsonl"
GENERATORS = ARTIFACTS / "generators"
CANDIDATES = ARTIFACTS / "candidates"
MODEL = ARTIFACTS / "model"
REWRITES = ARTIFACTS / "validation_rewrites.jsonl"
SCRATCH = Path(".tgls", "scratch")
CHECKPOINTS = SCRATCH / "checkpoints"

ROUND_STAGES = ("search_beam", "train_mm")
STAGES = (
    "prepare",
    "finetune_lm",
    "mine",
    "search_sa",
    "train_ce",
    *ROUND_STAGES,
    "package",
    "train_judges",
    "evaluate",
)
TRAINING_STAGES = ("finetune_lm", "train_ce", "train_mm", "train_judges")
PLUGIN_STAGES = ("mine", "search_sa", "search_beam", "package", "evaluate")
CURVE_POINTS = 200


def run_stage(stage: str, round_name: str | None, params: Params, root: Path = Path()) -> None:
    """Runs a stage on the files under `root`, and writes its metrics and plot there."""
    if round_name not in (params.rounds if stage in ROUND_STAGES else [None]):
        raise UserError(
            f"Only {' and '.join(ROUND_STAGES)} take a round, and they need one of the rounds in "
            f"params.yaml ({', '.join(params.rounds) or 'there are none'})."
        )
    name = f"{stage}-{round_name}" if round_name else stage
    files = {role: root / path for role, path in _files(stage, round_name or "", params).items()}
    own = {"prepare": params.data, "evaluate": params.evaluate}
    arguments: dict[str, Any] = {**files, "params": own.get(stage, params)}
    if stage == "search_beam":
        arguments["round_name"] = round_name
    checkpoints = None
    if stage in TRAINING_STAGES:
        inputs = [path for role, path in files.items() if role != "out"]
        key = digest([stage_fingerprint(stage), params.model_dump(mode="json")], inputs)
        arguments["checkpoints"] = checkpoints = root / CHECKPOINTS / f"{name}-{key}"
    # A stage's last checkpoint stays until the next one starts: only then has DVC recorded it.
    for stale in set((root / CHECKPOINTS).glob("*")) - {checkpoints}:
        shutil.rmtree(stale)
    if stage != "prepare":
        from tgls.models.device import find_device  # brings in torch, which prepare does not need

        arguments["device"] = find_device()
    result = getattr(import_module(f"tgls.stages.{stage}"), stage)(**arguments)
    plot = root / "plots" / f"{name}.csv"
    match stage:
        case "finetune_lm":
            metrics = {f"{k}_{n}": v for k in result for n, v in _summary(result[k]).items()}
            _write_plot(plot, _curve(result["causal"]))
        case "train_ce" | "train_mm":
            metrics = _summary(result)
            _write_plot(plot, _curve(result))
        case "evaluate":
            metrics = result.to_json()
            _write_plot(plot, result.overlap.rows())
        case _:
            metrics = result
    write_json(root / "metrics" / f"{name}.json", metrics)


def _files(stage: str, round_name: str, params: Params) -> dict[str, Path]:
    candidates = CANDIDATES / f"{round_name}.jsonl"
    before = GENERATORS / params.rounds.get(round_name, "")
    pinned = {"snapshot": SNAPSHOT, "formal": FORMAL}
    search = {"train": TRAIN, "lm": LM, "mined": MINED}
    return {
        "prepare": pinned
        | {"train": TRAIN, "validation": VALIDATION, "pairs": PAIRS, "rules": RULES},
        "finetune_lm": pinned | {"out": LM},
        "train_judges": pinned | {"out": JUDGES},
        "mine": pinned | {"rules": RULES, "out": MINED},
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
        "evaluate": {"model": MODEL, "judges": JUDGES, "validation": VALIDATION, "out": REWRITES},
    }[stage]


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


def _write_plot(path: Path, rows: Sequence[Mapping[str, float]]) -> None:
    table = io.StringIO()
    writer = csv.DictWriter(table, list(rows[0]) if rows else ["step", "loss"], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    write_text(path, table.getvalue())
