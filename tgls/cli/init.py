"""`tgls init`: checks a corpus and makes a workspace around it."""

import argparse
import re
import shlex
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import TypeAdapter, ValidationError

from tgls.cli import options
from tgls.config import DataParams
from tgls.corpus.cleaning import Split, load_split
from tgls.corpus.gyafc import find_roles
from tgls.corpus.readers import read_examples
from tgls.corpus.rows import write_rows
from tgls.corpus.rules import read_rule_file
from tgls.errors import UserError
from tgls.profiles import PROFILES, load_profile, profile_text
from tgls.runtime.extras import require_pipeline_tools
from tgls.settings import TASKS, TaskName
from tgls.text.pair import Example

FILE_OPTIONS = {
    "formal": "formal sentences (--task formality)",
    "rules": "phrases and their formal replacements (--task formality)",
    "references": "validation pairs, in the columns source and reference",
    "pairs": "pairs to train on as well, in the same columns",
    "feedback": "reviewers' verdicts, in the columns source, rewrite and verdict",
    "gate": "what each model must pass on (default: a second held-out set, frozen)",
}


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("init", help="make a workspace for a corpus")
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    parser.add_argument(
        "--data",
        required=True,
        metavar="SOURCE",
        help="the corpus: a file, a folder, an s3:// object or prefix, or a GYAFC domain folder",
    )
    parser.add_argument("--text-column", metavar="C", help="the column that holds the sentences")
    parser.add_argument("--profile", choices=PROFILES, default="cpu", help="(default: cpu)")
    parser.add_argument(
        "--task",
        type=_task,
        default="paraphrase",
        help=f"{', '.join(TASKS)}, or your own as module:object (default: %(default)s)",
    )
    options.add_wording(parser, "free, where the profile has it")
    for role, meaning in FILE_OPTIONS.items():
        parser.add_argument(f"--{role}", type=Path, metavar="FILE", help=meaning)
    parser.add_argument(
        "--name", type=_name, help="the model's name in MLflow (default: the folder's)"
    )
    parser.add_argument("--remote", metavar="URL", help="a DVC remote, which each run pushes to")
    parser.add_argument(
        "--precision",
        choices=("fp32", "bf16", "int8"),
        help="(default: whichever is measured to be fastest on this machine)",
    )


def run(args: argparse.Namespace) -> None:
    require_pipeline_tools("init")
    from tgls.ops.intake.counts import ACCEPTED, count, write_counts
    from tgls.ops.workspace.create import create_workspace, data_paths, require_vacant

    require_vacant(args.folder)
    choice = args.profile, args.task, args.wording
    profile = load_profile(*choice)
    modules = _modules_to_copy(args.task)
    with TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        files = _find_files(args, scratch)
        paths = {role: str(path) for role, path in files.items()}
        data = profile.data.model_copy(update={**paths, "text_column": args.text_column})
        split = _check_data(data)
        counts = split.metrics
        files["snapshot"] = files["corpus"]
        files["gate"] = args.gate or _freeze(_gate_examples(split, data), scratch)
        write_counts(scratch / ACCEPTED, count(files["corpus"], data))
        precision = _precision(args.precision)
        copies = data_paths(files)
        values: dict[str, Mapping[str, str | None]] = {
            "data": copies | {"text_column": args.text_column},
            "precision": precision,
            "intake": {"source": args.data if args.data.startswith("s3://") else None},
            "gate": {"model_name": args.name or _usable_name(args.folder.resolve().name)},
        }
        create_workspace(
            args.folder,
            profile_text(*choice, values),
            {copies[role]: files[role] for role in files},
            [scratch / ACCEPTED, *modules],
            args.remote,
        )
    _report(args, counts, precision, copies["gate"])


def _task(text: str) -> str:
    try:
        return TypeAdapter(TaskName).validate_python(text)
    except ValidationError:
        raise argparse.ArgumentTypeError(f"give {', '.join(TASKS)} or module:object") from None


def _name(text: str) -> str:
    if text != _usable_name(text):
        raise argparse.ArgumentTypeError(
            "use letters, digits and . _ - and start with a letter or a digit"
        )
    return text


