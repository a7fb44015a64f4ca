"""What the commands that rewrite a whole file share."""

import argparse

from tgls.cli import options
from tgls.jobs.resuming import Job
from tgls.runtime.files import digest


def add_sample(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--sample",
        type=options.positive,
        metavar="N",
        help="take only this many distinct texts: a random choice, but the same each time",
    )


def start_job(args: argparse.Namespace) -> Job:
    """Loads the model that the arguments name, to work towards their output file."""
    settings = digest([args.precision, args.threshold], filter(None, [args.feedback]))
    return Job(options.load_rewriter(args), args.out, args.protect, args.wording, settings)
