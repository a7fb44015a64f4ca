"""Puts the report together: one HTML file that runs no script and fetches nothing."""

from collections.abc import Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from tgls.config import load_params
from tgls.errors import UserError
from tgls.evaluation.gate import LABELS
from tgls.models.starter.settings import HUB_MODELS
from tgls.reporting import cases, charts, figures, gains
from tgls.reporting.rendering import render
from tgls.runtime.files import read_records, write_text
from tgls.settings import TASKS
from tgls.store.layout import MODEL, REWRITES
from tgls.store.manifest import model_id, read_manifest
from tgls.text import limits

PACKAGES = ("tgls", "torch", "transformers")


def write_report(root: Path, out: Path, decision: Mapping[str, Any] | None) -> None:
    """Writes the report of the last run. `decision` is the gate's, if the model has faced it."""
    params = load_params(root / "params.yaml")
    evaluation = gains.stage_metrics(root, "evaluate")
    if not evaluation:
        raise UserError(f"{root} has no evaluated model to report on.\nRun `tgls run` first.")
    rounds, folder = list(params.rounds), root / MODEL
    rows = list(read_records(root / REWRITES, "tgls-rewrites"))
    measure, generators = gains.generators(gains.stage_metrics(root, "package"), rounds)
    page = render(
        "report.html",
        written=datetime.now(UTC),
        params=params,
        task=TASKS.get(params.task),
        starter=HUB_MODELS,
        decision=decision,
        verdict=_verdict(decision),
        gate_labels=LABELS,
        evaluation=evaluation,
        quality=figures.quality_rows(evaluation),
        stages=gains.read_stages(root, rounds),
        measure=measure,
        generators=generators,
        charts=charts,
        rows=len(rows),
        samples=cases.samples(rows),
        worst=cases.worst(rows),
        unchanged=cases.unchanged(rows),
        data=gains.stage_metrics(root, "prepare"),
        manifest=read_manifest(folder),
        model_id=model_id(folder),
        megabytes=sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6,
        limits=limits,
        versions={name: version(name) for name in PACKAGES},
    )
    write_text(out, page)


def _verdict(decision: Mapping[str, Any] | None) -> str:
    if not decision:
        return "Not gated"
    if decision.get("waits"):
        return "Passed"
    if not decision["promoted"]:
        return "Held"
    return "Passed" if decision.get("dry_run") else "Promoted"
