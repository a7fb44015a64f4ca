"""`tgls upgrade`: a workspace, or a model, in today's format."""

import argparse
import json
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
    from tgls.addresses import find_model
    from tgls.store.upgrading import upgrade_model

    upgrade_model(find_model(model), out)
    return f"{out} holds the model, and needs no download to rewrite."


def _workspace(folder: Path) -> str:
    with options.in_workspace(folder, "upgrade") as (root, params):
        from tgls.ops.workspace.upgrading import BEFORE, upgrade_workspace

        files, retuned = upgrade_workspace(root)
    if not files:
        return f"{root} is up to date."
    lines = [f"Upgraded and committed {' and '.join(files)}. The old text is in {root / BEFORE}."]
    if "params.yaml" in files and not params.paper:
        lines.append(
            "Training now starts from the starter, and the settings of search and learning are at "
            "their defaults."
        )
    if retuned:
        lines.append("These changed to suit it. You may set them back in params.yaml:")
    for key, (old, new) in retuned.items():
        lines.append(f"  {key}: {json.dumps(old)} -> {json.dumps(new)}")
    if "dvc.yaml" in files:
        lines.append("Your own stages stay. If you had edited one of TGLS's, edit it again.")
    lines.append("The champion serves as before. The next `tgls run` trains a new model.")
    return "\n".join(lines)
