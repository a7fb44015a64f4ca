"""The retraining flow: intake, the stages, commit, push, publish, gate and report."""

import time
from contextlib import chdir, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from prefect import flow
from prefect.artifacts import create_markdown_artifact
from prefect.states import Completed
from pydantic import PositiveInt

from tgls.config import Params, load_params
from tgls.errors import Held
from tgls.flows.alarms import after_crash, alarm_for
from tgls.flows.clones import pull_files, push_results, rescue_replies, working_in_clone
from tgls.flows.logs import log, say
from tgls.flows.options import Options
from tgls.flows.slots import gpu_slot
from tgls.flows.stage import take_over, update_stage
from tgls.ops.intake.new_data import take_in
from tgls.ops.registry.connection import afterthought
from tgls.ops.registry.promotion import Decision, consider
from tgls.ops.registry.publishing import publish
from tgls.ops.registry.tracking import (
    Run,
    end_abandoned_runs,
    record_failed_intake,
    record_idle_run,
    tracked_run,
)
from tgls.ops.running.notification import Alarm, Event, alarmed
from tgls.ops.running.readiness import NOTHING_TO_DO, UNFINISHED, is_settled, require_ready
from tgls.ops.running.replies import restore_replies
from tgls.ops.running.saving import commit_results, push
from tgls.ops.running.summary import RunSummary, Status, describe_time
from tgls.ops.workspace import git
from tgls.ops.workspace.disk import naming_full_disk
from tgls.ops.workspace.graph import (
    CODE,
    DvcStage,
    forget_removed_rounds,
    stages_in_order,
    stale_stages,
)
from tgls.ops.workspace.root import EVALUATION, REPORT, RESULTS, find_workspace, locked
from tgls.plugins import look_in
from tgls.reporting.figures import main_figures
from tgls.reporting.page import write_report
from tgls.store.forgotten import read_forgotten
from tgls.store.layout import FORGOTTEN

_EVENTS: dict[Status, Event] = {
    "data held": "held",
    "model held": "held",
    "published": "waiting",
    "promoted": "promoted",
}


@flow(name="tgls-retrain", persist_result=False, on_crashed=[after_crash])
def retrain(
    workspace: Path = Path(),
    options: Options | None = None,
    *,
    accept_data: bool | None = None,
    refresh_snapshot: bool | None = None,
    promote: bool | None = None,
    from_clone: bool | None = None,
    workers: PositiveInt | None = None,
    scheduler: str | None = None,
    gpu_slots: PositiveInt | None = None,
    gpu_pool: str | None = None,
) -> RunSummary:
    """Retrains what is out of date. A held run does not fail: it completes, in the state Held."""
    options = Options.of(locals())
    with alarmed(alarm_for(workspace)) as alarm:
        root = find_workspace(workspace)
        look_in(root)
        # params.yaml names its files, local models and plug-ins from the workspace's top.
        with naming_full_disk(root), locked(root), chdir(root):
            take_over(root)
            require_ready(root, from_clone=options.from_clone)
            if options.from_clone:
                pull_files(root)  # First, since params.yaml may name a model that DVC keeps.
            params = load_params(Path("params.yaml"))
            clone = working_in_clone(root, params.gate.model_name)
            with clone if options.from_clone else nullcontext():
                outcome = _retrain(root, params, options, alarm)
            if event := _EVENTS.get(outcome.status):
                alarm.send(event, [outcome.headline, *outcome.reasons])
            if outcome.run_id:
                (root / UNFINISHED).unlink()
        log("\n".join([outcome.headline, *outcome.reasons]))
        create_markdown_artifact(outcome.to_markdown(), "tgls-summary", outcome.headline)
    # Prefect hands the state's data to the caller.
    state: Any = Completed(
        name="Held" if outcome.is_held else "Completed", message=outcome.headline, data=outcome
    )
    return state


