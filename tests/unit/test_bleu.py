import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tgls.evaluation.overlap import sentence_bleus
from tgls.text.bleu import bleu, tokens

sentences = st.lists(st.sampled_from(["a", "A", "b", "c", "'s", "?", ",", "-"]), max_size=12)


def test_tokens_follow_the_quora_convention():
    expected = ("isn", "'t", "e", "mail", "free", ",", "2", ".", "5")
    assert tokens('Isn\'t "E-mail" free, 2.5?') == expected


@pytest.mark.parametrize(
    ("hypothesis", "reference", "expected"),
    [
        ("A b c d?", "a b c d", 1.0),
        ("a b c x", "a b c d", (3 / 4 * 2 / 3 * 1 / 2 * 0.1) ** 0.25),
        ("a b c", "a b c", 0.1**0.25),
        ("a b c d", "a b c d e f", math.exp(1 - 6 / 4)),
        ("a a a a", "a a b c", (2 / 4 * 1 / 3 * 0.1 / 2 * 0.1) ** 0.25),
        ("x y", "a b", 0.0),
        ("", "a b", 0.0),
        ("a b", "", 0.0),
    ],
)
def test_known_values(hypothesis, reference, expected):
    assert bleu(hypothesis, reference) == pytest.approx(expected)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(sentences.map(" ".join), sentences.map(" ".join))
def test_equals_the_sacrebleu_path(hypothesis, reference):
    [expected] = sentence_bleus([hypothesis], [[reference]])
    assert 100 * bleu(hypothesis, reference) == pytest.approx(expected)
