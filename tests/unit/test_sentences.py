import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tgls.text.sentences import sentence_spans, sentences_of

ORDER = "My order No. 4471 went to Apt. 12 on Elm St. instead of Ste. 4."
COLLECT = "Can J.R. Okafor collect it at approx. 5 p.m. on Mon. 3 June?"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", []),
        (" It shuts at six.  It opens at nine. ", ["It shuts at six.", "It opens at nine."]),
        ("Dr. Ito met J. A. Okafor. Why?", ["Dr. Ito met J. A. Okafor.", "Why?"]),
        ("Pay 3.50 at www.example.com. Then go.", ["Pay 3.50 at www.example.com.", "Then go."]),
        ("The U.S. Army is in the U.S. Is it?", ["The U.S. Army is in the U.S.", "Is it?"]),
        ("Bring fruit, e.g. Gala apples.", ["Bring fruit, e.g. Gala apples."]),
        ('"Why?" she said. "Go." He went.', ['"Why?" she said.', '"Go."', "He went."]),
        (
            "Yahoo! Mail is down. See Ito et al. (2020).",
            ["Yahoo! Mail is down.", "See Ito et al. (2020)."],
        ),
        ("my card was declined. how do i pay?", ["my card was declined.", "how do i pay?"]),
        ("My card was declined.How do I pay?", ["My card was declined.", "How do I pay?"]),
        ("Is user.Name set in ASP.NET or node.js?", ["Is user.Name set in ASP.NET or node.js?"]),
        ("It's late. I'm off. **Go.** Now", ["It's late.", "I'm off.", "**Go.**", "Now"]),
        ("It is late :( Pay me. Why? ok :)", ["It is late :( Pay me.", "Why?", "ok :)"]),
        ('The 55" TV broke. The 40" works.', ['The 55" TV broke.', 'The 40" works.']),
        ("It lay in the sun. Colours fade.", ["It lay in the sun.", "Colours fade."]),
        (f"{ORDER} {COLLECT}", [ORDER, COLLECT]),
        *(
            (f"I run {path} and it fails. Why?", [f"I run {path} and it fails.", "Why?"])
            for path in ("./go.sh", "../../a/b.csv", r".\go.bat", "~/.zshrc", "/a/../b", "*.csv")
        ),
        ("It is in ../data. Why?", ["It is in ../data.", "Why?"]),
        ("really?! why not", ["really?!", "why not"]),
        ("## Setup\nInstall NumPy, then restart.", ["Install NumPy, then restart."]),
        ("Setup\n=====\r\nRestart.", ["Restart."]),
        ("- One.\n  2. Two\n- [x] Three\n\n---", ["One.", "Two", "Three"]),
        ("Run:\n```sh\nmake all. Now\n```\nDone.", ["Run:", "Done."]),
        ("| Name | Age |\nSee above.", ["See above."]),
    ],
)
def test_spans_hold_the_prose(text, expected):
    assert [text[start:end] for start, end in sentence_spans(text)] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hi. The code does\nnot work. Why?", ["Hi.", "The code does\nnot work.", "Why?"]),
        ("Send it to the\r\n Board.", ["Send it to the\r\n Board."]),
        ("im here\nu r not", ["im here", "u r not"]),
        ("Dear Ann,\nthanks for it.", ["Dear Ann,", "thanks for it."]),
        ("Buy milk and\n- eggs\n\nand tea", ["Buy milk and", "eggs", "and tea"]),
    ],
)
def test_a_wrapped_sentence_is_one(text, expected):
    assert sentences_of(text) == expected


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.text('aB1 .?"#-`>\n\r', max_size=40))
def test_spans_are_ordered_trimmed_and_within_a_line(text):
    previous = 0
    for start, end in sentence_spans(text):
        assert previous <= start < end
        assert text[start:end].strip().splitlines() == [text[start:end]]
        previous = end
