"""`tgls explain`: the edits and scores behind a pseudo-reference."""

import argparse
from contextlib import chdir
from pathlib import Path

from tgls.cli import options
from tgls.config import load_params
from tgls.errors import UserError
from tgls.ops.workspace.root import require_todays_pipeline
from tgls.runtime.extras import require_build
from tgls.store.layout import CRITIC, LM, MINED, REFERENCES


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("explain", help="show how search reached a pseudo-reference")
    parser.add_argument("sentence", metavar="SENTENCE", help="a source, or its pseudo-reference")
    options.add_workspace(parser)
    options.add_json(parser, "the steps")
    options.add_device(parser)


def run(args: argparse.Namespace) -> None:
    require_build("`tgls explain`")
    if not (args.workspace / REFERENCES).exists():
        raise UserError(
            f"{args.workspace.resolve()} has no pseudo-references.\n"
            "Name a workspace with --workspace, and train it with `tgls run` or `dvc pull`."
        )
    from tgls.evaluation.explanation import find_outcome, steps_of
    from tgls.models.device import find_device
    from tgls.stages.search import load_objective
    from tgls.tasks.choosing import recipe_of

    with chdir(args.workspace):
        if Path("dvc.yaml").exists():
            require_todays_pipeline(Path())
        params = load_params(Path("params.yaml"))
        recipe, device = recipe_of(params, MINED), find_device(args.device)
        outcome = find_outcome(REFERENCES, args.sentence, recipe)
        objective = load_objective(LM, CRITIC, MINED, params, device)
    steps = steps_of(outcome, objective)
    if args.json:
        facts = {name: outcome[name] for name in ("source", "positives", "proposed", "accepted")}
        options.print_json(facts | {"steps": [step._asdict() for step in steps]})
        return
    print(f"{'edit':<12}" + "".join(f"{n:>11}" for n in ("objective", *steps[0].scores)))
    for edit, text, total, scores in steps:
        print(f"{edit:<12}" + "".join(f"{n:11.3f}" for n in (total, *scores.values())), "", text)
    print(f"\nSearch accepted {outcome['accepted']} of its {outcome['proposed']} proposals.")
    if not outcome["positives"]:
        print("It found nothing safe that scores above the source.")
    for text in outcome["positives"][1:]:
        print(f"It also kept: {text}")
