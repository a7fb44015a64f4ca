import pytest

from tgls.text.lexicon import content_stems, expand, stem


@pytest.mark.parametrize(
    "forms",
    [
        "study studies studied studying",
        "movie movies",
        "hope hopes hoped hoping",
        "plan plans planned planning",
        "use uses used using",
        "create creates created creating",
        "buy buys bought buying",
        "write writes wrote written writing",
        "class classes",
        "box boxes",
        "child children child's",
        "travel travelled traveling",
        "Apple apple's Apple’s apples",
    ],
)
def test_inflections_share_a_stem(forms):
    assert len({stem(form) for form in forms.split()}) == 1


@pytest.mark.parametrize(
    "words",
    [
        "microbiology macrobiology",
        "safe unsafe",
        "plan plane",
        "car care",
        "new news",
        "universe university",
        "employer employee employ",
        "even evening",
    ],
)
def test_different_words_keep_different_stems(words):
    assert len({stem(word) for word in words.split()}) == len(words.split())


def test_content_leaves_out_function_words_and_framing():
    assert content_stems("What's the best way to learn C++ in 30 days?") == (
        ("learn", "c++", "30", "day")
    )
    assert content_stems("Can't the US renew it by [Due Date]?") == ("us", "renew", "[due date]")


def test_contractions_are_spelt_out():
    assert [expand(word) for word in ["Didn’t", "won't", "dont", "What's", "Ana's"]] == (
        [("did", "not"), ("will", "not"), ("do", "not"), ("what", "is"), ("ana's",)]
    )
