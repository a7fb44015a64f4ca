"""`tgls verify`: the facts and the critic, for anyone's rewrites."""

import argparse
import sys
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path

from tgls.addresses import find_model
from tgls.cli import options
from tgls.corpus.readers import open_table
from tgls.corpus.rows import require_writable, write_rows
from tgls.errors import UserError, warn
from tgls.text.pair import Pair

COLUMNS = ("source", "rewrite")
PAIR_COLUMNS = ("source", "reference")  # as `tgls init --pairs` takes them


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("verify", help="check anyone's rewrites as a model checks its own")
    parser.add_argument("file", type=Path, metavar="FILE", help="columns source and rewrite")
    parser.add_argument(
        "--model", metavar="MODEL", help="use this model's check and terms (default: the starter's)"
    )
    options.add_output(parser, "write the safe rows as training pairs")
    options.add_wording(parser, "that of --model or --params, or else free")
    options.add_protect(parser)
    options.add_threshold(parser)
    options.add_settings(parser)
    options.add_json(parser, "each row's verdict and scores")
    parser.add_argument("--device", help=argparse.SUPPRESS)  # The critic always takes the CPU.


def run(args: argparse.Namespace) -> None:
    if args.model and args.params:
        raise UserError("--model and --params each choose the guards.\nGive only one of them.")
    params, pairs = options.settings(args), _read_pairs(args.file)
    if args.out:
        require_writable(args.out, PAIR_COLUMNS)
        options.require_output(args.out, "-o", args.file)
    from tgls.evaluation.verification import verify
    from tgls.store.manifest import check_files, read_manifest
    from tgls.tasks.choosing import recipe_of
    from tgls.writing.loading import load_critic

    if args.model:
        root = find_model(args.model)
        check_files(root, manifest := read_manifest(root))
        task, recipe = manifest.task, recipe_of(manifest, root)
    else:
        root = args.params.parent if args.params else Path()
        task, recipe = params.task, recipe_of(params)
    recipe = replace(recipe, wording=args.wording or recipe.wording)
    verdicts = verify(pairs, recipe, load_critic(root, task, recipe, args.threshold), args.protect)
    if args.out:
        safe = dict.fromkeys((v.source, v.rewrite) for v in verdicts if v.status == "safe")
        if defused := write_rows(args.out, PAIR_COLUMNS, safe):
            warn(options.apostrophe_warning(defused, args.out))
    for verdict in verdicts:
        if args.json:
            options.print_json(asdict(verdict))
        else:
            why = f" ({', '.join(verdict.violations)})" if verdict.violations else ""
            print(f"{verdict.status}{why}\t{' '.join(verdict.rewrite.split())}")
    counts = Counter(verdict.status for verdict in verdicts)
    print(", ".join(f"{count} {status}" for status, count in counts.items()), file=sys.stderr)


def _read_pairs(file: Path) -> list[Pair]:
    """Reads the columns source and rewrite, or source and reference in a file of pairs."""
    table = open_table(file, {"source", "rewrite", "reference"}.__contains__)
    is_training = table.find("rewrite") is None and table.find("reference") is not None
    columns = table.require_each(PAIR_COLUMNS if is_training else COLUMNS)
    return [Pair(*(row.cells[column].strip() for column in columns)) for row in table.rows]
