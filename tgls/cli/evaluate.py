"""`tgls evaluate`: scores a model on a file of sources, with or without references."""

import argparse
import os
from pathlib import Path

import tgls
from tgls.cli import options
from tgls.corpus.readers import read_examples
from tgls.errors import UserError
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
    options.add_precision(parser, "the model's own")
    options.add_device(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    examples, params = read_examples(args.file), options.settings(args).evaluate
    if args.outputs:
        _require_writable(args.outputs, args.file)
    from tgls.evaluation.report import build_report
    from tgls.models.device import find_device

    rewriter = tgls.load(args.model, device=args.device, precision=args.precision)
    outputs = []
    with progress("rewrite", len(examples), "sentences") as bar:
        for first in range(0, len(examples), SOURCES_AT_ONCE):
            sources = [example.source for example in examples[first : first + SOURCES_AT_ONCE]]
            outputs += [result.text for result in rewriter.rewrite(sources)]
            bar.update(len(sources))
    if args.outputs:
        write_text(args.outputs, "".join(f"{output}\n" for output in outputs))
    device = find_device(args.device)
    report = build_report(args.model, examples, outputs, params, device, args.precision)
    if args.json:
        options.print_json(report.to_json())
    else:
        print(report.summary())


def _require_writable(path: Path, source: Path) -> None:
    is_input = path.exists() and path.samefile(source)
    if is_input or path.is_dir() or not os.access(path.parent, os.W_OK):
        raise UserError(
            f"Cannot write the rewrites to {path}.\n"
            "Give --outputs a file other than the input, in a folder that you can write to."
        )
