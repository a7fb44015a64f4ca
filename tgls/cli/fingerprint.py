"""`tgls fingerprint`: the pipeline's `code` stage, which tells DVC whose source has changed."""

import argparse
from pathlib import Path

from tgls.stages.layout import STAGES


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "fingerprint", help="check params.yaml and hash each stage's code (run by DVC)"
    )
    parser.add_argument("folder", type=Path, metavar="DIR", help="gets one file for each stage")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from tgls.config import load_params
    from tgls.files import write_text
    from tgls.fingerprint import stage_fingerprint

    # This stage runs first, so a bad setting stops `dvc repro` before any weights load.
    load_params(Path("params.yaml"))
    for stage in STAGES:
        write_text(args.folder / stage, stage_fingerprint(stage) + "\n")
