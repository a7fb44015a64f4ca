"""`tgls upgrade`: an older model or the starter, as a folder that needs nothing else."""

import argparse
import sys
from pathlib import Path

from tgls.cli import options


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("upgrade", help="copy a model into a folder of today's format")
    options.add_model(parser)
    parser.add_argument("-o", dest="out", type=Path, required=True, metavar="DIR", help="a new one")


def run(args: argparse.Namespace) -> None:
    from tgls.ops.registry.addresses import find_model
    from tgls.store.upgrading import upgrade_model

    upgrade_model(find_model(args.model), args.out)
    print(f"{args.out} holds the model, and needs no download to rewrite.", file=sys.stderr)
