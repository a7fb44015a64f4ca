"""`tgls augment`: labelled rows in, extra rows out."""

import argparse
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import tgls
from tgls.augmentation.labelled import Labelled, complete, labelled_rows, labels, require_classes
from tgls.cli import options
from tgls.corpus.rows import Rows, read_rows, require_writable, write_rows
from tgls.corpus.tables import name_key
from tgls.corpus.typed import Numeral
from tgls.errors import UserError

ADDED_COLUMNS = ("tgls_parent_row", "tgls_model_version")
MAX_EXTRA_ROWS = 32  # for one row


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("augment", help="make extra rows for a labelled table")
    parser.add_argument("model", metavar="MODEL", help="a model folder or models:/name@alias")
    parser.add_argument("file", type=Path, metavar="FILE", help="the labelled rows")
    parser.add_argument("--text-column", required=True, metavar="C", help="the text to rewrite")
    parser.add_argument("--label-column", required=True, metavar="L", help="the class of each row")
    parser.add_argument("-n", type=int, default=1, help="extra rows for each row (default: 1)")
    parser.add_argument(
        "-o",
        dest="out",
        type=Path,
        required=True,
        metavar="OUT",
        help="where the extra rows go: .csv, .tsv, .jsonl, .parquet or .xlsx",
    )
    parser.add_argument(
        "--evaluate", type=Path, metavar="TEST", help="measure on these rows whether it helps"
    )
    options.add_protect(parser)
    options.add_wording(parser)
    options.add_json(parser, "the counts and the measurement")
    options.add_precision(parser, "the model's own")
    options.add_device(parser)


def run(args: argparse.Namespace) -> None:
    table, rows, test = _checked_inputs(args)
    from tgls.augmentation import benefit
    from tgls.augmentation.classifier import Classifier
    from tgls.augmentation.selection import OFFERED_PER_ROW, select
    from tgls.rewriter import rewrite_all

    warnings = benefit.doubts(rows, test)
    if len(labels(rows)) == 1:
        warnings.append("Every row has the same label, so no rewrite is checked for a moved one.")
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr)
    rewriter = tgls.load(args.model, device=args.device, precision=args.precision)
    texts = list(dict.fromkeys(row.text for row in complete(rows)))
    offered = OFFERED_PER_ROW * args.n
    found = rewrite_all(rewriter, texts, "rewrite", offered, args.protect, args.wording)
    results = dict(zip(texts, found, strict=True))
    print("Fitting a classifier to the original rows.", file=sys.stderr)
    classifier = Classifier(rows)
    selection = select(rows, results, args.n, classifier)
    column, written = table.index(args.text_column), []
    for parent, text in selection.extras:
        written.append([*table.rows[parent], Numeral(parent + 1), rewriter.version])
        written[-1][column] = text
    if defused := write_rows(args.out, [*table.names, *ADDED_COLUMNS], written):
        warnings.append(options.apostrophe_warning(defused, args.out))
        print(f"warning: {warnings[-1]}", file=sys.stderr)

    report: dict[str, Any] = {
        "rows": len(rows),
        "requested": args.n * len(rows),
        "written": len(written),
        "shortfall": selection.shortfall,
        "model_version": rewriter.version,
        "warnings": warnings,
        "evaluation": None,
    }
    if not args.json:
        print(f"Wrote {len(written)} of {report['requested']} extra rows to {args.out}.")
        for reason, count in selection.shortfall.items():
            print(f"  {count:6} missing: {reason}")
    if test:
        print("Fitting it again with duplicates, and with the extra rows.", file=sys.stderr)
        marks = benefit.mark_training_sets(rows, selection.extras, complete(test))
        measured = benefit.compare({"none": benefit.mark(classifier, complete(test)), **marks})
        report["evaluation"] = measured.to_json()
        if not args.json:
            print(measured.summary())
    if args.json:
        options.print_json(report)


def _checked_inputs(args: argparse.Namespace) -> tuple[Rows, list[Labelled], list[Labelled]]:
    """Reads the table, its rows and the test rows, and checks them before a model loads."""
    if find_spec("sklearn") is None:
        raise UserError(
            "`tgls augment` needs scikit-learn, which is not installed.\n"
            "Install the extra tgls[all]: in the source folder, run `pip install '.[all]'`."
        )
    if not 1 <= args.n <= MAX_EXTRA_ROWS:
        raise UserError(
            f"Cannot make {args.n} extra rows for each row.\nGive -n 1 to {MAX_EXTRA_ROWS}."
        )
    columns = (args.text_column, args.label_column)
    table = read_rows(args.file, columns)
    rows = labelled_rows(table, *columns)
    require_classes(rows, args.file)
    _require_free_names(table)
    test = []
    if args.evaluate:
        test = labelled_rows(read_rows(args.evaluate, columns), *columns)
        _require_measurable(rows, test, args.file, args.evaluate)
    require_writable(args.out, table.names)
    options.require_output(args.out, "-o", filter(None, (args.file, args.evaluate)))
    return table, rows, test


def _require_free_names(table: Rows) -> None:
    for name in table.names:
        if name_key(name) in map(name_key, ADDED_COLUMNS):
            raise UserError(
                f'{table.path} has a column "{name}", which `tgls augment` adds.\n'
                "Augment the original rows, not earlier extra rows; or rename the column."
            )


def _require_measurable(
    rows: Sequence[Labelled], test: Sequence[Labelled], file: Path, test_file: Path
) -> None:
    if len(labels(rows)) == 1:
        raise UserError(
            f"{file} has only one label, so there is no accuracy to measure.\n"
            "Add rows of the other classes, or leave out --evaluate."
        )
    if labels(rows).isdisjoint(labels(test)):
        raise UserError(
            f'{test_file} shares no label with {file} ("{min(labels(test))[:40]}" against '
            f'"{min(labels(rows))[:40]}").\nSpell the labels alike in both files.'
        )
