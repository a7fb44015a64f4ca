"""`tgls status`: the champion, the challenger, the last run, what is stale, and the next step."""

import argparse
from dataclasses import asdict
from typing import TYPE_CHECKING

from tgls.cli import options

if TYPE_CHECKING:
    from tgls.ops.status import LastRun, Standing


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("status", help="where the workspace stands, and the next step")
    options.add_workspace(parser)
    options.add_json(parser, "the status")


def run(args: argparse.Namespace) -> None:
    with options.in_workspace(args.workspace, "status") as (root, params):
        from tgls.ops.status import read_status

        status = read_status(root, params)
    if args.json:
        options.print_json(asdict(status))
        return
    rows = {
        "Champion": _version_lines(status.champion),
        "Challenger": _version_lines(status.challenger),
        "Last run": _run_lines(status.last_run),
        "Stale": ["not checked" if status.is_running else ", ".join(status.stale) or "nothing"],
        "Next": [status.next_step],
    }
    for label, (first, *others) in rows.items():
        print(f"{label:<12}{first}", *(f"{'':<12}{line}" for line in others), sep="\n")


def _version_lines(standing: "Standing | None") -> list[str]:
    from tgls.evaluation.gate import LABELS, show

    if standing is None:
        return ["none"]
    measured = ((name, value) for name, value in standing.figures.items() if value is not None)
    figures = ", ".join(f"{LABELS[name].lower()} {show(name, value)}" for name, value in measured)
    if standing.state == "champion":
        return [f"version {standing.version}", *filter(None, [figures])]
    heading = f"version {standing.version}, {standing.state}"
    return [heading, *filter(None, [figures]), *standing.reasons]


def _run_lines(last: "LastRun | None") -> list[str]:
    if last is None:
        return ["none"]
    stage = f" in {last.stage}" if last.stage else ""
    heading = f"{last.started}, {last.outcome}{stage} (MLflow run {last.run_id})"
    return [heading, *(last.cause or "").splitlines()]
