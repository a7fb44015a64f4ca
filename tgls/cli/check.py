"""`tgls check`: what `prepare` would keep and drop, without a model and without writing."""

import argparse
import json
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from tgls.cli import options
from tgls.cli.teacher_notes import teacher_cost
from tgls.config import Params, load_params
from tgls.corpus.cleaning import MIN_SENTENCES, Split, shortages, survey
from tgls.corpus.gyafc import find_roles
from tgls.corpus.masking import KINDS
from tgls.corpus.sieve import Counts
from tgls.errors import UserError, warn
from tgls.profiles import load_profile
from tgls.runtime.extras import require_pipeline_tools
from tgls.runtime.files import Record
from tgls.stages.teach import cost
from tgls.tasks.choosing import recipe_of
from tgls.text.ordinary import allowed_stems
from tgls.text.pair import Pair
from tgls.text.sentences import sentences_of

FILES_NAMED = PAIRS_NAMED = 20


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("check", help="count what cleaning would keep and drop, and why")
    parser.add_argument(
        "file",
        nargs="?",
        metavar="FILE",
        help="a corpus, a folder of them, or an s3:// address (default: the workspace's data)",
    )
    parser.add_argument("--text-column", metavar="C", help="the column that holds the sentences")
    parser.add_argument(
        "--workspace",
        type=Path,
        metavar="DIR",
        help="whose settings to use (default: this folder; for a FILE, the cpu profile)",
    )
    options.add_json(parser, "the counts and examples")


def run(args: argparse.Namespace) -> None:
    with TemporaryDirectory() as downloads:
        settings = _params(args, _local(args.file, Path(downloads)) if args.file else None)
        with chdir(args.workspace or Path()):
            split = survey(params := settings.data)
            blocked = _blocked_pairs(split, settings)
            teacher = cost(split.snapshot, settings) if settings.teaching else None
    others = {role: _summary(counts) for role, counts in split.counts.items()}
    report = others.pop("corpus") | {"train": len(split.train), "validation": len(split.validation)}
    if params.pairs or params.feedback:
        others["pairs"] = {"kept": len(split.pairs), "dropped": split.metrics["pairs_dropped"]}
        others["pairs"] |= {"reasons": split.pair_reasons, "blocked": blocked}
    report["teacher"] = teacher and teacher._asdict()
    if args.json:
        options.print_json(report | others)
    else:
        for role, counts in split.counts.items():
            print(f"{role}: {getattr(params, role)}", *_lines(counts), "", sep="\n")
        print(f"{report['train']:,} sentences to train on, {report['validation']:,} to validate on")
        if "pairs" in others:
            print("{kept:,} pairs to train on, {dropped:,} dropped".format_map(others["pairs"]))
            print(*_pair_lines(split.pair_reasons, blocked, settings), sep="\n")
        if teacher:
            print(*teacher_cost(teacher, settings), sep="\n")
    for shortage in shortages(split, params):
        if not all(counts.kept for counts in split.counts.values()):
            raise UserError(shortage)
        warn(shortage)


def _local(file: str, downloads: Path) -> Path:
    if not file.startswith("s3://"):
        return Path(file)
    require_pipeline_tools("check")
    from tgls.ops.intake.s3 import mirror

    return mirror(file, downloads)


def _params(args: argparse.Namespace, file: Path | None) -> Params:
    """The settings to check with. A FILE takes the place of the workspace's corpus."""
    changes = {"text_column": args.text_column} if args.text_column else {}
    if file:
        file = file.absolute() if args.workspace else file
        changes |= {
            role: str(path) for role, path in (find_roles(file) or {"corpus": file}).items()
        }
    settings = (args.workspace or Path()) / "params.yaml"
    if args.file and not args.workspace:
        params = load_profile("cpu")
    elif settings.is_file():
        params = load_params(settings)
    else:
        raise UserError(
            f"{settings.absolute().parent} is not a TGLS workspace: it has no params.yaml.\n"
            "Name a file to check, or a workspace with --workspace DIR."
        )
    return params.model_copy(update={"data": params.data.model_copy(update=changes)})


