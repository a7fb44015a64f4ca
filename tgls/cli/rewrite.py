"""`tgls rewrite`: a line out for each line in, or a table out for a table in."""

import argparse
import sys

import tgls
from tgls.cli import options, rewrite_table
from tgls.text.limits import check_count

LINES_AT_ONCE = 256


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "rewrite", help="rewrite each line with the starter or a trained model"
    )
    options.add_model(parser)
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="(default: stdin)")
    parser.add_argument("-n", type=int, default=1, help="up to this many rewrites, tab-separated")
    options.add_rewriting(parser)
    options.add_json(parser, "each line's rewrites, scores and status")
    rewrite_table.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    check_count(args.n)
    if rewrite_table.is_asked(args):
        rewrite_table.run(args)
    else:
        _rewrite_lines(args)


def _rewrite_lines(args: argparse.Namespace) -> None:
    batches = options.line_batches(args.file, LINES_AT_ONCE)
    rewriter = options.load_rewriter(args)
    tally = options.Tally()
    for lines in batches:
        results = rewriter.rewrite(lines, args.n, protect=args.protect, wording=args.wording)
        for result in results:
            if args.json:
                options.print_json(result.to_json())
            else:
                print("\t".join(rewrite.text for rewrite in result.rewrites) or result.source)
        sys.stdout.flush()
        tally.add(map(_why_kept, results))
    tally.report()


def _why_kept(result: tgls.Result) -> str | None:
    """A line that was rewritten in part is named too, if a sentence of it could not be read."""
    if result.rewrites and result.reason == "no_safe_rewrite":
        return None
    return f"{result.reason} ({result.refused_by})" if result.refused_by else result.reason
