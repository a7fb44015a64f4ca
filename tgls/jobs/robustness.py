"""How often a target changes its answer when only the wording of a text changes."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple

from tgls.evaluation.intervals import share_interval
from tgls.jobs.targets import Target
from tgls.results import Result
from tgls.runtime.files import Record

UNSTABLE = "unstable_answer"


@dataclass(frozen=True)
class Case:
    row: int
    source: str
    answer: str
    rewrite: str
    rewrite_answer: str

    @property
    def is_flip(self) -> bool:
        return self.answer != self.rewrite_answer


class Rate(NamedTuple):
    """Counts of distinct texts. A text has flipped if any of its rewrites got another answer."""

    texts: int
    tested: int
    flipped: int

    @property
    def share(self) -> float | None:
        return self.flipped / self.tested if self.tested else None

    @property
    def interval(self) -> tuple[float, float]:
        """Clopper and Pearson's exact 95% interval."""
        if not self.tested:
            return 0.0, 1.0
        _, low, high = share_interval(self.flipped, self.tested)
        return low, high

    def to_json(self) -> Record:
        low, high = self.interval
        return self._asdict() | {"flip_rate": self.share, "low": low, "high": high}


@dataclass(frozen=True)
class Robustness:
    overall: Rate
    by_label: dict[str, Rate]  # by the answer to the source; the most flips come first
    untested: dict[str, int]  # texts, by reason
    cases: list[Case]

    @property
    def flips(self) -> list[Case]:
        return [case for case in self.cases if case.is_flip]

    def objection(self, max_flips: float | None) -> str | None:
        """Why the target fails the limit, if it does. A test of nothing does not pass."""
        share = self.overall.share
        if max_flips is None or (share is not None and share <= max_flips):
            return None
        if share is None:
            return "No text could be tested, so nothing shows that the limit is met."
        return f"{share:.1%} of the tested texts flipped, and the limit is {max_flips:.1%}."

    def to_json(self) -> Record:
        return self.overall.to_json() | {
            "untested": self.untested,
            "by_label": {label: rate.to_json() for label, rate in self.by_label.items()},
            "cases": [asdict(case) | {"flipped": case.is_flip} for case in self.cases],
        }


def measure(
    rows: Mapping[str, int],
    answers: Mapping[str, str],
    results: Mapping[str, Result],
    target: Target,
) -> Robustness:
    """Each mapping is by source: its row, the target's answer to it, and its rewrites."""
    rewrites = [(source, own.text) for source in rows for own in results[source].rewrites]
    later = target.answers(text for _, text in rewrites)
    cases = [Case(rows[s], s, answers[s], text, later[text]) for s, text in rewrites]
    # An answer that changes with no change of wording, as a chat model's may, is no flip.
    again = target.answers(case.source for case in cases if case.is_flip)
    reasons = {source: UNSTABLE for source in again if again[source] != answers[source]}
    reasons |= {s: results[s].reason or "no_safe_rewrite" for s in rows if not results[s].rewrites}
    cases = [case for case in cases if case.source not in reasons]
    flipped = {case.source for case in cases if case.is_flip}

    def rate(sources: Sequence[str]) -> Rate:
        tested = sum(source not in reasons for source in sources)
        return Rate(len(sources), tested, len(flipped.intersection(sources)))

    groups = defaultdict(list)
    for source in rows:
        groups[answers[source]].append(source)
    rates = {label: rate(groups[label]) for label in sorted(groups)}
    return Robustness(
        overall=rate(list(rows)),
        by_label=dict(sorted(rates.items(), key=lambda item: -item[1].flipped)),
        untested=dict(Counter(reasons.values()).most_common()),
        cases=cases,
    )
