import pytest

from tgls.guards import rule_guards
from tgls.text.pair import Pair


def allowed(source, candidate):
    guards = rule_guards(["content", "form"])
    return all(guard.allows([Pair(source, candidate)]) == [True] for guard in guards)


@pytest.mark.parametrize(
    ("source", "candidate"),
    [
        ("Is Ada Lovelace right?", "Is the Ada Lovelace right?"),
        ("What are the effects of salt?", "What are effects of salt?"),
        ("Why do I get emails?", "Why I get emails?"),
        ("How tea is made?", "How is tea is made?"),
        ("What causes rust?", "Which causes rust?"),
        ("Who built the first bridge?", "Who built the first bridges?"),
        ("What is the meaning of life?", "Which is the meaning of life?"),
        ("What is a bond?", "What is the bond?"),
        ("Is there any fee?", "Are there any fee?"),
        ("What is it like to fly?", "What is the like to fly?"),
        ("What does a lawyer do?", "Which a lawyer do?"),
        ("Why didn't the bank call?", "Why did not the bank call?"),
        ('What does "pending" mean?', "What does pending mean?"),
        ("Did Noor hire Felix?", "Do Noor hired Felix?"),
        ("How do I track order QT-5531/C?", "How can I track orders QT-5531/C?"),
        ("Why was flight LH4417 late?", "Why was the flight LH4417 late?"),
        ("It will arrive on {date}.", "It will arrive in {date}."),
        ("Where is my refund?", "Where is a refund?"),
        ("How do I remove the app?", "How can I remove apps?"),
        ("The shop shuts at six.", "Shop shuts at six."),
        ("Why is everyone late?", "Why are everyone late?"),
        (
            "I like cooking, so can I hire a good cook now?",
            "I like cooking, so can I hire a good now?",
        ),
    ],
)
def test_a_slip_of_one_word_is_refused(source, candidate):
    assert not allowed(source, candidate)


@pytest.mark.parametrize(
    ("source", "candidate"),
    [
        ("Where can I buy a Kindle?", "Where can I buy the Kindle?"),
        ("What are the effects of salt?", "What are some effects of salt?"),
        ("What is the cheapest plan?", "Which is the cheapest plan?"),
        ("What is the best business ideas?", "What are the best business ideas?"),
        ("Why do cats purr?", "What is the reason cats purr?"),
        ("Why didn't the bank call?", "Why did the bank not call?"),
        ("How do I track order QT-5531/C?", "What is the best way to track order QT-5531/C?"),
        ("Why people like tea?", "Why do people like tea?"),
        ("What books are worth reading?", "Which books are worth reading?"),
        ("What is the effect of salt?", "What are the effects of salt?"),
    ],
)
def test_its_sound_neighbour_is_allowed(source, candidate):
    assert allowed(source, candidate)
