"""What stage 2 teaches a free generator: the judge's verdicts on its own beams."""

from collections.abc import Iterable, Iterator

from tgls.files import Record
from tgls.models.causal import CausalModel
from tgls.models.losses import Lesson, make_lesson
from tgls.text.rewording import is_reworded

WRONG_BEAMS = 2  # of a source with no positive. Its likeliest are the ones that users would get.


def verdict_lessons(
    lm: CausalModel, outcomes: Iterable[Record], negatives: int | None
) -> Iterator[Lesson]:
    """A good rewording must beat a copy of the source, and a copy must beat a bad rewording.

    Without the second half, the sentences on which the generator errs most would teach nothing.
    Without the first, it would learn to copy everything.
    """
    for outcome in outcomes:
        source = outcome["source"]
        refused = [text for text in outcome["negatives"] if text != source]
        if outcome["positives"]:
            targets = [outcome["positives"][0], *refused[:negatives], source]
            yield make_lesson(lm, source, targets, free=True)
        elif wrong := [text for text in refused if is_reworded(source, text)][:WRONG_BEAMS]:
            yield make_lesson(lm, source, [source, *wrong], free=True)._replace(is_last_resort=True)
