"""`tgls preview`: what a run would recompute, how long it would take, and what it would teach."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tgls.cli import options
from tgls.cli.teacher_notes import teacher_cost

SAMPLES = 10


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("preview", help="sample rewrites, and the time that a run needs")
    options.add_workspace(parser)
    parser.add_argument(
        "--stale", action="store_true", help="only list the stages to recompute; loads no model"
    )
    options.add_json(parser, "the stages and the samples")


def run(args: argparse.Namespace) -> None:
    with options.in_workspace(args.workspace, "preview") as (root, params):
        from tgls.ops.workspace.graph import stale_stages
        from tgls.stages.trial import Trial, run_trial

        stale, trial = stale_stages(root), Trial({}, [])
        if stale and not args.stale:
            with TemporaryDirectory(prefix="tgls-preview-") as folder:
                trial = run_trial(params, Path(folder), _announce)
    seconds = {name: trial.seconds.get(name) for name in stale}
    if args.json:
        pairs = [{"source": source, "rewrite": rewrite} for source, rewrite in trial.samples]
        found = {"stages": seconds, "samples": pairs}
        teacher = trial.teacher and trial.teacher._asdict()
        notes = {"teacher": teacher} if trial.seconds else {}
        options.print_json(found | notes)
        return
    changed = [(source, rewrite) for source, rewrite in trial.samples if rewrite != source]
    if trial.samples:
        print(f"With barely tuned models, search bettered {len(changed)} of {len(trial.samples)}")
        print("sample sentences. The generator learns from rewrites such as these:\n")
    for source, rewrite in changed[:SAMPLES]:
        print(f"   {source}\n-> {rewrite}\n")
    if trial.teacher:
        print(*teacher_cost(trial.teacher, params), "", sep="\n")
    print("To recompute:" if stale else "Every stage is up to date.")
    for name, time in seconds.items():
        print(f"  {name:<20}{_duration(time)}".rstrip())
    if trial.seconds:
        print(f"  {'in all':<20}{_duration(sum(filter(None, seconds.values())))}")
        print("These times are for one process, and for reusing no earlier search.")


def _announce(stage: str) -> None:
    print(f"Trying {stage} on a sample...", file=sys.stderr, flush=True)


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds / 60:6.1f} min" if seconds < 7200 else f"{seconds / 3600:6.1f} h"
