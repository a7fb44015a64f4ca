"""`tgls compare`: scores two models on the gate's set, with one judge."""

import argparse
from pathlib import Path

from tgls.addresses import find_model, is_starter
from tgls.cli import options


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("compare", help="score two models on the gate's sentences")
    parser.add_argument(
        "a", metavar="A", help="a version's number, an alias, an address, a folder or starter:TASK"
    )
    parser.add_argument("b", metavar="B", help="the model to hold it against")
    options.add_workspace(parser)
    options.add_json(parser, "the figures")


def run(args: argparse.Namespace) -> None:
    here = Path.cwd()
    with options.in_workspace(args.workspace, "compare") as (root, params):
        from tgls.evaluation.gate import describe
        from tgls.evaluation.intervals import Figure
        from tgls.ops.registry.scoring import compare

        a, b = (_folder(text, here, root, params.gate.model_name) for text in (args.a, args.b))
        result = compare(root, params, a, b)
    if args.json:
        options.print_json({"a": args.a, "b": args.b} | result)
        return
    options.print_figures(result["figures"], {"a": args.a, "b": args.b})
    if gap := result["difference"]:
        words = describe(Figure(gap["value"], gap["low"], gap["high"]), gap["name"])
        print(f"{args.a} against {args.b}, on {result['sentences']} sentences: {words}.")


def _folder(text: str, here: Path, root: Path, name: str) -> Path:
    """Finds or fetches a model. A number is always a version; for other names a folder wins."""
    if is_starter(text):
        return find_model(text)
    if text.isdecimal() or not (here / text).is_dir():
        from tgls.ops.registry.fetch import fetch
        from tgls.ops.registry.versions import full_address

        if (address := full_address(text, name)).startswith("models:"):
            return fetch(address, root)
    return here / text
