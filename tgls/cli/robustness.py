"""`tgls robustness`: whether a classifier or a router changes its answer with the wording."""

import argparse
import sys
from contextlib import redirect_stdout
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from tgls.cli import jobs, options
from tgls.corpus.entity_markup import without_word_markup
from tgls.corpus.rows import writing
from tgls.errors import Held, UserError
from tgls.jobs.tables import read_texts
from tgls.jobs.targets import load_target
from tgls.runtime.extras import require_extra
from tgls.text.limits import check_count

if TYPE_CHECKING:
    from tgls.jobs.robustness import Rate, Robustness

LABELS_NAMED = 10


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "robustness", help="test whether a classifier changes its answer with the wording"
    )
    options.add_model(parser)
    parser.add_argument("file", type=Path, metavar="FILE", help="lines, a table or Rasa's NLU data")
    parser.add_argument(
        "--predict",
        required=True,
        metavar="TARGET",
        help="module:function from texts to labels, or an MLflow model's address",
    )
    parser.add_argument("--text-column", metavar="C", help="the column of texts (default: text)")
    parser.add_argument("-n", type=int, default=1, help="rewrites of each text (default: 1)")
    options.add_output(
        parser, "where the report goes (default: %(default)s)", default=Path("robustness.html")
    )
    parser.add_argument(
        "--max-flips",
        type=_share,
        metavar="SHARE",
        help="exit with 3 if more than this share of the tested texts flip, such as 0.05",
    )
    jobs.add_sample(parser)
    options.add_rewriting(parser)
    options.add_json(parser, "the rates and every case")


def run(args: argparse.Namespace) -> None:
    require_extra("`tgls robustness`", "jinja2")
    from tgls.jobs.robustness import measure
    from tgls.reporting.rendering import render

    check_count(args.n)
    if args.out.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"The report is a web page, and {args.out} is not.\nEnd its name in .html.")
    rows = _first_rows(args.file, args.text_column, args.sample)
    options.require_output(args.out, "-o", args.file, args.feedback)
    with redirect_stdout(sys.stderr):  # What the target prints must not mix with the results.
        target = load_target(args.predict)
        answers = target.answers(rows)  # A faulty target shows before any rewriting.
        job = jobs.start_job(args)
        found = measure(rows, answers, job.rewrite(rows, args.n), target)
    version = job.rewriter.version
    names = {"target": args.predict, "file": str(args.file), "model": args.model}
    page = render(
        "robustness.html", found=found, max_flips=args.max_flips, version=version, **names
    )
    with writing(args.out) as partial:
        partial.write_text(page, encoding="utf-8", errors="replace")
    job.finish()
    if args.json:
        options.print_json({"model_version": version} | found.to_json())
    else:
        _print_summary(found, args.out)
    if objection := found.objection(args.max_flips):
        raise Held(f"{objection} See {args.out}.")


def _share(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError("give a share from 0 to 1, such as 0.05 for 5%")
    return float(text)


def _first_rows(path: Path, column: str | None, sample: int | None) -> dict[str, int]:
    """Each distinct text, without its entity markup, and the first row that has it."""
    rows: dict[str, int] = {}
    for number, text in read_texts(path, column, sample)[1].items():
        if text.strip():
            rows.setdefault(without_word_markup(text), number)
    return rows


def _print_summary(found: "Robustness", out: Path) -> None:
    texts, tested, _ = found.overall
    print(f"Tested {tested:,} of {texts:,} distinct texts ({tested / texts:.0%}).")
    for reason, count in found.untested.items():
        print(f"  {count:6} not tested: {reason}")
    if tested:
        print(f"Flipped: {_rate(found.overall)}, with a 95% interval.")
    for label, rate in islice(found.by_label.items(), LABELS_NAMED):
        if rate.flipped:
            print(f"  {label}: {_rate(rate)}")
    print(f"The report, with each flip, is {out}.")


def _rate(rate: "Rate") -> str:
    low, high = rate.interval
    return f"{rate.flipped:,} of {rate.tested:,}, {rate.share:.1%} [{low:.1%}, {high:.1%}]"
