import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tgls.text.words import is_copy, splice, split_words

quick = settings(derandomize=True, max_examples=100, deadline=None, database=None)
texts = st.text("abI Z1.,?'\"(){}$@-/\n抹é", max_size=30) | st.text(max_size=30)


def test_contractions_are_words_and_marks_stand_alone():
    words = split_words("Why didn’t Apple's long-term plan (ever) work?")
    assert [word.text for word in words] == (
        ["Why", "didn’t", "Apple's", "long-term", "plan", "(", "ever", ")", "work", "?"]
    )
    assert not any(word.protected for word in words)


@pytest.mark.parametrize(
    "span",
    [
        *["https://example.com/a?b=1&c=2", "www.example.org", "ana.b+x@example.co.uk"],
        *["KX-2209/B", "C++", "C#", "node.js", "6s", "snake_case", "AT&T", ".NET", "--force"],
        *["$1,049.50", "20%", "3:30", "-5", "€20", "v2.3.1", "/etc/hosts"],
        *["{name}", "{{ x }}", "[due date]", "<x>", "%s", "%(n)d", "`pip install x`"],
        *["@ana", "#help", "🍵", "👩‍💻", "抹茶", "हिन्दी", "<|endoftext|>"],
        *["[gold](card)", "[gold card](card:gold)", '[gold]{"entity": "card", "role": "old"}'],
        '[gold][{"entity": "card"}, {"entity": "colour"}]',
        *["&amp;", "&#39;", "&#x27;", "don&#39;t", "AT&amp;T", "caf&eacute;"],
    ],
)
@pytest.mark.parametrize("end", ["?", ".", ", then", " now"])
def test_a_protected_span_is_one_word(span, end):
    assert [word.text for word in split_words(f"Use {span}{end}") if word.protected] == [span]


def test_a_name_with_an_ampersand_may_come_before_a_semicolon():
    assert [word.text for word in split_words("AT&T; R & D;")] == ["AT&T", ";", "R", "&", "D", ";"]


@quick
@given(texts)
def test_words_cover_everything_but_white_space(text):
    words = split_words(text)
    assert all(text[word.start : word.end] == word.text for word in words)
    assert "".join("".join(word.text for word in words).split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("text", "first", "last", "new", "expected"),
    [
        ("How do I  swim?", 0, 3, "what is the way to", "What is the way to  swim?"),
        ("Can I swim?", 0, 0, "how", "How can I swim?"),
        ("I swim.", 0, 0, "now", "Now I swim."),
        ("NASA flies.", 0, 0, "now", "Now NASA flies."),
        ("So, why swim?", 0, 2, "", "Why swim?"),
        ("The iPhone broke.", 0, 1, "", "iPhone broke."),
        ("how do i swim", 0, 2, "how can", "how can i swim"),
        ("Can I swim?", 3, 3, "here", "Can I swim here?"),
        ("Can I swim here?", 3, 4, "", "Can I swim?"),
        ("Can I swim", 3, 3, "?", "Can I swim?"),
        ("Yes, I can.", 1, 2, "", "Yes I can."),
        ("Yes, I can.", 1, 2, "and", "Yes and I can."),
        ("Yes and I can.", 1, 2, ",", "Yes, I can."),
        ("Swim (very fast).", 2, 3, "", "Swim (fast)."),
        ('Say "very well" now', 2, 3, "", 'Say "well" now'),
        ('Say "very well" now', 3, 4, "", 'Say "very" now'),
        ('Say "well" now', 1, 1, "it", 'Say it "well" now'),
        ("It shut. Then it opened.", 3, 4, "", "It shut. It opened."),
        ("  Swim now\n", 2, 2, "please", "  Swim now please\n"),
        ("  Swim now\n", 0, 0, "please", "  Please swim now\n"),
    ],
)
def test_splice_mends_spacing_and_capitals(text, first, last, new, expected):
    assert splice(text, first, last, new) == expected


@quick
@given(texts, st.integers(0, 30))
def test_replacing_a_word_with_itself_changes_nothing(text, index):
    if words := split_words(text):
        index %= len(words)
        assert splice(text, index, index + 1, words[index].text) == text


def test_splice_refuses_a_range_outside_the_text():
    with pytest.raises(IndexError):
        splice("Two words", 1, 3, "x")


def test_a_copy_differs_only_in_typography():
    assert is_copy("How do I boil an egg?", "how do i  boil an egg ?!")
    assert not is_copy("How do I boil an egg?", "How can I boil an egg?")
    assert not is_copy("Take 3.5 mg", "Take 35 mg")
    assert not is_copy("Learn C++", "Learn C")
