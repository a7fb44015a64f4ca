"""`tgls run`: brings a workspace's model up to date, and records the run."""

import argparse
import shlex
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from tgls.config import load_params
from tgls.ops.requirements import require_pipeline_tools


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("run", help="train: run every stage that is out of date")
    parser.add_argument(
        "--workspace", type=Path, default=Path(), metavar="DIR", help="(default: this folder)"
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    require_pipeline_tools("run")
    from tgls.ops.runner import StageFailed
    from tgls.ops.workspace import find_workspace, locked

    root = find_workspace(args.workspace)
    load_params(args.workspace / "params.yaml")
    try:
        with locked(root), _signals_interrupt():
            print("Starting Prefect and MLflow...", file=sys.stderr)
            # By name: flows is the layer above, and this command is only its launcher.
            run_id = import_module("flows.local").run_locally(root)
    except StageFailed as error:
        sys.exit(f"error: {error}\nIts output is above. `tgls run` resumes from that stage.")
    _report(args.workspace, run_id)


@contextmanager
def _signals_interrupt() -> Iterator[None]:
    """Makes SIGTERM and a closed terminal unwind like Ctrl-C. `nohup` is respected."""
    numbers = [n for n in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(n) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _report(workspace: Path, run_id: str) -> None:
    from tgls.ops import git
    from tgls.ops.results import main_figures
    from tgls.ops.workspace import INPUTS, MODEL

    if changed := git.changed(workspace, INPUTS):
        print(
            f"\nThe results are committed, but not your changes to {', '.join(changed)}.\n"
            "Commit those too, so that a clone can reproduce this run.",
            file=sys.stderr,
        )
    print(f"\nMLflow run  {run_id}")
    print(f"Model       {workspace / MODEL}")
    print(f"Use it      tgls rewrite {shlex.quote(str(workspace / MODEL))} FILE")
    evaluation = workspace / "metrics" / "evaluate.json"
    if evaluation.exists():
        print(f"Evaluation  {evaluation}")
        figures = main_figures(evaluation)
        width = max(map(len, figures), default=0)
        for name, figure in figures.items():
            print(f"  {name:<{width}}  {figure}")
