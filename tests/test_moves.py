"""Rewrites that keep nearly every word and still change what is said."""

import pytest

from tgls.guards import rule_guards
from tgls.text.pair import Pair


@pytest.mark.parametrize(
    ("guard", "source", "candidate"),
    [
        ("negation", "Why can't I log in when I paid?", "Why can I log in when I haven't paid?"),
        ("negation", "Why did Lena not tell Raj to pay?", "Why did Lena tell Raj not to pay?"),
        ("negation", "Why didn't Lena tell Raj to pay?", "Why did Lena tell Raj not to pay?"),
        ("negation", "The app does not keep crashing.", "The app does keep not crashing."),
        ("negation", "It is not always open.", "It is always not open."),
        ("roles", "Is green tea or coffee healthier?", "Is green coffee or tea healthier?"),
        (
            "roles",
            "Are Lena and Raj tall and short respectively?",
            "Are Raj and Lena tall and short respectively?",
        ),
        ("roles", "Why does Lena owe Raj money?", "Why does Lena owe Raj's money?"),
        ("roles", "Can I cancel within 30 days?", "Can I cancel in 30 days?"),
        ("numbers", "Is 20 dollars more than 15 euros?", "Is 15 euros more than 20 dollars?"),
        ("numbers", "Is one dose enough?", "Is any dose enough?"),
        ("numbers", "One payment failed.", "The payments failed."),
        ("numbers", "Why is one of my cards blocked?", "Why is my card blocked?"),
        ("numbers", "What is 8 / 2?", "What is 8 - 2?"),
        ("numbers", "Is it exactly $5?", "Is it $5?"),
        ("logic", "I want more space and less speed.", "I want less space and more speed."),
        ("logic", "Does Lena only pay Raj?", "Does only Lena pay Raj?"),
        ("names", "How do I reset it?", "Irving, how do I reset it?"),
        ("names", "Your order has shipped.", "Priya your order has shipped."),
        ("terms", "Is delivery certain?", "Is delivery guaranteed?"),
        ("terms", "Is there a refund promise?", "Is there a money-back promise?"),
        ("terms", "That is nonsense.", "That is horseshit."),
    ],
)
def test_the_guard_refuses_it(guard, source, candidate):
    (rule,) = rule_guards([guard], denied_terms=["guarantee", "money back"])
    assert rule.allows([Pair(source, source), Pair(source, candidate)]) == [True, False]