def _usable_name(text: str) -> str:
    return re.sub(r"[^\w.-]+", "-", text, flags=re.ASCII).lstrip("._-") or "tgls"


def _modules_to_copy(task: str) -> list[Path]:
    """Finds the task's module if it is a local file, which the workspace then needs a copy of."""
    if ":" not in task:
        return []
    module = task.partition(":")[0]
    if "." not in module and Path(f"{module}.py").is_file():
        return [Path(f"{module}.py")]
    with suppress(ImportError, ValueError):
        if find_spec(module):
            return []
    raise UserError(
        f'The task\'s module "{module}" was not found.\n'
        "Install its package, or run this in the folder that holds its .py file."
    )


def _find_files(args: argparse.Namespace, scratch: Path) -> dict[str, Path]:
    """Finds the data for each role, such as corpus or gate. Options overrule a GYAFC folder."""
    corpus = Path(args.data)
    if args.data.startswith("s3://"):
        from tgls.ops.intake.s3 import mirror

        files = {"corpus": mirror(args.data, scratch / "s3")}
    else:
        files = find_roles(corpus) or {"corpus": corpus}
    files |= {role: path for role in FILE_OPTIONS if (path := getattr(args, role))}
    for role in ("formal", "rules"):
        if role in files and args.task != "formality":
            raise UserError(f"{files[role]} is data for the formality task.\nAdd --task formality.")
    if args.task == "formality" and "formal" not in files:
        raise UserError(f"The task needs {FILE_OPTIONS['formal']}.\nName them with --formal FILE.")
    for path in files.values():
        # A pipe can be read only once, and we read to check and again to copy.
        if path.exists() and not path.is_file() and not path.is_dir():
            raise UserError(f"{path} is not an ordinary file.\nSave its text to one first.")
    return files


def _check_data(data: DataParams) -> Split:
    """Reads the data as the stages will."""
    if data.rules:
        deque(read_rule_file(Path(data.rules)), maxlen=0)
    if data.gate:
        read_examples(Path(data.gate))
    return load_split(data)


def _gate_examples(split: Split, data: DataParams) -> Sequence[Example]:
    """Other examples than validation's, which help to choose the model and so would flatter it."""
    if data.references:
        return split.validation[1::2] or split.validation
    return [Example(text, ()) for text in split.snapshot[: len(split.validation)]]


def _freeze(examples: Sequence[Example], folder: Path) -> Path:
    """Saves the examples as the gate's set: TSV, or JSONL if TSV would change a character."""
    width = max(len(example.references) for example in examples)
    names = ["source", *(f"reference{number}" for number in range(1, width + 1))]
    rows = [[source, *others, *[""] * (width - len(others))] for source, others in examples]
    for path in (folder / "gate.tsv", folder / "gate.jsonl"):
        write_rows(path, names, rows)
        with suppress(UserError):
            if read_examples(path) == list(examples):
                return path
    raise UserError("The validation data cannot be saved as it is.\nName a file with --gate.")


def _precision(chosen: str | None) -> dict[str, str]:
    if chosen:
        return {"inference": chosen, "training": "bf16" if chosen == "bf16" else "fp32"}
    from tgls.models.device import fastest_precision  # brings in torch

    return fastest_precision()


def _report(
    args: argparse.Namespace, counts: dict[str, float], precision: dict[str, str], gate: str
) -> None:
    print(f"Made the workspace {args.folder} with the {args.profile} profile.")
    print(f"  sentences  {counts['kept']:,.0f} kept of {counts['read']:,.0f} read")
    for name, count in counts.items():
        if name.startswith("dropped_") and count:
            reason = name.removeprefix("dropped_").replace("_", " ")
            print(f"             {count:,.0f} dropped: {reason}")
    if repeats := counts["template_repeats"]:
        print(f"             {repeats:,.0f} of those kept repeat a template with another number")
    print(f"  precision  {precision['inference']} inference, {precision['training']} training")
    print(f"  gate       {args.folder / gate}")
    print(f"  settings   {args.folder / 'params.yaml'}")
    option = "" if args.folder == Path() else f" --workspace {shlex.quote(str(args.folder))}"
    print(f"\nTrain with:\n  tgls run{option}")
