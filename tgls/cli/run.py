"""`tgls run`: takes in new data, trains what is stale, and puts the model before the gate."""

import argparse
import shlex
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tgls.cli.options import add_workspace, positive
from tgls.errors import Held
from tgls.ops.running.causes import StageFailed
from tgls.ops.running.summary import RunSummary
from tgls.runtime.extras import require_pipeline_tools


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("run", help="train what is out of date, then publish and gate it")
    add_flow_options(parser)
    parser.add_argument(
        "--refresh-snapshot",
        action="store_true",
        help="let the scoring models learn from today's corpus, and search all of it again",
    )
    parser.add_argument(
        "--accept-data", action="store_true", help="train on data that would be held"
    )


def add_flow_options(parser: argparse.ArgumentParser) -> None:
    """Adds the options that `tgls run` and `tgls schedule` share."""
    add_workspace(parser)
    spread = parser.add_mutually_exclusive_group()
    spread.add_argument(
        "--workers", type=positive, metavar="N", help="search in N local Dask workers"
    )
    spread.add_argument("--scheduler", metavar="ADDRESS", help="search on this Dask cluster")
    parser.add_argument(
        "--gpu-slots",
        type=positive,
        metavar="N",
        help="how many stages may use this machine's GPUs at once (default: one for each)",
    )
    parser.add_argument(
        "--gpu-pool",
        metavar="NAME",
        help="send the GPU stages to this Prefect work pool, which must see the workspace",
    )
    parser.add_argument(
        "--no-promote",
        dest="promote",
        action="store_false",
        help="publish and ask the gate, but leave the champion as it is",
    )


def flow_options(args: argparse.Namespace) -> dict[str, Any]:
    names = ("workers", "scheduler", "gpu_slots", "gpu_pool", "promote")
    return {name: getattr(args, name) for name in names}


def run(args: argparse.Namespace) -> None:
    require_pipeline_tools("run")
    from tgls.flows.local import run_locally

    try:
        with signals_interrupt():
            outcome = run_locally(
                args.workspace,
                refresh_snapshot=args.refresh_snapshot,
                accept_data=args.accept_data,
                **flow_options(args),
            )
    except StageFailed as error:
        sys.exit(f"error: {error}\nIts output is above. `tgls run` resumes from that stage.")
    if outcome.run_id:
        _report(args.workspace, outcome)
    verdict = "\n".join([outcome.headline, *(f"  {reason}" for reason in outcome.reasons)])
    if outcome.status == "data held":
        raise Held(f"{verdict}\nIf the data is right, use `tgls run --accept-data`.")
    if outcome.status == "model held":
        raise Held(f"{verdict}\nThe champion is unchanged.")
    print(verdict)


@contextmanager
def signals_interrupt() -> Iterator[None]:
    """Makes SIGTERM and a closed terminal unwind like Ctrl-C. `nohup` is respected."""
    numbers = [n for n in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(n) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _report(workspace: Path, outcome: RunSummary) -> None:
    from tgls.ops.workspace import git
    from tgls.ops.workspace.root import EVALUATION, INPUTS, REPORT
    from tgls.store.layout import MODEL

    if changed := git.changed(workspace, INPUTS):
        print(
            f"\nNeither git nor DVC keeps {', '.join(changed)}.\n"
            "Use `dvc add`, or move it out of data/, so that a clone finds nothing to redo.",
            file=sys.stderr,
        )
    print(f"\nMLflow run  {outcome.run_id}")
    print(f"Model       {workspace / MODEL}")
    print(f"Use it      tgls rewrite {shlex.quote(str(workspace / MODEL))} FILE")
    if (workspace / REPORT).exists():
        print(f"Report      {workspace / REPORT}")
    if outcome.figures:
        print(f"Evaluation  {workspace / EVALUATION}")
        width = max(map(len, outcome.figures))
        for name, figure in outcome.figures.items():
            print(f"  {name:<{width}}  {figure}")
    print(flush=True)
