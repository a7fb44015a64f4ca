"""`tgls audit`: from a model version to its commit, data, parameters and history."""

import argparse
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import yaml

from tgls.cli import options


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("audit", help="show where a version came from, and its history")
    parser.add_argument(
        "version",
        nargs="?",
        default="champion",
        metavar="VERSION",
        help="a number, an alias or an address (default: champion)",
    )
    options.add_workspace(parser)
    options.add_json(parser, "the record")


def run(args: argparse.Namespace) -> None:
    with options.in_workspace(args.workspace, "audit") as (root, params):
        from tgls.ops.registry.audit import audit
        from tgls.ops.registry.versions import full_address

        record = audit(root, full_address(args.version, params.gate.model_name))
    if args.json:
        options.print_json(record)
        return
    states = [*record["aliases"], *(state for state in ("withdrawn", "barred") if record[state])]
    print(record["address"] + (f" ({', '.join(states)})" if states else ""))
    print(f"  Model id    {record['model_id']}")
    print(f"  Task        {record['task']}")
    print(f"  Commit      {record['commit'] or 'none'}")
    print(f"  MLflow run  {record['run_id']}")
    print(f"  Sentences   {record['sentences']:,}")
    settings = yaml.safe_dump(
        record["params"], sort_keys=False, default_flow_style=None, width=96, allow_unicode=True
    )
    _section("Parameters", settings.splitlines())
    _section("Hashes", (f"{md5:<36}  {path}" for path, md5 in record["hashes"].items()))
    _section("History", (line for event in record["history"] for line in _event_lines(event)))
    _section("Restore it", record["restore"])
    if record["uncommitted"]:
        print(
            f"\nThe commit lacks changes to {', '.join(record['uncommitted'])}, so these commands "
            "may restore another model."
        )


def _section(title: str, lines: Iterable[str]) -> None:
    print(f"\n{title}", *(f"  {line}" for line in list(lines) or ["none"]), sep="\n")


def _event_lines(event: Mapping[str, Any]) -> Iterator[str]:
    waits = (event["decision"] or {}).get("waits")
    what = f"version {event['subject']} {'left to wait' if waits else event['action']}"
    if event["action"] != "held":
        what += f" (champion: {event['before'] or 'none'} -> {event['after']})"
    interrupted = "" if event["completed"] else ", but interrupted"
    yield f"{event['when']}  {what} by {event['who']}{interrupted}"
    if decision := event["decision"]:
        yield from (f"    {reason}" for reason in decision["reasons"])
        if waits:
            yield f"    {waits}"
        if decision["override"]:
            yield f"    Override: {decision['override']}"
