"""`tgls promote`: puts a version through the gate, and makes it the champion if it passes."""

import argparse
import re
from pathlib import Path
from typing import TYPE_CHECKING

from tgls.cli import options
from tgls.errors import Held, UserError

if TYPE_CHECKING:
    from tgls.ops.registry.promotion import Decision


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("promote", help="make a version the champion, if it passes")
    parser.add_argument(
        "version",
        nargs="?",
        default="challenger",
        metavar="VERSION",
        help="a number, an alias or an address; with --dry-run, a folder too (default: challenger)",
    )
    parser.add_argument("--dry-run", action="store_true", help="decide, and change nothing")
    parser.add_argument(
        "--override", metavar="REASON", help="promote it even if the gate says no, and record why"
    )
    options.add_workspace(parser)
    options.add_json(parser, "the decision")
    parser.add_argument("--markdown", action="store_true", help="print the decision as Markdown")


def run(args: argparse.Namespace) -> None:
    is_folder = not re.fullmatch(r"[\w-]+|models:.*", args.version)
    if is_folder and (args.override or not args.dry_run):
        raise UserError(
            f"{args.version} is not a registry address, and only a version can be promoted.\n"
            "`tgls publish` makes one. To ask the gate about a folder, give --dry-run alone."
        )
    folder = Path(args.version).absolute()
    with options.in_workspace(args.workspace, "promote") as (root, params):
        from tgls.ops.registry.describing import verdict_page
        from tgls.ops.registry.promotion import consider, consider_folder
        from tgls.ops.registry.versions import full_address, parse_address
        from tgls.ops.running.notification import Alarm

        if is_folder:
            decision, model = consider_folder(root, params, folder), args.version
        else:
            name, which = parse_address(full_address(args.version, params.gate.model_name))
            if name != params.gate.model_name:
                raise UserError(
                    f"This workspace's gate is for {params.gate.model_name}, not for {name}.\n"
                    "Use that model's workspace, or change gate.model_name."
                )
            decision = consider(
                root, params, which, approved=True, dry_run=args.dry_run, override=args.override
            )
            model = f"models:/{name}/{decision.challenger}"
            if decision.promoted and not decision.dry_run:
                Alarm(root, "promote").send("promoted", [f"{model} is the champion."])
    if args.json:
        options.print_json(decision.to_json())
    elif args.markdown:
        print(verdict_page(decision, model))
    else:
        _print(decision, model)
    if not decision.promoted:
        raise Held("\n".join([model, *decision.reasons]))


def _print(decision: "Decision", model: str) -> None:
    if decision.figures:
        own = f"version {decision.challenger}" if decision.challenger else "folder"
        headings = {"challenger": own}
        if decision.champion:
            headings["champion"] = f"champion ({decision.champion})"
        options.print_figures(decision.figures, headings | {"floor": "limit"})
    if decision.promoted:
        print(*decision.reasons, sep="\n")
        verb = "would be" if decision.dry_run else "is"
        how = f", by override: {decision.override}" if decision.override else "."
        print(f"{model} {verb} the champion{how}")
