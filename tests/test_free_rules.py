"""Free wording's parts that need no model. Every sentence here is model-written."""

import random

import numpy as np
import pytest

from tgls.guards.entailment import Entailment
from tgls.profiles import load_profile
from tgls.paper.edits import State
from tgls.search.free.objective import Rewording
from tgls.search.free.referee import Referee
from tgls.search.free.swaps import Reword, learn_swaps
from tgls.tasks.recipe import Recipe
from tgls.tasks.paraphrase import neighbours
from tgls.text.pair import Pair
from tgls.text.rewording import is_changed, is_reworded, styled_like
from tgls.text.stand_ins import disguise, exchange, stand_in
from tgls.text.vocabulary import shared_vocabulary, taught_stems, word_stems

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


def test_the_reward_for_difference_levels_off_and_is_nil_for_a_contraction():
    source = "What is the fee for a transfer?"
    texts = [
        "What's the fee for a transfer?",
        "What would be the fee for any transfer?",
        "What is the cost of a transfer abroad?",
        "How much do you charge to send money?",
    ]
    assert Rewording(2.0).log_scores([Pair(source, text) for text in texts]) == [0, 1, 2, 2]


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
    assert refusals(recipe.search_guards(), source, rewrite) == set()
    assert "content" in refusals(recipe.close().guards(), source, rewrite)


@pytest.mark.parametrize(
    ("source", "rewrite", "guard"),
    [
        ("How do I track order KX-22/B?", "How can I follow my order?", "spans"),
        ("Can {name} send money?", "Can I transfer money?", "spans"),
        ("Send two cards.", "Move three cards.", "numbers"),
        ("Can Oksana get a card?", "Can Olga receive a card?", "names"),
        ("Can I get a card?", "Can I receive a card in Tartu?", "names"),
        (
            "My card works but the app does not.",
            "My card does not work but the app does.",
            "negation",
        ),
        ("Not all payments failed.", "No payments failed.", "negation"),
        ("How do I turn on the card?", "How do I switch off the card?", "negation"),
        ("Can I send more than $5?", "Can I move less than $5?", "negation"),
        ("The bank charged the shop.", "The shop billed the bank today.", "roles"),
        ("Did {sender} pay {payee}?", "Did {payee} send money to {sender}?", "roles"),
        ("We lost the card.", "They misplaced the card.", "roles"),
        ("Why did my card work?", "Why didn't my card work?", "negation"),
        ("I can pay.", "I am not unable to pay.", "negation"),
        ("Is it unsafe to send money?", "Is it safe to transfer money?", "negation"),
        ("Why does Lena owe Raj money?", "Why did Raj lend Lena money?", "roles"),
        ("Why do crows chase hawks?", "Why do hawks hunt crows?", "roles"),
        ("Move it from savings to checking.", "Send it to savings from checking.", "roles"),
        ("Did I get the money?", "Did you receive the money?", "roles"),
        ("Did he get the money?", "Did she receive the money?", "roles"),
        ("Can I close my account?", "I want to delete my account.", "question"),
    ],
)
def test_free_search_refuses_it(recipe, source, rewrite, guard):
    assert guard in refusals(recipe.search_guards(), source, rewrite)


@pytest.mark.parametrize(
    ("source", "rewrite", "guard"),
    [
        ("How do I delete my profile picture?", "How do I delete my profile?", "content"),
        ("How do I send money?", "How do I send money to okonkwo?", "content"),
        ("My transfer did not work.", "My transfer failed.", "negation"),
        ("I cannot open the app.", "I am unable to open the app.", "negation"),
        ("It is impossible to pay.", "It can't be paid.", "negation"),
        ("My transfer failed.", "Why did my transfer fail?", "question"),
        ("Can I skip a lesson if I pay?", "Can I miss a lesson when I pay?", "logic"),
    ],
)
def test_cautions_bind_only_search(recipe, source, rewrite, guard):
    assert refusals(recipe.guards(), source, rewrite) == set()
    assert guard in refusals(recipe.search_guards(), source, rewrite)


def test_no_number_of_uses_lets_a_customers_name_into_the_vocabulary():
    corpus = ["okonkwo lost a card"] * 200 + ["a tulip"]
    assert shared_vocabulary(corpus, min_uses=3) == word_stems("lost card")
    assert shared_vocabulary(corpus, min_uses=0) == shared_vocabulary([], min_uses=0)


def test_a_word_that_the_corpus_uses_as_a_name_stays_out_of_the_vocabulary():
    corpus = ["Bill has a card", "Can Bill pay?", "I pay Bill", "pay the bill", "pay by card"]
    assert shared_vocabulary(corpus, min_uses=1) == word_stems("card pay")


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
    assert refusals(recipe.close().guards(), *pair) == refusals(recipe.guards(), *pair) == set()


def test_stand_ins_hide_each_span_and_bring_it_back():
    source = "Did Alpha send INV-88213/C and {file} to a@b.org for $5, or INV-88213/C?"
    hidden, spans = stand_in(source)
    assert hidden == "Did Alpha send Delta and Omega to Sigma for $5, or Delta?"
    assert exchange(hidden, spans) == source


def test_a_disguise_changes_a_word_on_both_sides_and_drops_a_target_without_it():
    targets = ["When will my card come?", "Is it on its way?", "Has my card left?"]
    assert disguise("Where is my card?", targets, lambda: "yak", random.Random(0)) == (
        "Where is my yak?",
        ["When will my yak come?", "Has my yak left?"],
    )


def test_a_swap_is_made_only_between_the_words_that_stood_around_it():
    swaps = learn_swaps([("Can I close my account?", ["Can I get rid of my account?"])])
    texts = ["Why can't I close my card?", "Why did you close my card?"]
    found = Reword(swaps).propose([State(text, random.Random(0), {}) for text in texts])
    assert list(map(list, found)) == [["Why can't I get rid of my card?"], []]


def test_the_index_finds_what_comparing_all_pairs_finds():
    vectors = np.random.default_rng(0).normal(size=(300, 6)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = vectors @ vectors.T
    exact = [[j for j in np.argsort(-row)[1:] if row[j] >= 0.8] for row in cosines]
    assert any(exact)
    assert neighbours.nearest(vectors, 0.8) == exact


def test_more_rows_give_more_pairs(questions, quick):
    def pairs(sentences):
        near = neighbours.nearest(neighbours.tfidf_vectors(sentences, seed=0), 0.5)
        return neighbours.likely_pairs(sentences, near, [], 5)

    shuffled = random.Random(0).sample(questions, len(questions))
    assert len(pairs(shuffled[:400])) > 10 * len(pairs(shuffled[:40])) > 0


class Chances(dict):
    """A judge that gives each rewrite its listed chance, in both directions."""

    def probabilities(self, pairs):
        return [self.get(first) or self[second] for first, second in pairs]


def test_the_referee_marks_down_doubt_and_padding_and_drops_what_the_judge_refuses():
    source = "How do I close my account?"
    sure, padded, garbled, wrong, worse = (
        "How can I delete my account?",
        "Can you tell me how to delete my account?",
        "How is my account to delete?",
        "How do I open my account?",
        "How do I shut my account?",
    )
    judge = Chances({sure: 0.998, padded: 0.998, garbled: 0.98, wrong: 0.2})
    referee = Referee(Entailment(judge, 0.9), load_profile("cpu").free.objective)
    gains = {source: 0.0, wrong: 3.0, garbled: 0.7, padded: 0.6, sure: 0.5, worse: -0.1}
    assert list(referee.settle([source], [gains])[0]) == [sure, padded, garbled]
