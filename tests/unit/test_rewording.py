"""What counts as a rewording, and which words one may use. Every sentence here is model-written."""

from dataclasses import replace

import pytest

from tgls.models.hiding import exchange, stand_in
from tgls.tasks.recipe import Recipe
from tgls.text.ordinary import allowed_stems, taught_stems, word_stems
from tgls.text.pair import Pair
from tgls.text.rewording import is_changed, is_reworded, styled_like

COMMON = word_stems("""
    card account close delete fee charge transfer send money fail work go move savings checking
    owe lend cost show display balance get receive order track follow safe unsafe need want
    payment miss skip happen crow hawk chase hunt tell
""")


def refusals(guards, source, rewrite):
    return {guard.name for guard in guards if not guard.allows([Pair(source, rewrite)])[0]}


@pytest.fixture
def recipe(quick):
    return Recipe(quick.guards, wording="free", vocabulary=frozenset(COMMON))


@pytest.mark.parametrize(
    ("source", "rewrite", "changed", "reworded"),
    [
        ("What is my balance?", "what's my balance", False, False),
        ("Why don't I have it?", "Why do I not have it?", False, False),
        ("My top-up failed.", "My topup failed.", False, False),
        ("I cannot top up.", "I can't top-up!", False, False),
        ("How do I close my account?", "How can I close my account?", True, False),
        ("How do I close my account?", "What is the best way to close my account?", True, False),
        ("Close my account.", "Close my bank account today.", True, False),
        ("How do I activate a card?", "How about activation of a card?", True, False),
        ("How do I close my account?", "How can I delete my account?", True, True),
        ("Is there a transfer fee?", "Is there a fee for a transfer?", True, True),
    ],
)
def test_only_a_new_or_moved_content_word_is_a_rewording(source, rewrite, changed, reworded):
    assert (is_changed(source, rewrite), is_reworded(source, rewrite)) == (changed, reworded)


@pytest.mark.parametrize(
    ("source", "text", "styled"),
    [
        ("where is my card", "When will it come?", "when will it come"),
        ("Where is my card?", "when will it come", "When will it come?"),
        ("my card’s late!!", "I'm waiting.", "i’m waiting!!"),
        ("the ATM kept it", "ATM took my card", "ATM took my card"),
        ("where is Ana", "Ana is where?", "Ana is where"),
        ("Is iPhone ok?", "iPhone is ok?", "iPhone is ok?"),
        ("can i use visa", "Yes, can I pay KX-22 by Visa?", "yes can i pay KX-22 by visa"),
        ("send it", "Yes,send it", "yes send it"),
        ("well, can i go", "So, may I leave?", "so, may i leave"),
    ],
)
def test_a_rewrite_takes_its_sources_habits(source, text, styled):
    assert styled_like(source, text) == styled


@pytest.mark.parametrize(
    ("source", "rewrite"),
    [
        ("How do I close my account?", "How can I delete my account?"),
        ("Is there a transfer fee?", "Do you charge for a transfer?"),
        ("Show me my balance.", "Display my balance."),
        ("I need a card.", "I want to get a card."),
        ("Why do crows chase hawks?", "Why are hawks hunted by crows?"),
        ("How do I track order KX-22/B?", "How can I follow order KX-22/B?"),
    ],
)
def test_new_words_pass_every_free_rule_and_fail_a_close_one(recipe, source, rewrite):
    assert refusals(recipe.own_guards(), source, rewrite) == set()
    assert "content" in refusals(replace(recipe, wording="close").guards(), source, rewrite)


@pytest.mark.parametrize(
    ("source", "rewrite", "guard"),
    [
        ("How do I track order KX-22/B?", "How can I follow my order?", "spans"),
        ("Can {name} send money?", "Can I transfer money?", "spans"),
        ("Send two cards.", "Move three cards.", "numbers"),
        ("Can Oksana get a card?", "Can Olga receive a card?", "names"),
        ("Can I get a card?", "Can I receive a card in Tartu?", "names"),
        ("Why did my card work?", "Why didn't my card work?", "negation"),
        ("Is it unsafe to send money?", "Is it safe to transfer money?", "negation"),
        ("Can I close my account?", "I want to delete my account.", "question"),
    ],
)
def test_free_wording_refuses_it(recipe, source, rewrite, guard):
    assert guard in refusals(recipe.own_guards(), source, rewrite)


def test_a_customers_name_is_no_word_that_a_model_may_bring_in(recipe):
    recipe = replace(recipe, vocabulary=allowed_stems())
    source, known, rare = "How do I send money?", "How do I send cash?", "How do I pay okonkwo?"
    assert refusals(recipe.own_guards(), source, known) == set()
    assert refusals(recipe.own_guards(), source, rare) == {"content"}
    assert refusals(recipe.own_guards(), "Is okonkwo paid?", "Is okonkwo refunded?") == set()


def test_own_pairs_vouch_for_their_words_but_not_for_a_customers_name():
    pairs = [
        ("this is okonkwo, refund me", ["give okafor a chargeback"]),
        ("Tell Bill to hurry.", ["Please speed it up."]),
    ]
    assert taught_stems(pairs) == word_stems("tell refund give chargeback hurry speed")


def test_what_close_wording_allows_breaks_no_fact(recipe):
    pair = (
        "Is there a fee for a credit card and a debit card?",
        "Is there a fee for a debit card and a credit card?",
    )
    assert (
        refusals(replace(recipe, wording="close").guards(), *pair)
        == refusals(recipe.guards(), *pair)
        == set()
    )


def test_stand_ins_hide_each_span_and_bring_it_back():
    source = "Did Alpha send INV-88213/C and {file} to a@b.org for $5, or INV-88213/C?"
    hidden, spans = stand_in(source)
    assert hidden == "Did Alpha send Delta and Omega to Sigma for $5, or Delta?"
    assert exchange(hidden, spans) == source


@pytest.mark.parametrize("wording", ["close", "free"])
def test_an_for_a_is_no_rewrite(recipe, wording):
    recipe = replace(recipe, wording=wording)
    assert recipe.is_copy("Can you give me a visa?", "Can you give me an visa?")
    assert recipe.is_slight("Can you give me a visa?", "Can you give me an visa?")
    assert recipe.is_copy("An agent called.", "A agent called.")
    assert not recipe.is_copy("Can you give me a visa?", "Can you give me the visa?")
