"""Which rewrites become extra rows, and why there are fewer than were asked for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tgls.augmentation.classifier import Classifier
from tgls.augmentation.labelled import Labelled, wording
from tgls.results import Result

OFFERED_PER_ROW = 2  # rewrites to ask for, for each extra row: spares replace the dropped


class Extra(NamedTuple):
    parent: int  # an index into the original rows
    text: str


@dataclass(frozen=True)
class Selection:
    extras: list[Extra]
    shortfall: dict[str, int]  # One reason for each missing row, commonest first.


def select(
    rows: Sequence[Labelled], results: dict[str, Result], n: int, classifier: Classifier
) -> Selection:
    """Up to `n` rewrites of each row, in the order of the result for its text.

    A rewrite has moved when the classifier gives it neither its parent's label nor the label
    that it gives the parent. A mistake that it also makes on the parent is not the rewrite's.
    """
    texts = [text for r in results.values() for text in (r.source, *(w.text for w in r.rewrites))]
    predicted = dict(zip(texts, classifier.predict(texts), strict=True))
    taken = {wording(row.text): "copy_of_original" for row in rows}
    extras, shortfall = [], Counter[str]()
    for parent, row in enumerate(rows):
        if row.gap:
            shortfall[row.gap] += n
            continue
        result, missing, reasons = results[row.text], n, []
        for rewrite in result.rewrites:
            key = wording(rewrite.text)
            if key in taken:
                reasons.append("copy_of_parent" if key == wording(row.text) else taken[key])
            elif predicted[rewrite.text] not in (row.label, predicted[row.text]):
                reasons.append("label_moved")
            elif missing:
                extras.append(Extra(parent, rewrite.text))
                taken[key] = "copy_of_extra"
                missing -= 1
        rest = "too_few_rewrites" if result.rewrites else result.reason or "no_safe_rewrite"
        shortfall.update((reasons + [rest] * n)[:missing])
    return Selection(extras, dict(shortfall.most_common()))