def _blocked_pairs(split: Split, params: Params) -> list[Record]:
    """The user's pairs that a model would never give back, each with the reasons."""
    if not split.pairs:
        return []
    recipe = replace(recipe_of(params), vocabulary=allowed_stems(split.pairs))
    guards, blocked = recipe.own_guards(), []
    for pair in (Pair(source, text) for source, own in split.pairs for text in own):
        if len(sentences_of(pair.source)) > 1:
            why = ["several sentences"]
        elif recipe.is_copy(*pair):
            why = ["a copy"]
        else:
            why = [*{guard.name: None for guard in guards if not guard.allows([pair])[0]}]
        blocked += [{"source": pair.source, "reference": pair.candidate, "by": why}] * bool(why)
    return blocked


def _pair_lines(reasons: dict[str, int], blocked: list[Record], params: Params) -> list[str]:
    lines = [_figure("-", count, reason.replace("_", " ")) for reason, count in reasons.items()]
    if blocked:
        lines.append(f"{len(blocked):,} would be learned, but never given back:")
    for pair in blocked[:PAIRS_NAMED]:
        texts = (json.dumps(pair[side], ensure_ascii=False) for side in ("source", "reference"))
        lines.append(f"  {', '.join(pair['by'])}: {' -> '.join(texts)}")
    if blocked and params.wording == "close":
        lines.append("Close wording keeps a sentence's words. New ones need `wording: free`.")
    if not params.data.pairs:
        return lines
    command = f"tgls verify {params.data.pairs} --params params.yaml"
    return [*lines, f"A model may refuse others too. `{command}` asks it."]


def _summary(counts: Counts) -> Record:
    return {
        "rows": counts.rows,
        "rows_split": counts.rows_split,
        "read": counts.read,
        "kept": counts.kept,
        "dropped": dict(counts.dropped.most_common()),
        "masked": {kind: counts.masked[kind] for kind in KINDS if counts.masked[kind]},
        "removed": dict(counts.removed.most_common()),
        "template_repeats": counts.repeats,
        "files": {_name(file): rows for file, rows in counts.rows_by_file.items()},
        "columns": {_name(file): column for file, column in counts.column_by_file.items()},
        "examples": {
            reason: [{"file": _name(file), "line": line, "text": text} for text, file, line in few]
            for reason, few in counts.examples.items()
        },
    }


def _lines(counts: Counts) -> list[str]:
    """Lays out the counts as a sum: rows, plus splitting, less each reason, gives kept."""
    files, has_several = list(counts.rows_by_file.items()), len(counts.rows_by_file) > 1
    lines = [_figure("", counts.rows, f"rows in {len(files):,} files" if has_several else "rows")]
    for column in dict.fromkeys(counts.column_by_file.values()):
        lines.append(_note(f"from the column {json.dumps(column, ensure_ascii=False)}"))
    if has_several:
        lines += [_note(f"{rows:,} in {_name(file)}") for file, rows in files[:FILES_NAMED]]
        lines += [_note("...")] * (len(files) > FILES_NAMED)
    if counts.rows_split:
        origin = f"from splitting {counts.rows_split:,} of them into sentences"
        lines.append(_figure("+", counts.read - counts.rows, origin))
        lines.append(_figure("=", counts.read, "sentences"))
    for reason, count in counts.dropped.most_common():
        lines.append(_figure("-", count, reason.replace("_", " ")))
        for text, file, line in counts.examples[reason]:
            place = f"{_name(file)}, line {line}" if has_several else f"line {line}"
            # As JSON, a control character cannot act on the terminal.
            lines.append(
                _note(f"{place}: {json.dumps(text, ensure_ascii=False)}" if text else place)
            )
    lines.append(_figure("=", counts.kept, "kept"))
    if masked := [f"{counts.masked[kind]:,} {kind}" for kind in KINDS if counts.masked[kind]]:
        lines.append(_note(f"masked: {', '.join(masked)}"))
    if removed := [f"{n:,} {kind.replace('_', ' ')}" for kind, n in counts.removed.most_common()]:
        lines.append(_note(f"taken out of the text: {', '.join(removed)}"))
    if counts.repeats:
        lines.append(_note(f"{counts.repeats:,} repeat a template with another number or code"))
        is_whole = counts.kept - counts.repeats < MIN_SENTENCES
        use = "all are used, since so few differ" if is_whole else "one of each template is used"
        lines.append(_note(use))
    return lines


def _figure(sign: str, count: int, what: str) -> str:
    return f"  {sign:1} {count:>9,}  {what}"


def _note(text: str) -> str:
    return " " * 17 + text


def _name(file: Path) -> str:
    """A path that is safe to print, even if the file's name is not valid text."""
    return str(file).encode(errors="replace").decode()
