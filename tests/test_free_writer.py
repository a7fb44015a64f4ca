"""When a free rewrite is offered, and when close wording writes instead."""

import math
from types import SimpleNamespace

import pytest

from tgls.models.generator import Draft
from tgls.profiles import load_profile
from tgls.results import Rewrite
from tgls.search.recipe import Recipe
from tgls.tasks.free_writer import FreeWriter
from tgls.text.vocabulary import word_stems

CLOSE = "in close wording"


def offered(source, rewrite, gain, probability, **settings):
    draft = Draft(rewrite, math.log(probability))
    vocabulary = frozenset(word_stems("order buy card"))
    writer = FreeWriter(
        SimpleNamespace(drafts=lambda sources: [[draft] for _ in sources]),
        SimpleNamespace(log_scores=lambda pairs: [gain * (a != b) for a, b in pairs]),
        SimpleNamespace(
            settle=lambda _, gains: [{t: g[t] for t in g if g[t] > 0} for g in gains],
            params=load_profile("cpu").free.objective.model_copy(update=settings),
        ),
        [],
        Recipe(load_profile("cpu").guards, vocabulary=vocabulary),
        SimpleNamespace(write=lambda sources, *_: [(Rewrite(CLOSE, 0.0),) for _ in sources]),
    )
    return next((rewrite.text for rewrite in writer.write([source], 1, ())[0]), None)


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
