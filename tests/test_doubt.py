"""Which changes search in close wording takes for sound, and which it charges for."""

import pytest

from tgls.search.doubt import Doubt, is_doubtful
from tgls.text.pair import Pair

SYNONYMS = {"film": ["movy"]}


@pytest.mark.parametrize(
    ("source", "candidate"),
    [
        ("How do I pay?", "What is the best way to pay?"),
        ("What is the fee?", "What's the fee?"),
        ("Why didn't the bank call?", "Why did the bank not call?"),
        ("Is the plan free?", "Is the plan really free?"),
        ("What is the best cheap hotel in Goa?", "What are some good cheap hotels in Goa?"),
        ("Should I take the red pill or water?", "Should I take water or the red pill?"),
        ("Who made this film?", "Who made this movie?"),
    ],
)
def test_a_change_of_frame_is_sound_by_its_kind(source, candidate):
    assert not is_doubtful(source, candidate, SYNONYMS)


@pytest.mark.parametrize(
    ("source", "candidate"),
    [
        ("Does it run on gas?", "Does it run in gas?"),
        ("What is a bond?", "What are bonds?"),
        ("What is inflation?", "What is an inflation?"),
        ("How can I get her back?", "How can I get back?"),
        ("What is the best food for a cat?", "What are the best food for a cats?"),
        ("Why is a red and fast car dear?", "Why is red a and fast car dear?"),
    ],
)
def test_any_other_change_is_doubtful_and_is_charged(source, candidate):
    assert Doubt(0.25, SYNONYMS).log_scores([Pair(source, candidate)]) == [-0.25]
