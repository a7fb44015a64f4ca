"""`tgls evaluate`: scores a model on a file of sources, with or without references."""

import argparse
import sys
from pathlib import Path

from tgls.addresses import find_model
from tgls.cli import options
from tgls.corpus.readers import read_examples
from tgls.errors import UserError
from tgls.reporting.figures import figure_lines
from tgls.runtime.extras import require_build
from tgls.runtime.files import write_text


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("evaluate", help="score a model, beside copying the input")
    options.add_model(parser)
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="columns source and, optionally, reference"
    )
    parser.add_argument(
        "--outputs", type=Path, metavar="FILE", help="also write the rewrites here, one a line"
    )
    parser.add_argument(
        "--judges",
        type=Path,
        metavar="DIR",
        help="a formality model's judges (default: the folder `judges` beside the model)",
    )
    options.add_settings(parser)
    options.add_wording(parser)
    options.add_threshold(parser)
    options.add_json(parser, "the scores")
    options.add_precision(parser)
    options.add_device(parser)


def run(args: argparse.Namespace) -> None:
    require_build("`tgls evaluate`")
    examples, params = read_examples(args.file), options.settings(args)
    if args.outputs:
        options.require_output(args.outputs, "--outputs", args.file)
    from tgls.evaluation.outputs import rewrite_all
    from tgls.evaluation.report import build_report
    from tgls.models.device import find_device
    from tgls.models.pretrained import locate
    from tgls.rewriter import Rewriter
    from tgls.store.judges import has_judges
    from tgls.store.manifest import read_manifest

    model = find_model(args.model)
    judges = args.judges or model.resolve().parent / "judges"
    manifest = read_manifest(model)
    if manifest.task == "formality" and not has_judges(judges):
        remedy = f"Give --judges the folder artifacts/judges of a {manifest.task} workspace."
        if args.judges:
            raise UserError(f"{judges} holds no judges of {manifest.task}.\n{remedy}")
        print(f"With no judges, {manifest.task} itself is not scored. {remedy}", file=sys.stderr)
    sources = [example.source for example in examples]
    rewriter = Rewriter(model, args.device, args.precision, args.threshold)
    causal = locate(params.models.causal)  # A failed download must not cost the rewriting.
    results = rewrite_all(rewriter, sources, "rewrite", wording=args.wording)
    outputs = [result.text for result in results]
    if args.outputs:
        write_text(args.outputs, "".join(" ".join(text.splitlines()) + "\n" for text in outputs))
    device = find_device(args.device)
    report = build_report(
        model,
        examples,
        outputs,
        params.evaluate,
        device,
        args.precision,
        judges=judges,
        wording=args.wording,
        causal=causal,
    )
    if args.json:
        options.print_json(report.to_json())
        return
    for label, line in ({"Rows": len(examples)} | figure_lines(report.to_json())).items():
        print(f"{label:<20}{line}")
