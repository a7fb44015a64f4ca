"""`tgls schedule`: has a Prefect server start `tgls run`'s flow at set times."""

import argparse

from tgls.cli import options
from tgls.cli.run import add_flow_options, flow_options, signals_interrupt


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("schedule", help="retrain at set times, through a Prefect server")
    parser.add_argument(
        "--cron", required=True, metavar="EXPR", help='such as "0 3 * * 1": Mondays at 03:00'
    )
    parser.add_argument("--timezone", default="UTC", metavar="ZONE", help="(default: UTC)")
    add_flow_options(parser)


def run(args: argparse.Namespace) -> None:
    with options.in_workspace(args.workspace, "schedule") as (root, params):
        name = params.gate.model_name
    with signals_interrupt():
        from tgls.flows.schedule import serve_schedule

        serve_schedule(root, name, args.cron, args.timezone, **flow_options(args))
