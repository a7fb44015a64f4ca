"""`tgls promote`: puts a version through the gate, and makes it the champion if it passes."""

import argparse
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
        help="a number, an alias or an address (default: challenger)",
    )
    parser.add_argument("--dry-run", action="store_true", help="decide, and change nothing")
    parser.add_argument(
        "--override", metavar="REASON", help="promote it even if the gate says no, and record why"
    )
    options.add_workspace(parser)
    options.add_json(parser, "the decision")


def run(args: argparse.Namespace) -> None:
    with options.in_workspace(args.workspace, "promote") as (root, params):
        from tgls.ops.registry.promotion import consider
        from tgls.ops.registry.versions import full_address, parse_address

        name, which = parse_address(full_address(args.version, params.gate.model_name))
        if name != params.gate.model_name:
            raise UserError(
                f"This workspace's gate is for {params.gate.model_name}, not for {name}.\n"
                "Use that model's workspace, or change gate.model_name."
            )
        decision = consider(root, params, which, dry_run=args.dry_run, override=args.override)
    if args.json:
        options.print_json(decision.to_json())
    else:
        _print(decision, name)
    if not decision.promoted:
        raise Held("\n".join([f"models:/{name}/{decision.challenger}", *decision.reasons]))


def _print(decision: "Decision", name: str) -> None:
    if decision.figures:
        headings = {"challenger": f"version {decision.challenger}"}
        if decision.champion:
            headings["champion"] = f"champion ({decision.champion})"
        options.print_figures(decision.figures, headings | {"floor": "limit"})
    if decision.promoted:
        print(*decision.reasons, sep="\n")
        verb = "would be" if decision.dry_run else "is"
        how = f", by override: {decision.override}" if decision.override else "."
        print(f"models:/{name}/{decision.challenger} {verb} the champion{how}")
