"""When a free rewrite is offered, and when close wording writes instead."""

import math
from types import SimpleNamespace

import pytest

from tgls.profiles import load_profile
from tgls.results import Rewrite
from tgls.search.recipe import Recipe
from tgls.tasks.paraphrase.writing import FreeWriter
from tgls.text.vocabulary import word_stems

CLOSE = "in close wording"


def offered(source, rewrite, gain, probability):
    draft = SimpleNamespace(text=rewrite, log_probability=math.log(probability))
    vocabulary = frozenset(word_stems("order buy card"))
    writer = FreeWriter(
        SimpleNamespace(drafts=lambda sources: [[draft] for _ in sources]),
        SimpleNamespace(log_scores=lambda pairs: [gain * (a != b) for a, b in pairs]),
        SimpleNamespace(settle=lambda _, gains: [{t: g[t] for t in g if g[t] > 0} for g in gains]),
        [],
        Recipe(load_profile("cpu").guards, vocabulary=vocabulary),
        SimpleNamespace(write=lambda sources, *_: [(Rewrite(CLOSE, 0.0),) for _ in sources]),
    )
    return writer.write([source], 1, ())[0][0].text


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
