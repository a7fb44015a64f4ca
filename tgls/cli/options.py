"""Arguments and output that several commands share."""

import argparse
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import chdir, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import tgls
from tgls.config import Params, load_params
from tgls.corpus.folders import TABLES, format_suffix
from tgls.corpus.lines import read_ready_lines
from tgls.errors import UserError
from tgls.profiles import PROFILES, load_profile
from tgls.runtime.extras import require_pipeline_tools
from tgls.runtime.files import json_line
from tgls.settings import Precision, Wording

if TYPE_CHECKING:
    from tgls.rewriter import Rewriter

LINES_NAMED = 20  # for each reason


def add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device", help="cpu, cuda or cuda:N (default: cpu to rewrite, else cuda if there is one)"
    )


def add_feedback(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--feedback",
        type=Path,
        metavar="FILE",
        help="a table of source, rewrite and verdict: good rewrites come first, and bad ones go",
    )


def add_json(parser: argparse.ArgumentParser, what: str) -> None:
    parser.add_argument("--json", action="store_true", help=f"print {what} as JSON")


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model",
        metavar="MODEL",
        help="starter:paraphrase, starter:formality, a folder, or models:/NAME@ALIAS",
    )


def add_output(parser: argparse._ActionsContainer, what: str, **more: Any) -> None:
    parser.add_argument("-o", dest="out", type=Path, metavar="OUT", help=what, **more)


def add_precision(
    parser: argparse.ArgumentParser, default: str = "int8, but fp32 for a GPT-2 or a Llama"
) -> None:
    parser.add_argument("--precision", choices=get_args(Precision), help=f"(default: {default})")


def add_protect(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--protect",
        action="append",
        default=[],
        metavar="TERM",
        help="a term that must stay as it is; may be repeated",
    )


def add_rewriting(parser: argparse.ArgumentParser) -> None:
    """What `load_rewriter` and a call of `rewrite` take."""
    add_protect(parser)
    add_wording(parser)
    add_threshold(parser)
    add_feedback(parser)
    add_precision(parser)
    add_device(parser)


def add_settings(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--profile", choices=PROFILES, default="cpu", help="(default: cpu)")
    choice.add_argument("--params", type=Path, metavar="FILE", help="a params.yaml to use instead")


def add_threshold(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--threshold",
        type=float,
        metavar="CHANCE",
        help="how sure the critic must be that a rewrite is sound, from 0 to 1; higher gives fewer "
        "rewrites and fewer wrong ones (default: the model's own)",
    )


def add_wording(parser: argparse.ArgumentParser, default: str = "the model's own") -> None:
    parser.add_argument(
        "--wording",
        choices=get_args(Wording),
        help=f"close keeps the content words, and free may replace them (default: {default})",
    )


def add_workspace(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--workspace", type=Path, default=Path(), metavar="DIR", help="(default: this folder)"
    )


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("give a whole number above 0")
    return int(text)


def settings(args: argparse.Namespace) -> Params:
    """Loads --params or --profile."""
    return load_params(args.params) if args.params else load_profile(args.profile)


@contextmanager
def in_workspace(folder: Path, command: str) -> Iterator[tuple[Path, Params]]:
    """Enters the workspace, where params.yaml's paths start, and yields its root and settings."""
    require_pipeline_tools(command)
    from tgls.ops.workspace.root import find_workspace

    root = find_workspace(folder)
    with chdir(root):
        yield root, load_params(root / "params.yaml")


def load_rewriter(args: argparse.Namespace) -> "Rewriter":
    return tgls.load(
        args.model,
        device=args.device,
        precision=args.precision,
        feedback=args.feedback,
        threshold=args.threshold,
    )


def line_batches(file: str, size: int) -> Iterator[list[str]]:
    """Up to `size` lines at a time, without waiting for more than have arrived.

    Reads the first batch at once, so that a bad file is reported before a model loads.
    """
    if format_suffix(Path(file)) in TABLES:
        raise UserError(
            f"{file} is a table, and this command takes a text on each line.\n"
            "Use `tgls rewrite` with --text-column C -o OUT, or pipe one column's texts to "
            "standard input and give - as the file."
        )
    ready = read_ready_lines(None if file == "-" else Path(file), keep_controls=True)
    batches = (lines[at : at + size] for lines in ready for at in range(0, len(lines), size))
    return chain(list(islice(batches, 1)), batches)


def require_output(out: Path, option: str, *inputs: Path | None) -> None:
    """Refuses an output path that cannot be written, or that is an input or inside one."""
    for path in filter(None, inputs):
        if out.resolve().is_relative_to(path.resolve()) or (out.exists() and out.samefile(path)):
            raise UserError(
                f"Writing to {out} would change the input {path}.\nGive {option} another place."
            )
    folder = next((parent for parent in out.absolute().parents if parent.exists()), out)
    if out.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise UserError(
            f"Cannot write to {out}.\nGive {option} a file in a folder that you can write to."
        )


def print_json(value: Mapping[str, Any]) -> None:
    print(json_line(value))


def print_figures(
    figures: Mapping[str, Mapping[str, float | None]], headings: Mapping[str, str]
) -> None:
    """Prints the gate's figures as a table. `headings` maps each column's key to its title."""
    from tgls.evaluation.gate import LABELS, show

    rows = [["", *headings.values()]]
    for name, values in figures.items():
        rows.append([LABELS[name], *(show(name, values[key]) for key in headings)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for label, *texts in rows:
        print(label.ljust(widths[0]), *map(str.rjust, texts, widths[1:]), sep="  ")


def apostrophe_warning(cells: int, out: Path) -> str:
    return (
        f"An apostrophe was put before {cells} of the cells in {out}, which a "
        "spreadsheet would run as formulas. For the exact text, write .jsonl or .parquet."
    )


class Tally:
    """Counts the lines that were kept as they were, by reason, and names the first few."""

    def __init__(self) -> None:
        self._total = 0
        self._counts: Counter[str] = Counter()
        self._lines: dict[str, list[int]] = {}

    def add(self, reasons: Iterable[str | None]) -> None:
        for reason in reasons:
            self._total += 1
            if reason:
                self._counts[reason] += 1
                if self._counts[reason] <= LINES_NAMED:
                    self._lines.setdefault(reason, []).append(self._total)

    def report(self) -> None:
        for reason, count in self._counts.most_common():
            lines = ", ".join(map(str, self._lines[reason])) + (", ..." * (count > LINES_NAMED))
            print(f"{reason}: {count} of {self._total} lines ({lines})", file=sys.stderr)
