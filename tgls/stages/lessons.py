"""What a generator learns from: both wordings, the judge's verdicts and the user's own."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from tgls.config import LessonParams, Params
from tgls.models.causal import CausalModel
from tgls.models.losses import Lesson, make_lesson
from tgls.runtime.files import Record
from tgls.store.prepared import read_pairs
from tgls.tasks.protocol import read_recipe
from tgls.text.feedback import Feedback, Verdict
from tgls.text.lexicon import content_stem
from tgls.text.rewording import is_reworded
from tgls.text.stand_ins import STAND_INS, disguise, hide_both

Examples = Sequence[tuple[str, Sequence[str]]]

WRONG_BEAMS = 2  # of a source with no positive. Its likeliest are the ones that users would get.
CLOSE_DISGUISED = 0.75  # Close wording is mostly for text that is unlike the corpus.


def free_lessons(
    lm: CausalModel,
    searched: Examples,
    close: Examples,
    own: Examples,
    params: LessonParams,
    seed: int,
) -> list[Lesson]:
    """Also puts the words of the user's `own` pairs first among those that `lm` may write."""
    disguised = _disguiser(lm, random.Random(seed))

    def lessons(examples: Examples, share: float, free: bool) -> list[Lesson]:
        return [make_lesson(lm, *example, free) for example in disguised(examples, share)]

    taught = own_lessons(lm, own)
    lm.rank_tokens([text for source, targets in own for text in (source, *targets)])
    # Search's own rewordings of a taught source would compete with the user's.
    sources = {source for source, _ in own}
    searched = [example for example in searched if example[0] not in sources]
    return [
        *lessons([*searched, *_reversed(searched, params.reversed)], params.disguised, free=True),
        *lessons(close, CLOSE_DISGUISED, free=False),
        *taught * params.pair_repeats,
    ]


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


def rehearsal_lessons(lm: CausalModel, close: Examples, seed: int) -> list[Lesson]:
    """Lessons in close wording for stage 2, which would otherwise make the generator forget it."""
    rng = random.Random(seed)
    shown = _disguiser(lm, rng)(close, CLOSE_DISGUISED)
    return [make_lesson(lm, source, [rng.choice(targets)]) for source, targets in shown]


def own_lessons(lm: CausalModel, own: Examples) -> list[Lesson]:
    """The user's pairs as the generator will meet them, with stand-ins for their codes.

    Each is taught both ways, since the objective refuses a rewrite with no way back.
    """
    there = [hide_both(source, target) for source, targets in own for target in targets]
    back = [(target, source) for source, target in there]
    return [make_lesson(lm, source, [target], free=True) for source, target in [*there, *back]]


def read_taught(pairs: Path, mined: Path, params: Params) -> tuple[Examples, Examples]:
    """The user's own pairs and the refused ones, each source tidied as the generator meets it."""
    tidy = read_recipe(mined, params).tidy
    own, refused = (read_pairs(pairs, kind) for kind in ("targets", "refused"))
    return [(tidy(s), texts) for s, texts in own], [(tidy(s), texts) for s, texts in refused]


def without_refused(examples: Iterable[tuple[str, Sequence[str]]], refused: Examples) -> Examples:
    """Drops each refused pair both ways round, since some lessons are also taught in reverse."""
    pairs = [pair for s, own in refused for text in own for pair in ((s, text), (text, s))]
    feedback = Feedback.of([Verdict(*pair, is_good=False) for pair in pairs])
    kept = ((s, [text for text in own if not feedback.is_bad(s, text)]) for s, own in examples)
    return [(source, targets) for source, targets in kept if targets]


def feedback_lessons(
    lm: CausalModel, own: Examples, refused: Examples, *, free: bool
) -> Iterator[Lesson]:
    """A rewrite that a reviewer refused must lose to the user's own, or else to a copy."""
    good = {source: targets[0] for source, targets in own}
    for source, texts in refused:
        for text in texts:
            shown, bad = hide_both(source, text) if free else (source, text)
            target = good.get(source, source)
            target = hide_both(source, target)[1] if free else target
            lesson = make_lesson(lm, shown, [target, bad], free)
            yield lesson._replace(is_last_resort=source not in good)


def _reversed(examples: Examples, count: int) -> Examples:
    """The way back from each source's best targets, where it is not among the examples already.

    A teacher's rewrite is no sentence of the corpus. Turned round, it teaches the corpus's words.
    """
    known = {source for source, _ in examples}
    return [(t, [s]) for s, targets in examples for t in targets[:count] if t not in known]


def _disguiser(
    lm: CausalModel, rng: random.Random
) -> Callable[[Examples, float], Iterator[tuple[str, Sequence[str]]]]:
    """Makes a function that puts strange words into a share of some examples."""
    stranger = partial(_strange_word, *_word_pieces(lm), rng)
    return lambda examples, share: (
        disguise(*example, stranger, rng) if rng.random() < share else example
        for example in examples
    )


def _word_pieces(lm: CausalModel) -> tuple[list[str], list[str]]:
    """The tokenizer's content words, and its endings."""
    pieces = lm.tokenizer.decode_batch([[token] for token in range(lm.vocabulary_size)])
    plain = [piece for piece in pieces if piece.isascii() and piece.strip().isalpha()]
    words = [piece[1:] for piece in plain if piece[0] == " " and content_stem(piece[1:])]
    return words, [piece for piece in plain if piece[0] != " " and piece.islower()]


def _strange_word(words: Sequence[str], endings: Sequence[str], rng: random.Random) -> str:
    """A real word, a made-up one of several tokens, two words, or a stand-in."""
    word = rng.choice(words)
    kinds = [
        word,
        word[:4] + "".join(rng.choices(endings, k=rng.randint(1, 2))),
        f"{word} {rng.choice(words)}",
        rng.choice(STAND_INS),
    ]
    return rng.choices(kinds, [0.5, 0.2, 0.15, 0.15])[0]
