"""Counts a corpus, and finds changes since the last accepted one that should hold a run."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tgls.config import DataParams, IntakeParams
from tgls.corpus.cleaning import load_split
from tgls.errors import UserError
from tgls.ops.workspace.data_files import content_digest
from tgls.runtime.files import read_document, write_json

ACCEPTED = Path("intake.json")
_FORMAT = "tgls-intake"


@dataclass(frozen=True)
class CorpusCounts:
    """A corpus's counts, hash and counting settings. `dropped` leaves out the duplicates."""

    read: int
    dropped: int
    duplicates: int
    digest: str | None
    settings: dict[str, Any]


def counting_settings(data: DataParams) -> dict[str, Any]:
    return data.model_dump(include={"text_column", "min_words", "max_words"})


def count(corpus: Path, data: DataParams) -> CorpusCounts:
    """Counts the corpus alone, so that overlap with references or the gate is not a drop."""
    others = dict.fromkeys(("snapshot", "formal", "references", "pairs", "feedback", "gate"))
    metrics = load_split(data.model_copy(update={**others, "corpus": str(corpus)})).metrics
    read, kept, duplicates = (int(metrics[key]) for key in ("read", "kept", "dropped_duplicate"))
    dropped = read - kept - duplicates
    return CorpusCounts(read, dropped, duplicates, content_digest(corpus), counting_settings(data))


def jumps(before: CorpusCounts, after: CorpusCounts, limits: IntakeParams) -> list[str]:
    """Describes each change in the counts that is beyond its limit."""
    reasons = []
    factor = max(after.read / before.read, before.read / after.read)
    if limits.max_volume_change is not None and factor > limits.max_volume_change:
        reasons.append(
            f"The volume went from {before.read:,} to {after.read:,}, a factor of {factor:.2f} "
            f"(intake.max_volume_change is {limits.max_volume_change:g})."
        )
    for name, key, limit, old, new in (
        ("dropped rows", "dropped", limits.max_dropped_rise, before.dropped, after.dropped),
        ("duplicates", "duplicate", limits.max_duplicate_rise, before.duplicates, after.duplicates),
    ):
        if limit is not None and new / after.read - old / before.read > limit:
            reasons.append(
                f"The share of {name} rose from {old / before.read:.1%} to {new / after.read:.1%} "
                f"(intake.max_{key}_rise is {limit:g})."
            )
    return reasons


def read_counts(path: Path) -> CorpusCounts | None:
    if not path.exists():
        return None
    remedy = "Restore it from git, or delete it."
    try:
        return CorpusCounts(**read_document(path, _FORMAT, remedy=remedy)["counts"])
    except (KeyError, TypeError):
        raise UserError(f"{path} is damaged.\n{remedy}") from None


def write_counts(path: Path, counts: CorpusCounts) -> None:
    write_json(path, {"format": _FORMAT, "version": 1, "counts": asdict(counts)})
