"""`tgls fingerprint`: the `code` stage, which tells DVC whose code or settings have changed."""

import argparse
from pathlib import Path

from tgls.config import load_params
from tgls.ops.workspace.root import OLDEST_TO_TRAIN, PIPELINE_VERSION, require_todays_pipeline
from tgls.plugins import load_plugins
from tgls.runtime.files import write_text
from tgls.stages.algorithm import STAGES
from tgls.stages.fingerprints import stage_fingerprint


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "fingerprint", help="check params.yaml and hash each stage's code (run by DVC)"
    )
    parser.add_argument("folder", type=Path, metavar="DIR", help="gets one file for each stage")


def run(args: argparse.Namespace) -> None:
    # This stage runs first, so a bad setting stops `dvc repro` before any weights load.
    params = load_params(Path("params.yaml"))
    if Path("dvc.yaml").exists():
        require_todays_pipeline(
            Path(), PIPELINE_VERSION if params.has_verdicts else OLDEST_TO_TRAIN
        )
    load_plugins(params.task, params.plugins)
    for stage in STAGES:
        write_text(args.folder / stage, f"{stage_fingerprint(stage, params)}\n")
