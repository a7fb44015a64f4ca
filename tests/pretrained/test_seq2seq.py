"""The starter's generator. Every sentence here is model-written."""

import pytest

from tgls.models.prompts import PARAPHRASE
from tgls.models.seq2seq import Seq2Seq
from tgls.models.starter.build import built

SOURCES = [
    "Where is my card?",
    "How do I change my profile picture?",
    "I was charged twice for the same order last week, and nobody has answered my two emails.",
    "They closed the account without a word of warning, kept the balance for three months, and "
    "then told me that I would have to visit a branch in another state to get any of it back.",
]


@pytest.mark.parametrize("beams", [1, 4])
def test_batch_mates_change_no_beam_and_no_score(beams):
    generator = Seq2Seq(built("generator"), "cpu", "int8")
    alone = [generator.drafts([source], PARAPHRASE, beams)[0] for source in SOURCES]
    assert all(alone) and generator.drafts(SOURCES, PARAPHRASE, beams) == alone
