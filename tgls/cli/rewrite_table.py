"""`tgls rewrite -o OUT`: a table in, and the table with its rewrites or a review sheet out."""

import argparse
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from tgls.cli import jobs, options
from tgls.corpus.rows import Rows, require_writable, write_rows
from tgls.errors import UserError, warn
from tgls.jobs import tables
from tgls.results import Result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("tables")
    group.add_argument("--text-column", metavar="C", help="the column to rewrite (default: text)")
    options.add_output(
        group, "write FILE with its rewrites here: .csv, .tsv, .jsonl, .parquet or .xlsx"
    )
    group.add_argument(
        "--review",
        action="store_true",
        help="make OUT a sheet for reviewers to fill in, which --feedback reads",
    )
    jobs.add_sample(group)


def is_asked(args: argparse.Namespace) -> bool:
    return bool(args.out or args.text_column or args.review or args.sample)


def run(args: argparse.Namespace) -> None:
    if args.file == "-" or not args.out:
        raise UserError(
            "Rewriting a table takes a file to read and a file to write.\n"
            "Run `tgls rewrite MODEL FILE --text-column C -o OUT`."
        )
    table, texts = tables.read_texts(Path(args.file), args.text_column, args.sample)
    options.require_output(args.out, "-o", table.path, args.feedback)
    if args.review:
        _write_review(args, texts)
    else:
        _write_table(args, table, texts)


def _write_table(args: argparse.Namespace, table: Rows, texts: Mapping[int, str]) -> None:
    names = tables.rewritten_columns(table, args.n)
    require_writable(args.out, table.names, table.rows)
    job = jobs.start_job(args)
    by_text = job.rewrite(texts.values(), args.n)
    results = {number: by_text[text] for number, text in texts.items()}
    rows = tables.rewritten_rows(table, results, args.n, job.rewriter.version)
    if defused := write_rows(args.out, names, rows, table.types):
        warn(options.apostrophe_warning(defused, args.out))
    job.finish()
    _report(args, results.values(), "rows", len(rows))


def _write_review(args: argparse.Namespace, texts: Mapping[int, str]) -> None:
    if args.out.exists():
        raise UserError(
            f"{args.out} exists, and may hold reviewers' verdicts.\n"
            "Give -o another name, or delete the file."
        )
    require_writable(args.out, tables.REVIEW_COLUMNS)
    first_rows = tables.sentences_to_review(texts)
    job = jobs.start_job(args)
    results = job.rewrite(first_rows, args.n)
    rows = tables.review_rows(first_rows, results)
    # A reviewer's spreadsheet hides any apostrophe, and --feedback takes it off.
    write_rows(args.out, tables.REVIEW_COLUMNS, rows)
    job.finish()
    _report(args, results.values(), "sentences", len(rows))
    if not args.json:
        print(f"Write good or bad in its column verdict, and then pass --feedback {args.out}.")


def _report(args: argparse.Namespace, results: Iterable[Result], unit: str, written: int) -> None:
    reasons = [None if result.rewrites else result.reason for result in results]
    unchanged = dict(Counter(filter(None, reasons)).most_common())
    read, rewritten = len(reasons), reasons.count(None)
    if args.json:
        counts = {"read": read, "rewritten": rewritten, "written": written}
        options.print_json(counts | {"unchanged": unchanged})
        return
    print(f"Rewrote {rewritten:,} of {read:,} {unit}, and wrote {written:,} rows to {args.out}.")
    for reason, count in unchanged.items():
        print(f"  {count:6} unchanged: {reason}")
