"""Whether a challenger may replace the champion, from their scores on one set of sentences."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from tgls.config import GateParams
from tgls.evaluation.intervals import Figure, mean_interval, share_interval

LABELS = {
    "meaning_kept": "Meaning kept",
    "changed": "Share changed",
    "reworded": "Share reworded",
    "violations": "Guard violations",
    "quality": "Quality",
}
SHARES = ("meaning_kept", "changed", "reworded")
USUAL_FLOOR, LOWEST_FLOOR = 0.2, 0.05  # of the shares changed and reworded
_TEACH_IT_MORE = (
    "Train on more sentences, with a larger profile or with a teacher, or lower guards.threshold. "
    "The report says why inputs got no rewrite."
)


@dataclass(frozen=True)
class Scores:
    """One model's values for each sentence, as in `Report.sentences`."""

    sentences: Mapping[str, Sequence[float]]
    quality_name: str

    def column(self, name: str) -> Sequence[float]:
        """Empty if it is missing. NaN would pass every comparison, so it counts as missing."""
        values = self.sentences.get(name, ())
        return values if all(map(math.isfinite, values)) else ()

    def shares(self) -> dict[str, Figure]:
        """Those that were measured, with their exact intervals."""
        changed, kept = self.column("changed"), self.column("meaning_kept")
        columns = {
            # Copying keeps every meaning, so only the changed outputs count.
            "meaning_kept": [
                value for value, differs in zip(kept, changed, strict=False) if differs
            ],
            "changed": changed,
            "reworded": self.column("reworded"),
        }
        return {name: share_interval(sum(own), len(own)) for name, own in columns.items() if own}

    def figures(self) -> dict[str, float | None]:
        """None for what was not measured."""
        shares, violations, quality = self.shares(), *map(self.column, ("violations", "quality"))
        return {name: shares[name].value if name in shares else None for name in SHARES} | {
            "violations": sum(map(bool, violations)) if violations else None,
            "quality": fmean(quality) if quality else None,
        }


def floors(params: GateParams, starter: Scores | None = None) -> dict[str, float]:
    """The gate's limits: a maximum for `violations`, and a minimum for the others.

    A floor on change that is not set gives way on text that the starter seldom changes. It is then
    the lower end of the starter's interval, so that chance seldom holds the starter's equal.
    It gives way only so far, since a setting that silences the model silences the starter too.
    """
    shares = starter.shares() if starter else {}

    def floor(name: str, given: float | None) -> float:
        if given is not None:
            return given
        starters = shares[name].low if name in shares else USUAL_FLOOR
        return min(USUAL_FLOOR, max(LOWEST_FLOOR, starters))

    return {
        "meaning_kept": params.min_meaning_kept,
        "changed": floor("changed", params.min_changed),
        "reworded": floor("reworded", params.min_reworded),
        "violations": params.max_violations,
    }


def needs_starter(challenger: Scores, params: GateParams) -> bool:
    """Whether it misses a floor that the starter's scores could lower."""
    given = {"changed": params.min_changed, "reworded": params.min_reworded}
    return any(
        name in given and given[name] is None and share.value < USUAL_FLOOR
        for name, share in challenger.shares().items()
    )


def difference(challenger: Scores, champion: Scores, resamples: int) -> Figure | None:
    """A paired bootstrap of the challenger's quality less the champion's."""
    ours, theirs = challenger.column("quality"), champion.column("quality")
    if not ours or not theirs or challenger.quality_name != champion.quality_name:
        return None
    return mean_interval([a - b for a, b in zip(ours, theirs, strict=True)], resamples)


def objections(
    challenger: Scores,
    champion: Scores | None,
    params: GateParams,
    resamples: int,
    starter: Scores | None = None,
) -> list[str]:
    """Why the challenger must be held; none if it may be promoted."""
    found = list(_below_floors(challenger, floors(params, starter)))
    if champion is None or not challenger.column("quality"):
        return found
    gap, name = difference(challenger, champion, resamples), challenger.quality_name
    if gap is None:
        found.append(f"The champion's {name} could not be measured, so they cannot be compared.")
    elif gap.high < 0:
        found.append(f"It is worse than the champion: {describe(gap, name)}.")
    elif gap.low < -params.max_loss:
        found.append(
            f"It may be worse than the champion by more than {params.max_loss:g} points "
            f"(gate.max_loss): {describe(gap, name)}. A larger data.gate narrows the interval."
        )
    return found


def behind_starter(challenger: Scores, starter: Scores, resamples: int) -> list[str]:
    """The objection to a first model that training has made clearly worse."""
    gap = difference(challenger, starter, resamples)
    if gap is None or gap.high >= 0:
        return []
    return [
        f"It is worse than the starter: {describe(gap, challenger.quality_name)}. Serve the "
        "starter, and see the report for what to try."
    ]


def sliding(
    challenger: Scores, best: Scores, version: int, params: GateParams, resamples: int
) -> list[str]:
    """The objection, if small losses to one champion after another may have added up."""
    gap = difference(challenger, best, resamples)
    if gap is None or gap.low > -params.max_loss or gap.low == 0:
        return []
    return [
        f"It may be {params.max_loss:g} points or more (gate.max_loss) below version {version}, "
        f"the best champion so far: {describe(gap, challenger.quality_name)}. A larger data.gate "
        "narrows the interval."
    ]


def describe(gap: Figure, name: str) -> str:
    return f"{name} differs by {gap.value:+.2f} (95% interval {gap.low:+.2f} to {gap.high:+.2f})"


def show(name: str, value: float | None) -> str:
    """One of the gate's figures, ready to print."""
    if value is None:
        return "-"
    return f"{value:{'.1%' if name in SHARES else '.0f' if name == 'violations' else '.2f'}}"


def _below_floors(scores: Scores, limits: Mapping[str, float]) -> Iterator[str]:
    figures = scores.figures()
    ranges = {
        name: f"(95% interval {s.low:.1%} to {s.high:.1%})" for name, s in scores.shares().items()
    }
    kept, changed, violations = (figures[n] for n in ("meaning_kept", "changed", "violations"))
    if kept is not None and kept < limits["meaning_kept"]:
        yield (
            f"It keeps the meaning in {kept:.1%} of its changed outputs {ranges['meaning_kept']}, "
            f"and gate.min_meaning_kept asks for {limits['meaning_kept']:.1%}. Read the report's "
            "worst cases, and mark the bad rewrites in data.feedback."
        )
    for name, verb in (("changed", "changes"), ("reworded", "rewords")):
        if (share := figures[name]) is not None and share < limits[name]:
            yield (
                f"It {verb} {share:.1%} of the sentences {ranges[name]}, and "
                f"the floor (gate.min_{name}) is {limits[name]:.1%}. {_TEACH_IT_MORE}"
            )
    if violations is not None and violations > limits["violations"]:
        yield (
            f"It breaks a guard in {violations} of its outputs, and gate.max_violations allows "
            f"{limits['violations']}. `tgls run` trains a model under today's guards."
        )
    for name in (name for name, value in figures.items() if value is None):
        if name == "reworded" and not limits[name]:  # Not every task has this figure.
            continue
        if name != "meaning_kept":
            yield f"{LABELS[name]} could not be measured."
        elif changed == 0:
            yield "Meaning kept could not be measured, since it changed no sentence."
        else:
            yield "Meaning kept could not be measured. That needs evaluate.judge in params.yaml."
