"""What the commands that rewrite a whole file share."""

import argparse
import sys
from importlib.util import find_spec

from tgls.cli import options
from tgls.errors import UserError
from tgls.jobs.resuming import Job
from tgls.runtime.files import digest


def require_extra(command: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise UserError(
            f"`tgls {command}` needs packages that are not installed.\n"
            "Install the extra tgls[all]: in the source folder, run `pip install '.[all]'`."
        )


def start_job(args: argparse.Namespace) -> Job:
    """Loads the model that the arguments name, to work towards their output file."""
    settings = digest([args.precision, args.threshold], filter(None, [args.feedback]))
    return Job(options.load_rewriter(args), args.out, args.protect, args.wording, settings)


def warn(warning: str) -> None:
    print(f"warning: {warning}", file=sys.stderr)
