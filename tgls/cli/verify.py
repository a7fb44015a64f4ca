"""`tgls verify`: the guards and scores, for anyone's rewrites."""

import argparse
import sys
from collections import Counter
from dataclasses import asdict
from pathlib import Path

from tgls.addresses import find_model
from tgls.cli import options
from tgls.corpus.readers import read_columns
from tgls.errors import UserError
from tgls.plugins import load_plugins
from tgls.text.pair import Pair


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("verify", help="check anyone's rewrites against the guards")
    parser.add_argument("file", type=Path, metavar="FILE", help="columns source and rewrite")
    parser.add_argument(
        "--new-words",
        action="store_true",
        help="let rewrites change content words, and leave those to the entailment guard",
    )
    parser.add_argument(
        "--model", metavar="MODEL", help="use this model's guards, terms and synonyms"
    )
    options.add_protect(parser)
    options.add_settings(parser)
    options.add_json(parser, "each row's verdict and scores")
    options.add_device(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    if args.model and args.params:
        raise UserError("--model and --params each choose the guards.\nGive only one of them.")
    params, rows = options.settings(args), read_columns(args.file, ["source", "rewrite"])
    from tgls.evaluation.verification import verify
    from tgls.manifest import ENTAILMENT, FLUENCY, check_files, read_manifest
    from tgls.models.causal import FrozenCausalModel
    from tgls.models.device import find_device
    from tgls.models.pretrained import locate
    from tgls.search.assembly import entailment_folder
    from tgls.search.guarding import build_checks
    from tgls.search.recipe import Recipe
    from tgls.stored import read_recipe
    from tgls.style.choices import Choices

    if args.model:
        manifest = read_manifest(model := find_model(args.model))
        check_files(model, manifest)
        recipe, precision, causal = (
            read_recipe(model, manifest),
            manifest.precision,
            model / FLUENCY,
        )
        entailment = model / ENTAILMENT if manifest.guards.min_entailment else None
    else:
        plugins = load_plugins(params.task, params.plugins)
        recipe = Recipe(params.guards, {}, Choices() if params.formality else None, plugins=plugins)
        precision, causal = params.precision.inference, locate(params.models.causal)
        entailment = entailment_folder(params)
    device, rules = find_device(args.device), recipe.guards(args.protect)
    guards = [
        *(guard for guard in rules if not (args.new_words and guard.name == "content")),
        *build_checks(entailment, recipe.settings, device, precision),
    ]
    lm = FrozenCausalModel(causal, device, precision, None)
    verdicts = verify(guards, lm, [Pair(row["source"], row["rewrite"]) for row in rows], recipe)
    for verdict in verdicts:
        if args.json:
            options.print_json(asdict(verdict))
        else:
            why = f" ({', '.join(verdict.violations)})" if verdict.violations else ""
            print(f"{verdict.status}{why}\t{' '.join(verdict.rewrite.split())}")
    counts = Counter(verdict.status for verdict in verdicts)
    print(", ".join(f"{count} {status}" for status, count in counts.items()), file=sys.stderr)
