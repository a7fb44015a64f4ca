"""`tgls rollback`: withdraws the champion, and brings back the one before it."""

import argparse
import sys

from tgls.cli import options


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("rollback", help="withdraw the champion for the one before it")
    options.add_workspace(parser)
    options.add_json(parser, "the two versions")


def run(args: argparse.Namespace) -> None:
    with options.in_workspace(args.workspace, "rollback") as (root, params):
        from tgls.ops.registry.rollback import roll_back

        name = params.gate.model_name
        event, passed_over = roll_back(root, name)
    if passed_over:
        print(f"Passed over: {'; '.join(passed_over)}.", file=sys.stderr)
    if args.json:
        options.print_json({"champion": event.after, "withdrawn": event.subject})
    else:
        print(
            f"models:/{name}/{event.after} is the champion. Version {event.subject} is withdrawn."
        )
