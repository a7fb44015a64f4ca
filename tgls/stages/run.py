"""Runs one stage of the table."""

import shutil
from collections.abc import Mapping
from inspect import signature
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from tgls.config import Params
from tgls.errors import UserError
from tgls.runtime.files import digest, write_text
from tgls.stages.algorithm import ROUND_STAGES, STAGES
from tgls.stages.fingerprints import stage_fingerprint
from tgls.stages.metrics import write_results
from tgls.store.layout import CHECKPOINTS

FINISHED = "finished"  # a mark among a stage's checkpoints


def run_stage(stage: str, round_name: str | None, params: Params, root: Path = Path()) -> None:
    """Runs a stage on the files under `root`, and writes its metrics and plot there.

    Its function gets those of `round_name`, `device` and `run` that it has arguments for.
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
    if "device" in wanted or "run" in wanted:
        from tgls.models.device import announce_device  # torch, which prepare does not need
        from tgls.models.training import Run

        device = announce_device(name)
        if "device" in wanted:
            arguments["device"] = device
        if "run" in wanted:
            key = digest(stage_fingerprint(stage, params), placed(entry.reads).values())
            checkpoints = root / CHECKPOINTS / f"{name}-{key}"
            arguments["run"] = Run(
                stage, checkpoints, params.precision.training, params.seed, device
            )
    _clear_checkpoints(root / CHECKPOINTS, name, checkpoints)
    write_results(root, stage, name, function(**arguments))
    if checkpoints:
        write_text(checkpoints / FINISHED, "")


def _clear_checkpoints(folder: Path, name: str, own: Path | None) -> None:
    """A killed stage keeps its checkpoints while others run, since its inputs may stay the same.

    A finished stage keeps its last until the next one starts: only then has DVC recorded it.
    """
    for other in set(folder.glob("*")) - {own}:
        is_outdated = other.name.rpartition("-")[0] == name
        if is_outdated or (other / FINISHED).exists() or name == list(STAGES)[-1]:
            shutil.rmtree(other)
