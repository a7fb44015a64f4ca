"""Which of the validation rewrites the report shows."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from tgls.reporting.differences import Fragment, differences
from tgls.runtime.files import Record

SHOWN = 10
REASONS = {
    "no_safe_rewrite": "no rewrite passed the guards",
    "too_short": "too short",
    "too_long": "too long",
    "not_english": "not English",
}


class Case(NamedTuple):
    source: list[Fragment]
    rewrite: list[Fragment]  # empty if the model gave none
    references: Sequence[str]
    faults: list[str]
    quality: float | None
    starter: list[Fragment] | None  # the same, for the starter


def samples(rows: Sequence[Record]) -> list[Case]:
    """Picks rewrites at even intervals, so that no score has a say in the choice.

    Those that only the starter gave count too, or the samples would flatter the model.
    """
    changed = [row for row in rows if row["rewrites"] or _starters(row)]
    count = min(SHOWN, len(changed))
    return [_case(changed[index * len(changed) // count]) for index in range(count)]


def worst(rows: Sequence[Record]) -> list[Case]:
    """Picks the worst rewrites: guard violations, then lost meanings, then the lowest scores."""

    def merit(row: Record) -> tuple[float, ...]:
        own_score = row["rewrites"][0]["score"]
        return -row.get("violations", 0), not _lost_meaning(row), row.get("quality", 0), own_score

    return [_case(row) for row in sorted(_changed(rows), key=merit)[:SHOWN]]


def unchanged(rows: Sequence[Record]) -> list[tuple[str, int]]:
    """Why inputs got no rewrite, the commonest reason first."""
    counts = Counter(row["reason"] for row in rows if not row["rewrites"])
    return [(REASONS.get(why, why.replace("_", " ")), n) for why, n in counts.most_common()]


def _changed(rows: Sequence[Record]) -> list[Record]:
    return [row for row in rows if row["rewrites"]]


def _starters(row: Record) -> list[Fragment] | None:
    if (text := row.get("starter")) is None:
        return None
    return differences(row["source"], text)[1] if text != row["source"] else []


def _lost_meaning(row: Record) -> bool:
    return row.get("meaning_kept", 1) < 0.5


def _case(row: Record) -> Case:
    faults = {"breaks a guard": row.get("violations"), "meaning judged lost": _lost_meaning(row)}
    source, rewrite = differences(row["source"], row["text"])
    return Case(
        source,
        rewrite if row["rewrites"] else [],
        row.get("references", ()),
        [fault for fault, found in faults.items() if found],
        row.get("quality"),
        _starters(row),
    )
