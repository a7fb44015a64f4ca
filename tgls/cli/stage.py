"""`tgls stage`: what dvc.yaml calls."""

import argparse
from contextlib import nullcontext
from pathlib import Path

from tgls.cli.run import signals_interrupt
from tgls.config import load_params
from tgls.ops.running.causes import leaving_cause
from tgls.ops.workspace.disk import naming_full_disk
from tgls.stages.algorithm import STAGES
from tgls.stages.run import run_stage


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("stage", help="run one stage, fresh or not (for dvc.yaml)")
    parser.add_argument("stage", choices=STAGES)
    parser.add_argument("round", nargs="?")


def run(args: argparse.Namespace) -> None:
    # `teach` has paid for what it holds in memory, and saves that on its way out.
    signals = signals_interrupt() if args.stage == "teach" else nullcontext()
    with leaving_cause(), naming_full_disk(Path()), signals:
        run_stage(args.stage, args.round, load_params(Path("params.yaml")))
