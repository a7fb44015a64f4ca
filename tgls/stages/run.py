"""Runs one stage of the table, and says what its result depends on besides its files."""

import shutil
from collections.abc import Mapping
from inspect import signature
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from tgls.config import Params
from tgls.errors import UserError
from tgls.plugins import references
from tgls.runtime.files import digest, write_text
from tgls.runtime.fingerprint import code_fingerprint, plugin_fingerprint
from tgls.stages import algorithm
from tgls.stages.algorithm import ROUND_STAGES, STAGES
from tgls.stages.metrics import write_results
from tgls.store.layout import CHECKPOINTS
from tgls.store.starter import critic_digest
from tgls.tasks.protocol import modules_behind

FINISHED = "finished"  # a mark among a stage's checkpoints
TRAINING_SECTIONS = ("task", "seed", "precision", "models", "finetune_lm")  # besides their own


def run_stage(stage: str, round_name: str | None, params: Params, root: Path = Path()) -> None:
    """Runs a stage on the files under `root`, and writes its metrics and plot there.

    Its function gets those of `round_name`, `checkpoints` and `device` that it has arguments for.
    """
    entry = STAGES[stage]
    if round_name not in (params.rounds if entry.is_in_round else [None]):
        raise UserError(
            f"Only {' and '.join(ROUND_STAGES)} take a round, and they need one of the rounds in "
            f"params.yaml ({', '.join(params.rounds) or 'there are none'})."
        )
    name = f"{stage}-{round_name}" if round_name else stage

    def placed(files: Mapping[str, Path]) -> dict[str, Path]:
        names = {"round": round_name, "before": params.rounds.get(round_name or "")}
        return {role: root / str(path).format_map(names) for role, path in files.items()}

    function = resolve_name(entry.function)
    wanted, checkpoints = signature(function).parameters, None
    arguments: dict[str, Any] = {**placed(entry.reads), **placed(entry.writes), "params": params}
    if "round_name" in wanted:
        arguments["round_name"] = round_name
    if "checkpoints" in wanted:
        settings = params.model_dump(mode="json", include={*TRAINING_SECTIONS, stage})
        key = digest([stage_fingerprint(stage, params), settings], placed(entry.reads).values())
        arguments["checkpoints"] = checkpoints = root / CHECKPOINTS / f"{name}-{key}"
    if "device" in wanted:
        from tgls.models.device import announce_device  # torch, which prepare does not need

        arguments["device"] = announce_device(name)
    _clear_checkpoints(root / CHECKPOINTS, name, checkpoints)
    write_results(root, stage, name, function(**arguments))
    if checkpoints:
        write_text(checkpoints / FINISHED, "")


def stage_fingerprint(stage: str, params: Params) -> str:
    """Covers the table, the stage's code, and the task's and the plug-ins' code that it uses.

    For `package`, it covers the critic too.
    """
    module, behind = STAGES[stage].function.partition(":")[0], modules_behind(params.task)
    own = code_fingerprint([module, algorithm.__name__], behind=behind)
    if STAGES[stage].uses_plugins:
        own += plugin_fingerprint(references(params.task, params.plugins))
    if stage == "package" and (critic := params.guards.critic):
        own += critic_digest(critic)
    return own + free_mark(stage, params)


def free_mark(stage: str, params: Params) -> str:
    """Hashes a stage's `free` settings. DVC cannot watch them, as params.yaml may lack them."""
    free = params.free_settings(stage)
    return f"+{digest(free)}" if free else ""


def _clear_checkpoints(folder: Path, name: str, own: Path | None) -> None:
    """A killed stage keeps its checkpoints while others run, since its inputs may stay the same.

    A finished stage keeps its last until the next one starts: only then has DVC recorded it.
    """
    for other in set(folder.glob("*")) - {own}:
        is_outdated = other.name.rpartition("-")[0] == name
        if is_outdated or (other / FINISHED).exists() or name == list(STAGES)[-1]:
            shutil.rmtree(other)
