"""`tgls augment`: labelled rows in, extra rows out."""

import argparse
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from tgls.augmentation.labelled import Labelled, complete, labelled_rows, labels, require_classes
from tgls.augmentation.output import SUFFIXES, Output
from tgls.augmentation.parents import Parent, read_parents
from tgls.cli import jobs, options
from tgls.corpus import rasa
from tgls.corpus.entity_markup import without_markup
from tgls.corpus.rows import Rows, read_rows
from tgls.errors import UserError, warn
from tgls.results import Result
from tgls.runtime.extras import require_extra

if TYPE_CHECKING:
    from tgls.augmentation.classifier import Classifier
    from tgls.augmentation.selection import Selection
    from tgls.jobs.resuming import Job

MAX_EXTRA_ROWS = 32  # for one row


class Inputs(NamedTuple):
    parents: list[Parent]
    rows: list[Labelled]  # the text and label of each parent
    test: list[Labelled]
    output: Output
    corpus: list[str]  # the sentences of --unlabelled


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("augment", help="make extra rows for a labelled table")
    options.add_model(parser)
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
    options.add_output(parser, f"where the extra rows go: {SUFFIXES}", required=True)
    parser.add_argument(
        "--evaluate", type=Path, metavar="TEST", help="measure on these rows whether it helps"
    )
    parser.add_argument(
        "--unlabelled",
        type=Path,
        metavar="CORPUS",
        help="also take up to -n of each row's nearest sentences from this corpus",
    )
    parser.add_argument(
        "--balance", action="store_true", help="fill no class beyond the size of the largest"
    )
    options.add_rewriting(parser)
    options.add_json(parser, "the counts and the measurement")


def run(args: argparse.Namespace) -> None:
    inputs = _checked_inputs(args)
    from tgls.augmentation import benefit
    from tgls.augmentation.classifier import Classifier
    from tgls.augmentation.selection import Selection, balanced

    rows, test = inputs.rows, complete(inputs.test)
    warnings = benefit.doubts(rows, inputs.test)
    if len(labels(rows)) == 1:
        warnings.append("Every row has the same label, so no rewrite is checked for a moved one.")
    for warning in warnings:
        warn(warning)
    job = jobs.start_job(args)
    print(f"Fitting a classifier to {len(labels(rows)):,} labels.", file=sys.stderr)
    classifier = Classifier(rows)
    found = _nearest(inputs, args) if inputs.corpus else Selection([], Counter())
    selection = found + _rewrites(inputs, args, classifier, job, found)
    if args.balance:
        selection = balanced(selection, rows)
    extras = sorted(selection.extras, key=lambda extra: extra.parent)
    from_corpus = set(found.extras).intersection(extras)
    if defused := inputs.output.write(extras, job.rewriter.version, from_corpus):
        warnings.append(options.apostrophe_warning(defused, args.out))
        warn(warnings[-1])

    report: dict[str, Any] = {
        "rows": len(rows),
        "requested": len(extras) + selection.shortfall.total(),
        "written": len(extras),
        "from_unlabelled": len(from_corpus),
        "shortfall": dict(selection.shortfall.most_common()),
        "model_version": job.rewriter.version,
        "warnings": warnings,
        "evaluation": None,
    }
    if not args.json:
        print(f"Wrote {report['written']} of {report['requested']} extra rows to {args.out}.")
        if args.unlabelled:
            print(f"  {len(from_corpus):6} are from {args.unlabelled}")
        for reason, count in selection.shortfall.most_common():
            print(f"  {count:6} missing: {reason}")
    if test:
        print("Fitting it again with duplicates, and with the extra rows.", file=sys.stderr)
        marks = benefit.mark_training_sets(rows, extras, test)
        measured = benefit.compare({"none": benefit.mark(classifier, test), **marks})
        report["evaluation"] = measured.to_json()
        if not args.json:
            print(measured.summary())
    job.finish()
    if args.json:
        options.print_json(report)


def _nearest(inputs: Inputs, args: argparse.Namespace) -> "Selection":
    from tgls.augmentation.neighbours import nearest_sentences
    from tgls.augmentation.unlabelled import load_encoder

    parents, rows = inputs.parents, inputs.rows
    annotated = {row.label for parent, row in zip(parents, rows, strict=True) if parent.entities}
    return nearest_sentences(rows, inputs.corpus, args.n, load_encoder(args.device), annotated)


def _rewrites(
    inputs: Inputs,
    args: argparse.Namespace,
    classifier: "Classifier",
    job: "Job",
    earlier: "Selection",
) -> "Selection":
    from tgls.augmentation.selection import OFFERED_PER_ROW, needed_for_balance, select

    def keeps_entities(row: int, rewrite: str) -> bool:
        return inputs.parents[row].keeps_entities(rewrite)

    terms: dict[str, list[str]] = defaultdict(list)
    for parent, row in zip(inputs.parents, inputs.rows, strict=True):
        if not row.gap:
            terms[row.text] += parent.terms
    results: dict[str, Result] = {}
    tries = 1  # It doubles, so that a class whose rows seldom get a rewrite takes few turns.
    while True:
        chosen = select(inputs.rows, results, args.n, classifier, keeps_entities, earlier.extras)
        texts = [text for text in terms if text not in results]
        if args.balance:
            texts = needed_for_balance(inputs.rows, (earlier + chosen).extras, results, tries)
        if not texts:
            return chosen
        results |= job.rewrite_keeping({t: terms[t] for t in texts}, OFFERED_PER_ROW * args.n)
        tries *= 2


def _checked_inputs(args: argparse.Namespace) -> Inputs:
    """Reads the table, its rows and the test rows, and checks them before a model loads."""
    require_extra("`tgls augment`", "sklearn")
    if not 1 <= args.n <= MAX_EXTRA_ROWS:
        raise UserError(
            f"Cannot make {args.n} extra rows for each row.\nGive -n 1 to {MAX_EXTRA_ROWS}."
        )
    table, rows = _read_labelled(args.file, args)
    require_classes(rows, args.file)
    parents = read_parents(table, table.index(args.text_column))
    rows = [Labelled(own.text.strip(), row.label) for own, row in zip(parents, rows, strict=True)]
    test = []
    if args.evaluate:
        _, marked = _read_labelled(args.evaluate, args)
        test = [Labelled(without_markup(text).strip(), label) for text, label in marked]
        _require_measurable(rows, test, args.file, args.evaluate)
    output = Output(args.out, table, parents, rows)
    output.check()
    options.require_output(args.out, "-o", args.file, args.evaluate, args.feedback, args.unlabelled)
    corpus = []
    if args.unlabelled:
        from tgls.augmentation.unlabelled import read_unlabelled

        corpus = read_unlabelled(args.unlabelled, args.text_column, [*rows, *test])
    return Inputs(parents, rows, test, output, corpus)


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
