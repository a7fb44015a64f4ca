"""The rules, guards and mining of the formality task, which need no model."""

import gzip
import random

import pytest
from tiny import EXAMPLES

from tgls.corpus.rules import read_rule_file
from tgls.evaluation.formality import table_row
from tgls.evaluation.verification import violations
from tgls.paper.rule_mining import learn_rules
from tgls.paper.usage import Usage, usual_spellings
from tgls.profiles import load_profile
from tgls.tasks.formality.recipe import FormalRecipe
from tgls.tasks.formality.rules.notation import Rules
from tgls.tasks.formality.rules.roughen import style_labels
from tgls.text.pair import Example, Pair

RECIPE = FormalRecipe(load_profile("cpu", "formality").guards)
GUARDS = RECIPE.guards()


@pytest.mark.parametrize(
    ("casual", "formal"),
    [
        ("i dunno lol, u should just ask her", "I do not know. You should ask her."),
        ("ur gonna love it!!!", "You are going to love it."),
        ("i wanna ride my bike\u00a0lol", "I want to ride my bike."),
        ("dont you dare touch it", "Do not dare touch it."),
        ("is that ur car", "Is that your car?"),
        ("dont u know where its gone", "Do you not know where it has gone?"),
        ("she 's been here , but he is n't", "She has been here, but he is not."),
        ("thats sooo weird :)", "That is very strange."),
        ("I CANT FIND THE DOOR", "I cannot find the door."),
        (
            "pls send 200 mg to bob@x.com asap",
            "Please send 200 mg to bob@x.com as soon as possible.",
        ),
        ('he said "u r late" lol', 'He said "u r late".'),
        ("run `ls -u` n then tell {ur_name}", "Run `ls -u` n then tell {ur_name}."),
        ("seat B4 is on r/books", "Seat B4 is on r/books."),
        ("- im here\n- u r not", "- I am here.\n- You are not."),
    ],
)
def test_rules_make_chat_formal_and_leave_facts(casual, formal):
    assert RECIPE.tidy(casual) == formal


@pytest.mark.parametrize(
    "text",
    [
        *(EXAMPLES / "formality/formal.txt").read_text().splitlines()[::10],
        "The city lost its only hospital, and is known for its very large collection.",
        "It is on your right.",
        "Such delays cause you to miss connections.",
        "Chapters 1 and 2 make this clear, and I need 2 open slots.",
        "The IMO adopted the PLS method in Portland, OR.",
        "The particle is 5 um wide.",
        "He was wont to admire the might of armed forces, with a dry wit that charmed.",
        "The value of 5! is 120.",
        "Dear Sir,\n    x = foo(u, r)\nJohn Smith",
    ],
)
def test_formal_text_has_no_spelling_to_tidy(text, monkeypatch):
    monkeypatch.setattr("tgls.tasks.formality.rules.tidy.wording_rules", lambda: Rules([]))
    assert RECIPE.tidy(text) == text


def test_a_rule_outside_its_context_accounts_for_no_word():
    assert violations(GUARDS, [Pair("I got a cold.", "I became a cold.")], RECIPE) == [["content"]]


def test_a_protected_term_is_no_chat():
    assert RECIPE.tidy("i luv my luv box", ["luv box"]) == "I love my luv box."


@pytest.mark.parametrize(
    ("rewrite", "broken"),
    [
        ("I cannot pay the large bill of $40, so I called Ann.", []),
        ("I can pay the big bill of $40, so I called Ann.", "negation"),
        ("I cannot pay the big bill of $45, so I called Ann.", "spans"),
        ("I cannot pay the big bill of $40, so I called Bob.", "names"),
        ("I cannot pay the big fine of $40, so I called Ann.", "content"),
    ],
)
def test_the_meaning_guards_hold_for_formality(rewrite, broken):
    pair = Pair(RECIPE.tidy("i cant pay the big bill of $40 so i called Ann"), rewrite)
    (found,) = violations(GUARDS, [pair], RECIPE)
    assert broken in found if broken else found == []


def test_a_rule_is_learned_if_it_is_more_formal_and_keeps_the_meaning():
    informal = ["we fix the bike", "they fix the tap", "a huge dog barks", "we repair it"]
    formal = ["We repair the roof.", "They mend a small, broken door."] * 5
    offered = [("fix", "repair"), ("repair", "fix"), ("huge", "small"), ("fix", "zorble")]
    offered.append(("fix", "roof"))

    def same(pairs):
        return ["small" not in pair.candidate for pair in pairs]

    def fluency(texts):
        return [-9.0 * ("roof" in text) for text in texts]

    assert learn_rules(offered, Usage(informal, formal), 10, fluency, same) == {"fix": ["repair"]}


def test_corpora_teach_spelling_and_capitals():
    formal = ["It is a separate matter at Christmas."] * 6
    usage = Usage(["a separate room"] * 3 + ["a separtae room"], formal)
    assert list(usage.misspellings()) == [("separtae", "separate")]
    tickets = ["Please thank Mrs Okonkwo and sara for it."] * 60
    spellings = usual_spellings([*formal * 4, *tickets])
    assert (spellings["christmas"], spellings["thank"]) == ("Christmas", "thank")
    assert spellings.keys().isdisjoint(["okonkwo", "sara"])


def test_each_topic_stands_on_both_sides_of_the_labels():
    labels = style_labels(["my dog is sooo cute lol"], ["The river is long."], random.Random(0))
    for topic in ("dog", "river"):
        low, high = sorted(label for text, label in labels if topic in text)
        assert low < 0.5 < high


def test_table_2_against_hand_computed_values():
    examples = [
        Example("", ("a b c d e", "x y")),
        Example("", ("f g h i j",)),
    ]
    row = table_row(examples, ["A b c d e", "f g h i x"], [0.9, 0.2])
    bleu = 100 * (9 / 10 * 7 / 8 * 5 / 6 * 3 / 4) ** 0.25
    means = {"h_mean": 2 * bleu * 50 / (bleu + 50), "g_mean": (bleu * 50) ** 0.5}
    assert row == pytest.approx({"formality": 50, "corpus_bleu": bleu, **means})


@pytest.mark.parametrize(
    "text",
    [
        "fix\trepair\nfind out\tdiscover\n",
        '"Fix","repair"\r\n\r\n"find out","discover"\r\n',
        "Our rules\n\nFormal;Informal;votes\nrepair;fix;3\ndiscover;find out;2\n",
        "[VB] ||| fix ||| repair ||| P=4 ||| 0-0 ||| Equivalence\n"
        "[VB] ||| fix ||| break ||| P=1 ||| 0-0 ||| Exclusion\n"
        "[VP] ||| fix [NP,1] ||| mend [NP,1] ||| P=3 ||| 0-0 ||| Equivalence\n"
        "[VP] ||| find out ||| discover ||| P=4 ||| 0-0 1-0\n",
    ],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_rule_files_as_people_have_them(text, pack, tmp_path):
    (tmp_path / "rules").write_bytes(pack(text.encode()))
    assert list(read_rule_file(tmp_path / "rules")) == [("fix", "repair"), ("find out", "discover")]
