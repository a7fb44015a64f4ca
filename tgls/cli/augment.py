"""`tgls augment`: labelled rows in, extra rows out."""

import argparse
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import tgls
from tgls.augmentation.labelled import Labelled, complete, labelled_rows, labels, require_classes
from tgls.augmentation.offsets import Offsets
from tgls.augmentation.output import SUFFIXES, Output
from tgls.augmentation.parents import Parent, read_parents
from tgls.cli import options
from tgls.corpus import rasa
from tgls.corpus.entity_markup import without_markup
from tgls.corpus.rows import Rows, read_rows
from tgls.errors import UserError

MAX_EXTRA_ROWS = 32  # for one row


class Inputs(NamedTuple):
    parents: list[Parent]
    rows: list[Labelled]  # the text and label of each parent
    test: list[Labelled]
    output: Output
    warnings: list[str]


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("augment", help="make extra rows for a labelled table")
    parser.add_argument("model", metavar="MODEL", help="a model folder or models:/name@alias")
    parser.add_argument("file", type=Path, metavar="FILE", help="a table, or Rasa's NLU data")
    parser.add_argument(
        "--text-column", default=rasa.TEXT, metavar="C", help="the text to rewrite (default: text)"
    )
    parser.add_argument(
        "--label-column",
        default=rasa.INTENT,
        metavar="L",
        help="the class of each row (default: intent)",
    )
    parser.add_argument("-n", type=int, default=1, help="extra rows for each row (default: 1)")
    parser.add_argument(
        "-o",
        dest="out",
        type=Path,
        required=True,
        metavar="OUT",
        help=f"where the extra rows go: {SUFFIXES}",
    )
    parser.add_argument(
        "--evaluate", type=Path, metavar="TEST", help="measure on these rows whether it helps"
    )
    options.add_protect(parser)
    options.add_wording(parser)
    options.add_feedback(parser)
    options.add_json(parser, "the counts and the measurement")
    options.add_precision(parser, "the model's own")
    options.add_device(parser)


def run(args: argparse.Namespace) -> None:
    parents, rows, test, output, warnings = _checked_inputs(args)
    from tgls.augmentation import benefit
    from tgls.augmentation.classifier import Classifier
    from tgls.augmentation.offers import offered_rewrites
    from tgls.augmentation.selection import OFFERED_PER_ROW, select

    warnings += benefit.doubts(rows, test)
    if len(labels(rows)) == 1:
        warnings.append("Every row has the same label, so no rewrite is checked for a moved one.")
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr)
    rewriter = tgls.load(
        args.model, device=args.device, precision=args.precision, feedback=args.feedback
    )
    usable = (parent for parent, row in zip(parents, rows, strict=True) if not row.gap)
    offered = OFFERED_PER_ROW * args.n
    results = offered_rewrites(rewriter, usable, offered, args.protect, args.wording)
    print("Fitting a classifier to the original rows.", file=sys.stderr)
    classifier = Classifier(rows)
    selection = select(
        rows, results, args.n, classifier, lambda row, text: parents[row].keeps_entities(text)
    )
    if defused := output.write(selection.extras, rewriter.version):
        warnings.append(options.apostrophe_warning(defused, args.out))
        print(f"warning: {warnings[-1]}", file=sys.stderr)

    report: dict[str, Any] = {
        "rows": len(rows),
        "requested": args.n * len(rows),
        "written": len(selection.extras),
        "shortfall": selection.shortfall,
        "model_version": rewriter.version,
        "warnings": warnings,
        "evaluation": None,
    }
    if not args.json:
        print(f"Wrote {report['written']} of {report['requested']} extra rows to {args.out}.")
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


def _checked_inputs(args: argparse.Namespace) -> Inputs:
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
    table, rows = _read_labelled(args.file, args)
    require_classes(rows, args.file)
    column = table.index(args.text_column)
    offsets = Offsets(table, column)
    parents = read_parents(table, column, offsets)
    rows = [Labelled(own.text.strip(), row.label) for own, row in zip(parents, rows, strict=True)]
    test = []
    if args.evaluate:
        _, marked = _read_labelled(args.evaluate, args)
        test = [Labelled(without_markup(text).strip(), label) for text, label in marked]
        _require_measurable(rows, test, args.file, args.evaluate)
    output = Output(args.out, table, parents, rows)
    output.check()
    options.require_output(args.out, "-o", filter(None, (args.file, args.evaluate, args.feedback)))
    return Inputs(parents, rows, test, output, offsets.warnings)


def _read_labelled(path: Path, args: argparse.Namespace) -> tuple[Rows, list[Labelled]]:
    columns = (args.text_column, args.label_column)
    table = read_rows(path, columns, "Name its columns with --text-column and --label-column.")
    return table, labelled_rows(table, *columns)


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
