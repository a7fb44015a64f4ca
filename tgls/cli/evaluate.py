"""`tgls evaluate`: scores a model on a file of sources, with or without references."""

import argparse
from pathlib import Path

import tgls
from tgls.cli import options
from tgls.corpus.readers import read_examples
from tgls.files import write_text
from tgls.progress import progress

SOURCES_AT_ONCE = 256


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("evaluate", help="score a model, beside copying the input")
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model folder")
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="columns source and, optionally, reference"
    )
    parser.add_argument(
        "--outputs", type=Path, metavar="FILE", help="also write the rewrites here, one a line"
    )
    options.add_settings(parser)
    options.add_json(parser, "the scores")
    options.add_device(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    examples, params = read_examples(args.file), options.settings(args).evaluate
    from tgls.evaluation.report import build_report
    from tgls.models.device import find_device

    rewriter, outputs = tgls.load(args.model, device=args.device), []
    with progress("rewrite", len(examples), "sentences") as bar:
        for first in range(0, len(examples), SOURCES_AT_ONCE):
            sources = [example.source for example in examples[first : first + SOURCES_AT_ONCE]]
            outputs += [result.text for result in rewriter.rewrite(sources)]
            bar.update(len(sources))
    if args.outputs:
        write_text(args.outputs, "".join(f"{output}\n" for output in outputs))
    report = build_report(args.model, examples, outputs, params, find_device(args.device))
    if args.json:
        options.print_json(report.to_json())
    else:
        print(report.summary())
