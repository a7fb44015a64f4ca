"""What a generator is to learn: search's winners, and before them what the user has said."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from tgls.runtime.files import Record
from tgls.store.prepared import Pairs, read_bans, read_pairs
from tgls.text.feedback import Feedback, Verdict
from tgls.text.pair import Pair

Shown = Callable[[Pair], Pair]


class Lesson(NamedTuple):
    """`positive` is the paper's y+."""

    source: str
    positive: str
    negatives: Sequence[str] = ()
    is_last_resort: bool = False  # y+ need only beat the others, and is not itself learned


class Taught(NamedTuple):
    """The user's pairs and feedback. They outrank search."""

    good: dict[str, list[str]]
    refused: dict[str, list[str]]
    bans: Feedback

    def positives(self, outcome: Record) -> list[str]:
        """Search's winners, unless the user has given a rewrite or refused these."""
        if (source := outcome["source"]) in self.good:
            return []
        return [text for text in outcome["positives"] if not self.bans.is_bad(source, text)]


def read_taught(pairs: Path, shown: Shown) -> Taught:
    """`shown` gives a pair as the models meet it, without its greeting for instance."""
    good, refused = (_by_source(read_pairs(pairs, kind), shown) for kind in ("targets", "refused"))
    # The stored bans know a source only as the reviewer saw it.
    verdicts = [Verdict(source, text, False) for source, own in refused.items() for text in own]
    return Taught(good, refused, Feedback.of(verdicts).with_bans(read_bans(pairs)))


def _by_source(pairs: Pairs, shown: Shown) -> dict[str, list[str]]:
    """Each verdict is a pair of its own, so a source may come more than once."""
    found: dict[str, list[str]] = {}
    for source, text in (shown(Pair(source, text)) for source, own in pairs for text in own):
        found.setdefault(source, []).append(text)
    return {source: list(dict.fromkeys(texts)) for source, texts in found.items()}


def first_lessons(outcomes: Iterable[Record], taught: Taught) -> list[Lesson]:
    """Stage 1: every pseudo-reference, and every rewrite of the user's."""
    found = [(outcome["source"], taught.positives(outcome)) for outcome in outcomes]
    return [Lesson(source, text) for source, own in (*found, *taught.good.items()) for text in own]


def second_lessons(
    outcomes: Iterable[Record], taught: Taught, negatives: int | None
) -> list[Lesson]:
    """Stage 2: each winner, against the likeliest so many negatives.

    Every rewrite that a reviewer refused must lose to the user's own, or else to a copy.
    """
    lessons = [
        Lesson(outcome["source"], winner, outcome["negatives"][:negatives])
        for outcome in outcomes
        for winner in taught.positives(outcome)
    ]
    for source in taught.good | taught.refused:
        best, refused = taught.good.get(source, [source])[0], taught.refused.get(source, [])
        lessons.append(Lesson(source, best, refused, source not in taught.good))
    return lessons