def _retrain(root: Path, params: Params, options: Options, alarm: Alarm) -> RunSummary:
    read_forgotten(root / FORGOTTEN)  # So that a run without the secret stops before any work.
    alarm.step = "intake"
    restore_replies(root)
    try:
        for note in take_in(
            root, params, accept=options.accept_data, refresh_snapshot=options.refresh_snapshot
        ):
            say(note)
    except Held as verdict:
        headline, reasons = "The new data was held, and nothing was trained.", str(verdict)
        with afterthought("the held run"), tracked_run(root) as run:
            run.log_tags({"outcome": "data held", "cause": reasons})
        return RunSummary("data held", headline, reasons.splitlines())
    except Exception as error:
        record_failed_intake(root, error)
        raise
    alarm.step = "plan"
    end_abandoned_runs(root)
    stages = stages_in_order(root)
    for path in forget_removed_rounds(root, stages):
        say(f"Removed {path.relative_to(root)}: its round is not in params.yaml.")
    stale = stale_stages(root)
    is_current = not stale and not git.changed(root, RESULTS)
    if is_current and is_settled(root, params, promote=options.promote):
        alarm.step = "push"
        push(root)  # The last push may have failed, or the remote may be new.
        record_idle_run(root, params.gate.model_name)
        return NOTHING_TO_DO
    (root / UNFINISHED).touch()
    (root / REPORT).unlink(missing_ok=True)
    with tracked_run(root) as run:
        alarm.run_id = run.run_id
        run.log_data(params.data)
        try:
            seconds = _update_stages(run, stages, [CODE, *stale], options, alarm)
        except BaseException:
            if options.from_clone:
                rescue_replies(root)
            raise
        return replace(_deliver(run, params, options, alarm), stages=seconds)


def _update_stages(
    run: Run, stages: list[DvcStage], stale: list[str], options: Options, alarm: Alarm
) -> dict[str, float | None]:
    """Returns the seconds that each stage took, or None if it was up to date."""
    seconds: dict[str, float | None] = {}
    for number, stage in enumerate(stages, start=1):
        alarm.step = stage.name
        say(f"[{number}/{len(stages)}] {stage.name}")
        with run.child(stage) as child:
            started = time.monotonic()
            ran = update_stage(run.root, stage.name, options, stage.name in stale)
            seconds[stage.name] = time.monotonic() - started if ran else None
            say(f"    {describe_time(seconds[stage.name])}")
            child.log_tags({"skipped": str(not ran).lower()})
    return seconds


def _deliver(run: Run, params: Params, options: Options, alarm: Alarm) -> RunSummary:
    """Commits, pushes, publishes, gates and reports. That order keeps each result recoverable."""
    root, decision = run.root, None
    alarm.step = "commit"
    commit_results(root, run.run_id)
    alarm.step = "push"
    if options.from_clone:
        push_results(root)
    else:
        push(root)
    run.log_commit()  # Only now, or an outage of MLflow would cost a clone its results.
    if params.data.gate:
        alarm.step = "publish"
        version = publish(root, params, run.run_id)
        alarm.step = "gate"
        say(f"Published {params.gate.model_name} version {version}. It now faces the gate.")
        with gpu_slot(options.gpu_slots, alarm):
            decision = consider(root, params, version, promote=options.promote)
    outcome = _conclude(params.gate.model_name, decision)
    with afterthought("the report"):
        run.log_tags({"outcome": outcome.status})
        write_report(root, root / REPORT, decision.to_json() if decision else None)
        run.log_report(root / REPORT)
    return replace(outcome, run_id=run.run_id, figures=main_figures(root / EVALUATION))


def _conclude(name: str, decision: Decision | None) -> RunSummary:
    if decision is None:
        reason = "data.gate is null in params.yaml, so there is nothing to judge a model on."
        return RunSummary("trained", "The model is trained. Publishing was skipped.", [reason])
    version, model = decision.challenger, f"{name} version {decision.challenger}"
    if decision.waits:
        headline = f"{model} passes the gate. `tgls promote {version}` makes it the champion."
        return RunSummary("published", headline, [decision.waits, *decision.reasons])
    if decision.promoted:
        return RunSummary("promoted", f"{model} is the champion.", decision.reasons)
    return RunSummary("model held", f"{model} was held.", decision.reasons)
