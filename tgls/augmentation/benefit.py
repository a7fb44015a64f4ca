"""Whether extra rows help a classifier more than repeating their parents does."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tgls.augmentation.classifier import Classifier
from tgls.augmentation.labelled import Extra, Labelled, complete, labels, wording
from tgls.evaluation.intervals import Figure, mean_interval

RESAMPLES = 2000
# The bootstrap cannot tell a handful of rows that all went one way from a sure gain. Six is the
# fewest with which a sign test can reach 5%.
MIN_DISAGREEMENTS = 6

Verdict = Literal["helps", "hurts", "unclear"]
Marks = NDArray[np.float64]  # for each test row, 100 if it was labelled rightly and otherwise 0

_VERDICTS: dict[Verdict, str] = {
    "helps": "The extra rows beat both duplication and no augmentation.",
    "hurts": "The extra rows do worse than duplication or than no augmentation.",
    "unclear": "These test rows do not show that the extra rows help.",
}


@dataclass(frozen=True)
class Benefit:
    """Accuracy in percent and gains in points, with 95% intervals over the test rows."""

    test_rows: int
    accuracy: dict[str, Figure]
    gain_over: dict[str, Figure]
    verdict: Verdict

    def to_json(self) -> dict[str, Any]:
        return {
            "test_rows": self.test_rows,
            "accuracy": {name: figure.to_json() for name, figure in self.accuracy.items()},
            "gain_over": {name: figure.to_json() for name, figure in self.gain_over.items()},
            "verdict": self.verdict,
        }

    def summary(self) -> str:
        lines = [f"Accuracy on {self.test_rows} test rows, in percent, with 95% intervals:"]
        lines += [f"  {name:22}{figure}" for name, figure in self.accuracy.items()]
        lines += [f"  gain over {name:12}{figure}" for name, figure in self.gain_over.items()]
        return "\n".join([*lines, _VERDICTS[self.verdict]])


def mark(classifier: Classifier, test: Sequence[Labelled]) -> Marks:
    predicted = classifier.predict([row.text for row in test])
    return 100.0 * np.array([p == row.label for p, row in zip(predicted, test, strict=True)])


def mark_training_sets(
    rows: Sequence[Labelled], extras: Sequence[Extra], test: Sequence[Labelled]
) -> dict[str, Marks]:
    """Marks two classifiers: one trained with the extra rows, one with their parents repeated.

    The second is the control, since more rows alone weaken the penalty and shift class shares.
    """
    added = {
        "duplication": [rows[parent] for parent, _ in extras],
        "augmented": [Labelled(text, rows[parent].label) for parent, text in extras],
    }
    return {name: mark(Classifier([*rows, *more]), test) for name, more in added.items()}


def compare(marks: dict[str, Marks]) -> Benefit:
    """Compares the "augmented" marks with each of the others, row by row, and gives a verdict."""
    gains = {name: marks["augmented"] - own for name, own in marks.items() if name != "augmented"}
    gain_over = {name: mean_interval(own.tolist(), RESAMPLES) for name, own in gains.items()}
    sure = [gain_over[n] for n, own in gains.items() if np.count_nonzero(own) >= MIN_DISAGREEMENTS]
    verdict: Verdict = "unclear"
    if any(figure.high < 0 for figure in sure):
        verdict = "hurts"
    elif sum(figure.low > 0 for figure in sure) == len(gains):
        verdict = "helps"
    accuracy = {name: mean_interval(own.tolist(), RESAMPLES) for name, own in marks.items()}
    return Benefit(len(marks["augmented"]), accuracy, gain_over, verdict)


def doubts(rows: Sequence[Labelled], test: Sequence[Labelled]) -> list[str]:
    """Warns of anything that makes these test rows a poor measure for these training rows."""
    seen, known, usable = (
        {wording(row.text) for row in complete(rows)},
        labels(rows),
        complete(test),
    )
    counts = {
        "are also training rows, which flatters every accuracy": sum(
            wording(row.text) in seen for row in usable
        ),
        "have a label that no training row has, and count as wrong": sum(
            row.label not in known for row in usable
        ),
        "have no text or no label, and are left out": len(test) - len(usable),
    }
    return [f"{n} of {len(test)} test rows {what}." for what, n in counts.items() if n]
