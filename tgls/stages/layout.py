"""Where each stage finds its files in a workspace. dvc.yaml declares the same paths."""

import shutil
from importlib import import_module
from pathlib import Path
from typing import Any

from tgls.config import Params
from tgls.errors import UserError
from tgls.files import digest, write_text
from tgls.fingerprint import stage_fingerprint
from tgls.stages.results import write_results

ARTIFACTS = Path("artifacts")
CORPUS = ARTIFACTS / "corpus"
TRAIN = CORPUS / "train.jsonl"
SNAPSHOT = CORPUS / "snapshot.jsonl"
FORMAL = CORPUS / "formal.jsonl"
VALIDATION = CORPUS / "validation.jsonl"
PAIRS = CORPUS / "pairs.jsonl"
RULES = CORPUS / "rules.jsonl"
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
FINISHED = "finished"  # a mark among a stage's checkpoints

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
TRAINING_SECTIONS = ("task", "seed", "precision", "models", "finetune_lm")  # besides their own
PLUGIN_STAGES = ("mine", "search_sa", "search_beam", "package", "evaluate")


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
        settings = params.model_dump(mode="json", include={*TRAINING_SECTIONS, stage})
        settings |= params.free_settings(stage)
        key = digest([stage_fingerprint(stage), settings], inputs)
        arguments["checkpoints"] = checkpoints = root / CHECKPOINTS / f"{name}-{key}"
    _clear_checkpoints(root / CHECKPOINTS, name, checkpoints)
    if stage != "prepare":
        from tgls.models.device import find_device  # brings in torch, which prepare does not need

        arguments["device"] = find_device()
    result = getattr(import_module(f"tgls.stages.{stage}"), stage)(**arguments)
    write_results(root, stage, name, result)
    if checkpoints:
        write_text(checkpoints / FINISHED, "")


def free_mark(stage: str, params: Params) -> str:
    """Ends a stage's fingerprint. DVC cannot watch `free`, which params.yaml may lack."""
    free = params.free_settings(stage)
    return f"+{digest(free)}" if free else ""


def _clear_checkpoints(folder: Path, name: str, own: Path | None) -> None:
    """A killed stage keeps its checkpoints while others run, since its inputs may stay the same.

    A finished stage keeps its last until the next one starts: only then has DVC recorded it.
    """
    for other in set(folder.glob("*")) - {own}:
        is_outdated = other.name.rpartition("-")[0] == name
        if is_outdated or (other / FINISHED).exists() or name == STAGES[-1]:
            shutil.rmtree(other)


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
        "train_mm": {
            "candidates": candidates,
            "pairs": PAIRS,
            "base": before,
            "out": GENERATORS / round_name,
        },
        "package": {
            "validation": VALIDATION,
            "pairs": PAIRS,
            "lm": LM,
            "mined": MINED,
            "generators": GENERATORS,
            "out": MODEL,
        },
        "evaluate": {"model": MODEL, "judges": JUDGES, "validation": VALIDATION, "out": REWRITES},
    }[stage]
