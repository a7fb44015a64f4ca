"""Which rewrites become extra rows, and why there are fewer than were asked for."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from tgls.augmentation.classifier import Classifier
from tgls.augmentation.labelled import Extra, Labelled, complete, wording
from tgls.results import Result
from tgls.text.rewording import plain_words

OFFERED_PER_ROW = 2  # rewrites to ask for, for each extra row: spares replace the dropped


@dataclass(frozen=True)
class Selection:
    extras: list[Extra]
    shortfall: Counter[str]  # one reason for each missing row

    def __add__(self, other: "Selection") -> "Selection":
        return Selection(self.extras + other.extras, self.shortfall + other.shortfall)


def select(
    rows: Sequence[Labelled],
    results: dict[str, Result],
    n: int,
    classifier: Classifier,
    keeps_entities: Callable[[int, str], bool] = lambda parent, text: True,
    earlier: Sequence[Extra] = (),
) -> Selection:
    """Up to `n` rewrites of each row. Those that bring its class the most new words come first.

    A rewrite has moved when the classifier is sure of a label that is neither its parent's nor
    the one that it gives the parent. Mere doubt is no fault: such a row has the most to teach.
    None repeats one of the `earlier` extra rows. A row with no result was not needed for balance.
    """
    sources = [result.source for result in results.values()]
    texts = [rewrite.text for result in results.values() for rewrite in result.rewrites]
    predicted = dict(zip(sources, classifier.predict(sources), strict=True))
    sure = dict(zip(texts, classifier.predict_if_sure(texts), strict=True))
    taken = {wording(extra.text): "copy_of_extra" for extra in earlier}
    taken |= {wording(row.text): "copy_of_original" for row in rows}
    known: dict[str, set[str]] = defaultdict(set)  # the words of each class
    for row in complete(rows):
        known[row.label].update(plain_words(row.text))
    extras, shortfall = [], Counter[str]()
    for parent, row in enumerate(rows):
        if row.gap or row.text not in results:
            shortfall[row.gap or "class_full"] += n
            continue
        result, missing, reasons = results[row.text], n, []
        for text in _freshest_first(result, known[row.label]):
            key = wording(text)
            if key in taken:
                reasons.append("copy_of_parent" if key == wording(row.text) else taken[key])
            elif not keeps_entities(parent, text):
                reasons.append("entity_changed")
            elif sure[text] not in (None, row.label, predicted[row.text]):
                reasons.append("label_moved")
            elif missing:
                extras.append(Extra(parent, text))
                taken[key] = "copy_of_extra"
                known[row.label].update(plain_words(text))
                missing -= 1
        rest = "too_few_rewrites" if result.rewrites else result.reason or "no_safe_rewrite"
        shortfall.update((reasons + [rest] * n)[:missing])
    return Selection(extras, shortfall)


def balanced(selection: Selection, rows: Sequence[Labelled]) -> Selection:
    """Fills each class only up to the size of the largest. The parents of a class take turns."""
    sizes = Counter(row.label for row in complete(rows))
    largest, given, turns = max(sizes.values()), Counter[int](), []
    for extra in selection.extras:
        given[extra.parent] += 1
        turns.append((given[extra.parent], extra))
    kept = []
    for _, extra in sorted(turns, key=lambda turn: turn[0]):
        if sizes[label := rows[extra.parent].label] < largest:
            sizes[label] += 1
            kept.append(extra)
    return Selection(kept, selection.shortfall + Counter(class_full=len(turns) - len(kept)))


def needed_for_balance(
    rows: Sequence[Labelled], extras: Sequence[Extra], rewritten: Container[str], tries: int
) -> list[str]:
    """The next texts to rewrite: `tries` of a class for each row that it may still lack.

    Parents take turns, so none is needed once enough of them have an extra row.
    """
    sizes = Counter(row.label for row in complete(rows))
    parents = Counter(rows[parent].label for parent in {extra.parent for extra in extras})
    largest, waiting = max(sizes.values()), defaultdict[str, list[str]](list)
    for text, label in dict.fromkeys(complete(rows)):
        lacking = largest - sizes[label] - parents[label]
        if text not in rewritten and len(waiting[label]) < tries * lacking:
            waiting[label].append(text)
    return list(chain(*waiting.values()))


def _freshest_first(result: Result, known: set[str]) -> Iterator[str]:
    """Yields the rewrites, most new words first. The caller may add to `known` in between."""
    left = [rewrite.text for rewrite in result.rewrites]
    while left:
        text = max(left, key=lambda text: len(set(plain_words(text)) - known))
        left.remove(text)
        yield text
