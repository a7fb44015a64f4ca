"""`tgls publish`: registers the workspace's model as the challenger."""

import argparse

from tgls.cli import options


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("publish", help="register the trained model as the challenger")
    options.add_workspace(parser)


def run(args: argparse.Namespace) -> None:
    with options.in_workspace(args.workspace, "publish") as (root, params):
        from tgls.ops.registry.publishing import publish
        from tgls.ops.workspace.root import locked

        with locked(root):
            print(f"models:/{params.gate.model_name}/{publish(root, params)}")
