"""Brings new data into a workspace, unless it looks unlike the last that was accepted."""

import shutil
from contextlib import chdir
from pathlib import Path

from tgls.config import Params
from tgls.errors import Held, UserError
from tgls.ops.intake.counts import (
    ACCEPTED,
    CorpusCounts,
    count,
    counting_settings,
    jumps,
    read_counts,
    write_counts,
)
from tgls.ops.running.saving import track_data
from tgls.ops.workspace.data_files import content_digest, copy_data
from tgls.ops.workspace.root import LOCAL

STAGING = LOCAL / "intake"


def take_in(root: Path, params: Params, *, accept: bool, refresh_snapshot: bool) -> list[str]:
    """Fetches and checks new data, and returns notes on it. If Held, data/ stays as it was."""
    with chdir(root):
        try:
            notes = _update_corpus(params, accept)
        finally:
            shutil.rmtree(STAGING / "candidate", ignore_errors=True)
        if refresh_snapshot:
            notes.append(_refresh_snapshot(Path(params.data.corpus), params.data.snapshot))
    track_data(root, params.data)
    return notes


def is_taken_in(root: Path, params: Params) -> bool:
    """Whether the corpus, and its source if it has one, are as they were last accepted."""
    with chdir(root):
        corpus, accepted = Path(params.data.corpus), read_counts(ACCEPTED)
        if not accepted or accepted.settings != counting_settings(params.data):
            return False
        try:
            source = [_fetch(params.intake.source, corpus)] if params.intake.source else []
        except UserError:  # `take_in` will meet it again, in a run that records it.
            return False
        return all(content_digest(path) == accepted.digest for path in (corpus, *source))


def _update_corpus(params: Params, accept: bool) -> list[str]:
    corpus, before = Path(params.data.corpus), read_counts(ACCEPTED)
    digest, candidate = content_digest(corpus), corpus
    if params.intake.source:
        source = _fetch(params.intake.source, corpus)
        if content_digest(source) != digest:
            if before and digest not in (None, before.digest) and not accept:
                raise UserError(
                    f"{corpus} was edited, and intake.source would overwrite it.\nMake the change "
                    "at the source, and pass --accept-data once; or set intake.source to null."
                )
            # What is counted must be what is kept, even if the export is being written now.
            candidate = STAGING / "candidate" / corpus.name
            copy_data(source, candidate)
            digest = content_digest(candidate)
    if digest is None:
        raise UserError(f"{corpus} is missing.\nFetch it with `dvc pull`, or mend data.corpus.")
    is_new = before is None or before.digest != digest
    after = before
    if is_new or not after or after.settings != counting_settings(params.data):
        after = _count(candidate, params)
    if before and is_new and not accept and (reasons := jumps(before, after, params.intake)):
        raise Held("\n".join(reasons))
    if candidate != corpus:
        copy_data(candidate, corpus)
    if after != before:
        write_counts(ACCEPTED, after)
    return [f"New data: {after.read:,} read, against {before.read:,}."] if before and is_new else []


def _fetch(source: str, corpus: Path) -> Path:
    if corpus.parts[:1] != ("data",) or len(corpus.parts) < 2 or ".." in corpus.parts:
        raise UserError(
            f"intake.source would overwrite {corpus}, which is not under data/.\n"
            "Set data.corpus to a path there."
        )
    if source.startswith("s3://"):
        from tgls.ops.intake.s3 import mirror

        path = mirror(source, STAGING / "s3")
    elif not (path := Path(source).expanduser()).exists():
        raise UserError(
            f"There is nothing at intake.source, {source}.\n"
            "Give it an s3:// address, or a path that is absolute or starts from the workspace."
        )
    _require_same_format(path, corpus, "data.corpus")
    return path


def _count(candidate: Path, params: Params) -> CorpusCounts:
    try:
        return count(candidate, params.data)
    except UserError as error:
        origin = params.intake.source or params.data.corpus
        raise UserError(str(error).replace(str(candidate), origin)) from None


def _refresh_snapshot(corpus: Path, snapshot: str | None) -> str:
    if snapshot is None:
        return "data.snapshot is null, so the scoring models always learn from the whole corpus."
    if content_digest(Path(snapshot)) == content_digest(corpus):
        return "The snapshot already equals the corpus."
    _require_same_format(corpus, Path(snapshot), "data.snapshot")
    copy_data(corpus, Path(snapshot))
    return "Refreshed the snapshot."


def _require_same_format(original: Path, copy: Path, key: str) -> None:
    """Refuses to copy a file to another suffix, since the suffix decides how it is read."""
    if original.is_file() and original.suffix.lower() != copy.suffix.lower():
        raise UserError(
            f"{original.name} cannot be kept as {copy}, which names another format.\n"
            f"Set {key} to {copy.with_name(original.name)}."
        )
