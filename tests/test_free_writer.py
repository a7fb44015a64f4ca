"""When a free rewrite is offered, and when close wording writes instead."""

import math
from types import SimpleNamespace

import pytest

from tgls.models.generator import Draft
from tgls.profiles import load_profile
from tgls.results import Rewrite
from tgls.search.free import referee
from tgls.search.free.referee import Referee
from tgls.search.recipe import Recipe
from tgls.tasks.free_writer import FreeWriter
from tgls.text.vocabulary import word_stems

CLOSE = "in close wording"
PARAMS = load_profile("cpu")
PLAIN = {"likelihood": 0, "doubt": 0, "padding": 0}


def writer(beams, gain, chance=lambda text: 1, tries=(4,), **settings):
    """Its `asked` lists the widths of its searches, and `judged` the texts that the judge saw."""
    asked, judged = [], []
    params = PARAMS.free.objective.model_copy(update=PLAIN | settings)

    def drafts(sources, width):
        asked.extend(width for _ in sources)
        return [beams[:width] for _ in sources]

    def chances(pairs):
        judged.extend(text for _, text in pairs)
        return [chance(text) for _, text in pairs]

    made = FreeWriter(
        SimpleNamespace(drafts=drafts),
        SimpleNamespace(log_scores=lambda pairs: [gain(b) if a != b else 0 for a, b in pairs]),
        Referee(SimpleNamespace(chances=chances, threshold=0.9), params),
        Recipe(PARAMS.guards, vocabulary=frozenset(word_stems("order buy get obtain card"))),
        SimpleNamespace(write=lambda sources, *_: [(Rewrite(CLOSE, 0.0),) for _ in sources]),
        tries,
        4,
    )
    made.asked, made.judged = asked, judged
    return made


def offered(source, rewrite, gain, probability, **settings):
    made = writer([Draft(rewrite, math.log(probability))], lambda _: gain, **settings)
    return next((rewrite.text for rewrite in made.write([source], 1, ())[0]), None)


@pytest.fixture(autouse=True)
def no_allowance(monkeypatch):
    monkeypatch.setattr(referee, "ALLOWANCE", 0)


@pytest.mark.parametrize(
    ("thing", "gain", "probability", "is_free"),
    [
        ("card", 0.3, 0.1, True),
        ("card", -0.3, 0.1, False),
        ("bamboo card", 0.3, 0.1, True),
        ("bamboo flute", 1.2, 0.1, False),
        ("bamboo flute", 1.3, 0.1, True),
        ("bamboo flute", -0.3, 0.9, True),
    ],
)
def test_text_unlike_the_corpus_needs_a_clear_gain_or_a_sure_generator(
    thing, gain, probability, is_free
):
    rewrite = f"How can I buy a {thing}?"
    found = offered(f"How do I order a {thing}?", rewrite, gain, probability)
    assert found == (rewrite if is_free else CLOSE)


@pytest.mark.parametrize(
    ("gain", "probability", "is_offered"), [(0.9, 0.1, True), (0.7, 0.1, False), (0.2, 0.9, True)]
)
def test_the_least_score_binds_both_wordings_but_not_a_sure_beam(gain, probability, is_offered):
    found = offered(
        "How do I order a card?", "How can I buy a card?", gain, probability, min_score=0.8
    )
    assert found == ("How can I buy a card?" if is_offered else None)


@pytest.mark.parametrize("pins", [True, False])
def test_a_rare_word_may_move_unless_it_is_pinned(pins):
    rewrite = "In tampa, how can I buy a card?"
    found = offered("How do I order a card in tampa?", rewrite, 2, 0.1, pins_rare_words=pins)
    assert found == (CLOSE if pins else rewrite)


SOURCE = "How do I order a card?"
GAINS = {"How can I buy a card?": 3, "How can I get a card?": 2, "How can I obtain a card?": 1}
FIRST, SECOND, THIRD = GAINS
BEAMS = [Draft(text, -3) for text in GAINS]


@pytest.mark.parametrize(
    ("chance", "n", "expected", "judged"),
    [(1, 1, [FIRST], 1), (1, 2, [FIRST, SECOND], 2), (0.5, 1, [SECOND], 2), (0.91, 1, [SECOND], 2)],
)
def test_the_judge_sees_only_beams_that_could_still_win(chance, n, expected, judged):
    made = writer(BEAMS, GAINS.get, lambda text: chance if text == FIRST else 1, doubt=0.5)
    assert [rewrite.text for rewrite in made.write([SOURCE], n, ())[0]] == expected
    assert made.judged == list(GAINS)[:judged]


@pytest.mark.parametrize(
    ("good", "n", "expected", "widths"),
    [
        (FIRST, 1, FIRST, [1]),
        (THIRD, 1, THIRD, [1, 3]),
        (None, 1, CLOSE, [1, 3]),
        (SECOND, 2, SECOND, [2]),
        (None, 5, CLOSE, [4]),
    ],
)
def test_more_beams_are_tried_only_where_the_first_few_fail(good, n, expected, widths):
    made = writer(BEAMS, GAINS.get, lambda text: text == good, tries=(1, 3))
    assert (made.write([SOURCE], n, ())[0][0].text, made.asked) == (expected, widths)
    assert len(made.judged) == len(set(made.judged))


def test_a_sure_beam_is_judged_when_the_leader_misses_the_least_score():
    beams = [BEAMS[0], Draft(THIRD, math.log(0.9))]
    made = writer(
        beams, GAINS.get, lambda text: 0.95 if text == FIRST else 1, doubt=0.5, min_score=2
    )
    assert [rewrite.text for rewrite in made.write([SOURCE], 1, ())[0]] == [THIRD]
