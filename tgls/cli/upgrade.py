"""`tgls upgrade`: a workspace, or a model, in today's format."""

import argparse
import sys
from pathlib import Path

from tgls.cli import options
from tgls.errors import UserError


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("upgrade", help="bring a workspace or a model to today's format")
    parser.add_argument(
        "model", nargs="?", metavar="MODEL", help="one to copy (default: upgrade the workspace)"
    )
    parser.add_argument("-o", dest="out", type=Path, metavar="DIR", help="a new folder for MODEL")
    options.add_workspace(parser)


def run(args: argparse.Namespace) -> None:
    if (args.model is None) != (args.out is None):
        raise UserError(
            "MODEL and -o go together.\nGive both to copy a model, or neither for a workspace."
        )
    print(_model(args.model, args.out) if args.out else _workspace(args.workspace), file=sys.stderr)


def _model(model: str, out: Path) -> str:
    from tgls.ops.registry.addresses import find_model
    from tgls.store.upgrading import upgrade_model

    upgrade_model(find_model(model), out)
    return f"{out} holds the model, and needs no download to rewrite."


def _workspace(folder: Path) -> str:
    with options.in_workspace(folder, "upgrade") as (root, _):
        from tgls.ops.workspace.upgrading import BEFORE, upgrade_workspace

        if not (changed := upgrade_workspace(root)):
            return f"{root} is up to date."
    return (
        f"Upgraded and committed {' and '.join(changed)}. The old text is in {root / BEFORE}.\n"
        "The champion serves as before. The next `tgls run` trains a new model."
    )
