"""`tgls forget`: honours a deletion request. It never prints or stores the sentences."""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from tgls.cli import options
from tgls.corpus.folders import TABLES, format_suffix
from tgls.corpus.lines import read_lines
from tgls.errors import Unavailable, UserError, warn
from tgls.ops.forget.matches import Match, Request
from tgls.store.layout import FORGOTTEN
from tgls.store.secret import SECRET_FILE, SECRET_VARIABLE

if TYPE_CHECKING:
    from tgls.ops.forget.request import Findings
    from tgls.ops.registry.recall import Recall

REMEDIES = {
    "data": "Data. Delete the rows, here and in the export that feeds it:",
    "artifacts": "Results. The next `tgls run` makes them again without the sentences:",
    "weights": "Model folders, whose weights can remember. The next `tgls run` replaces them:",
    "scratch": "Working files. `tgls run` cleans a teacher's replies, and --delete the rest:",
    "git": "In git's history too. Only rewriting it removes them, as `git filter-repo` does:",
    "cache": "DVC's cache. Give --delete after the next run, or delete those of a shared cache:",
    "remote": "DVC's remote. Delete these objects after the next run:",
    "mlflow": "In MLflow's artifact store. Give --delete, in the workspace that holds them:",
    "model_cache": "Cached models. Give --delete, and delete them on each machine that serves:",
}


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "forget", help="keep sentences or names out of later runs and models"
    )
    parser.add_argument(
        "file", metavar="FILE", help="a sentence or name on each line; - is standard input"
    )
    parser.add_argument(
        "--delete",
        action="store_true",
        help="also take the barred versions out of service, and delete them and the local copies",
    )
    options.add_workspace(parser)
    options.add_json(parser, "the versions and copies that hold them")


def run(args: argparse.Namespace) -> None:
    request = _read_request(args.file)
    count = len(request.keys.every_key)
    with options.in_workspace(args.workspace, "forget") as (root, params):
        from tgls.ops.forget.erasing import erase, recall
        from tgls.ops.forget.request import bar_and_search, record_request
        from tgls.ops.workspace.git import has_remote
        from tgls.ops.workspace.root import locked

        had_secret = (root / SECRET_FILE).exists()
        new = record_request(root, request.keys)
        if not had_secret and (root / SECRET_FILE).exists():
            print(
                f"The requests are keyed by a new secret in {root / SECRET_FILE}, which git does "
                f"not keep.\nBack it up, and give its text to every clone and worker as "
                f"{SECRET_VARIABLE}: no run starts without it.",
                file=sys.stderr,
            )
        print(
            f"{FORGOTTEN} is committed, with {new} new keys of {count}. Looking for copies...",
            file=sys.stderr,
        )
        if has_remote(root):
            print(
                "Run `git push` now: workers and clones heed only what they pull.", file=sys.stderr
            )
        findings = bar_and_search(root, params, request)
        if args.delete:
            findings = recall(root, params, findings)
            _tell_of_champion(findings.recalled)
            with locked(root):
                findings = erase(root, params, findings)
    if args.json:
        options.print_json({"keys": count, "new_keys": new} | asdict(findings))
    else:
        _print(findings)
    if unmatched := [str(m.line) for m in findings.lines if not m.rows and not m.stored]:
        warn(
            f"nothing matches line {', '.join(unmatched)} of the request.\n"
            "Check the spelling, or give fewer words, such as the name alone."
        )
    for barred in findings.versions:
        if barred.is_champion:
            print(
                f"WARNING: THE CHAMPION, VERSION {barred.version}, LEARNED FROM THESE SENTENCES "
                "AND IS STILL THE CHAMPION.\nReplace it with `tgls run` or `tgls rollback`, or "
                "take it out of service now with --delete.",
                file=sys.stderr,
            )
    if findings.unreached:
        missing = "".join(f"\n  {service}" for service in findings.unreached)
        raise Unavailable(
            "The sentences are kept out of later runs, but these could not be searched:"
            f"{missing}\nMend that, then run this command again."
        )


def _tell_of_champion(recall: "Recall | None") -> None:
    if recall and recall.withdrawn:
        sequel = "No model is served until `tgls run` or `tgls promote` makes a champion."
        if recall.champion:
            sequel = f"Version {recall.champion} is the champion again."
        print(f"Version {recall.withdrawn} is out of service. {sequel}", file=sys.stderr)


def _read_request(file: str) -> Request:
    if format_suffix(Path(file)) in TABLES:
        # A row's key would match nothing, and a first row would be taken for the header.
        raise UserError(f"{file} is a table.\nSave the texts to forget as .txt, one on each line.")
    lines = read_lines(None if file == "-" else Path(file))
    if not (request := Request.of(dict(enumerate(lines, 1)))).keys:
        raise UserError(f"{file} holds no sentences.\nPut one on each line.")
    return request


def _print(findings: "Findings") -> None:
    print("The request:", *(f"  {t}" for m in findings.lines for t in _told(m)), "", sep="\n")
    sections = {
        "Out of service:": findings.recalled.addresses if findings.recalled else [],
        "Deleted:": [
            *(f"version {number}" for number in findings.deleted_versions),
            *(copy.place for copy in findings.deleted),
        ],
        "Model versions, now barred. --delete removes each, in the workspace that has its files:": [
            f"version {b.version}{' (the champion)' * b.is_champion}  {b.source.rpartition('/')[0]}"
            for b in findings.versions
        ],
    }
    for kind, remedy in REMEDIES.items():
        copies = (copy for copy in findings.copies if copy.kind == kind)
        sections[remedy] = [c.place + (f"  ({c.of})" if c.of else "") for c in copies]
    sections["Could not be searched. Look at these yourself:"] = findings.unread
    for title, lines in sections.items():
        if lines:
            print(title, *(f"  {line}" for line in lines), "", sep="\n")


def _told(match: Match) -> Iterator[str]:
    rows = [
        f"{count:,} {'row' if count == 1 else 'rows'} of {file}"
        for file, count in match.rows.items()
    ]
    found = ", ".join(rows) or ("only stored copies" if match.stored else "nothing")
    yield f"line {match.line} matches {found}"
    if not match.anywhere:
        yield "  It has only common words, so it is not forgotten inside a longer sentence."
    if match.similar:
        yield f"  {match.similar_rows:,} more are like it, and stay unless you forget them too:"
        yield from (f"    {place}" for place in match.similar)
