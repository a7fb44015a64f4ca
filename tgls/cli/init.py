"""`tgls init`: checks a corpus and makes a workspace around it."""

import argparse
import shlex
import sys
from pathlib import Path

from tgls.config import PROFILES, load_params, profile_path
from tgls.errors import UserError
from tgls.ops.requirements import require_pipeline_tools


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("init", help="make a workspace for a corpus")
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    parser.add_argument(
        "--data", type=Path, required=True, metavar="FILE", help="plain lines, CSV or TSV"
    )
    parser.add_argument("--text-column", metavar="C", help="the column that holds the sentences")
    parser.add_argument("--profile", choices=PROFILES, default="cpu", help="(default: cpu)")
    parser.add_argument(
        "--references",
        type=Path,
        metavar="FILE",
        help="validation pairs, in the columns source and reference",
    )
    parser.add_argument(
        "--pairs", type=Path, metavar="FILE", help="pairs to train on as well, in the same columns"
    )
    parser.add_argument(
        "--precision",
        choices=("fp32", "bf16", "int8"),
        help="(default: whichever is measured to be fastest on this machine)",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    require_pipeline_tools("init")
    from tgls.ops.create import create_workspace, data_paths, require_vacant
    from tgls.ops.template import fill_params

    require_vacant(args.folder)
    given = {"corpus": args.data, "references": args.references, "pairs": args.pairs}
    files = {role: path for role, path in given.items() if path}
    counts = _check_data(files, args)
    precision = _precision(args.precision)
    copies = data_paths(files)
    values = {f"data.{role}": copy for role, copy in copies.items()} | {
        "data.text_column": args.text_column,
        "precision.inference": precision["inference"],
        "precision.training": precision["training"],
    }
    params = fill_params(profile_path(args.profile).read_text(encoding="utf-8"), values)
    create_workspace(args.folder, params, {copies[role]: files[role] for role in files})
    _report(args, counts, precision)


def _check_data(files: dict[str, Path], args: argparse.Namespace) -> dict[str, float]:
    """Raises now whatever `prepare` would raise later, and returns its counts."""
    from tgls.corpus.cleaning import load_split

    for path in files.values():
        # A pipe can be read only once, and we read to check and again to copy.
        if path.exists() and not path.is_file() and not path.is_dir():
            raise UserError(f"{path} is not an ordinary file.\nSave its text to one first.")
    params = load_params(profile_path(args.profile)).data
    update = {role: str(path) for role, path in files.items()} | {"text_column": args.text_column}
    return load_split(params.model_copy(update=update)).metrics


def _precision(chosen: str | None) -> dict[str, str]:
    if chosen:
        return {"inference": chosen, "training": "bf16" if chosen == "bf16" else "fp32"}
    print("Timing each precision on this machine...", file=sys.stderr)
    from tgls.models.probe import probe_precision

    return probe_precision()


def _report(args: argparse.Namespace, counts: dict[str, float], precision: dict[str, str]) -> None:
    print(f"Made the workspace {args.folder} with the {args.profile} profile.")
    print(f"  sentences  {counts['kept']:,.0f} kept of {counts['read']:,.0f} read")
    for name, count in counts.items():
        if name.startswith("dropped_") and count:
            reason = name.removeprefix("dropped_").replace("_", " ")
            print(f"             {count:,.0f} dropped: {reason}")
    print(f"  precision  {precision['inference']} inference, {precision['training']} training")
    print(f"  settings   {args.folder / 'params.yaml'}")
    option = "" if args.folder == Path() else f" --workspace {shlex.quote(str(args.folder))}"
    print(f"\nTrain with:\n  tgls run{option}")
