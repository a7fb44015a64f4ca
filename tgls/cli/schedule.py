"""`tgls schedule`: has a Prefect server start `tgls run`'s flow at set times."""

import argparse
import os

from tgls.cli import options
from tgls.cli.run import add_flow_options, flow_options, signals_interrupt
from tgls.errors import UserError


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
    if not (url := os.environ.get("PREFECT_API_URL")):
        raise UserError(
            "A schedule needs a Prefect server, and PREFECT_API_URL is not set.\nStart one with "
            "`prefect server start`, and set PREFECT_API_URL=http://127.0.0.1:4200/api."
        )
    with signals_interrupt():
        from tgls.flows.schedule import serve_schedule

        serve_schedule(url, root, name, args.cron, args.timezone, **flow_options(args))
