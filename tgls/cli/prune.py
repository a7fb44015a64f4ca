"""`tgls prune`: deletes old weights, and keeps what rollback needs."""

import argparse
from dataclasses import asdict

from tgls.cli import options
from tgls.errors import UserError


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("prune", help="delete old models, but not those for rollback")
    parser.add_argument(
        "--keep", type=int, default=2, metavar="N", help="earlier champions to keep (default: 2)"
    )
    parser.add_argument("--dry-run", action="store_true", help="say what would go; delete nothing")
    options.add_workspace(parser)
    options.add_json(parser, "what was kept and deleted")


def run(args: argparse.Namespace) -> None:
    if args.keep < 0:
        raise UserError(f"Cannot keep {args.keep} champions.\nGive --keep 0 or more.")
    with options.in_workspace(args.workspace, "prune") as (root, params):
        from tgls.ops.registry.pruning import prune
        from tgls.ops.workspace.root import locked

        with locked(root):
            pruned = prune(root, params, args.keep, dry_run=args.dry_run)
    if args.json:
        options.print_json(asdict(pruned))
        return
    deleted, kept = (", ".join(map(str, own)) or "none" for own in (pruned.deleted, pruned.kept))
    verb = "Would delete" if args.dry_run else "Deleted"
    print(f"{verb} these versions of {params.gate.model_name}: {deleted}. These stay: {kept}.")
    for numbers, why in (
        (pruned.missing, "their files cannot be found. If they are lost, delete them in MLflow"),
        (pruned.foreign, "their files are not this workspace's. Prune the one that holds them"),
    ):
        if numbers:
            print(f"Versions {', '.join(map(str, numbers))} stay because {why}.")
    if pruned.leftovers:
        print(f"{verb} uploaded models that have no version: {pruned.leftovers}.")
    print(f"{verb} {pruned.cache_bytes / 1e6:,.0f} MB of old weights in DVC's cache.")
