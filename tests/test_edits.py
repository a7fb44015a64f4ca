import random
from itertools import product

import pytest

from tgls.models.masked import MaskedModel
from tgls.models.pretrained import locate
from tgls.paper.edits import Delete, Insert, Replace, State, SwapPhrase
from tgls.search.phrases import phrases_of
from tgls.tasks.recipe import Recipe
from tgls.search.synonyms import confirm_swaps, suggest_swaps, synonyms_of
from tgls.store.mined import NEIGHBOURS_FILE, read_rules, read_synonyms, write_mined
from tgls.store.prepared import read_pairs
from tgls.tasks.paraphrase import groups as mining


@pytest.fixture(scope="module")
def masked(quick, cpu):
    return MaskedModel(locate(quick.models.masked), cpu, "fp32")


def proposals(edit, text, draws=1):
    state = State(text, random.Random(0), {})
    return [candidate for _ in range(draws) for candidate in edit.propose([state])[0]]


def test_delete_offers_each_plain_word_and_keeps_the_rest_byte_for_byte():
    assert set(proposals(Delete(), "Is order KX-22/B very late,  {name}?")) == {
        "Order KX-22/B very late,  {name}?",
        "Is KX-22/B very late,  {name}?",
        "Is order KX-22/B late,  {name}?",
        "Is order KX-22/B very,  {name}?",
    }


def test_delete_leaves_three_words():
    assert proposals(Delete(), "Where is it?") == []


def test_replace_tries_every_place_and_never_a_protected_span(masked):
    found = proposals(Replace(masked, 20, 1.0), "How do I reset {name}'s password at x.com/a?", 7)
    assert all("{name}" in text and "x.com/a" in text for text in found)
    assert "How can I reset {name}'s password at x.com/a?" in found


def test_insert_can_add_a_word_inside_and_at_the_end(masked):
    found = proposals(Insert(masked, 20), "Can I change password?", 5)
    assert "Can I change my password?" in found
    assert any(text.startswith("Can I change password ") for text in found)


@pytest.mark.parametrize(("kind", "turns"), [(Replace, 9), (Insert, 10)])
def test_gaps_that_share_a_pass_each_get_one_turn(masked, monkeypatch, kind, turns):
    text, passes, fill = "How do I change the address on my account?", [], masked.fill
    monkeypatch.setattr(masked, "fill", lambda own, *rest: passes.extend(own) or fill(own, *rest))
    found = proposals(kind(masked, 20, gaps=4), text, turns)
    assert len(passes) == 3
    assert len({gap.before for gaps in passes for gap in gaps}) == sum(map(len, passes)) == turns
    assert all(len(one.split()) == 9 + (kind is Insert) for one in found)
    good = text.replace("do", "can") if kind is Replace else text.replace("the", "the email")
    assert good in found


def test_a_partly_masked_embedding_proposes_words_near_the_old_one(masked):
    def proposed(share):
        return " ".join(proposals(Replace(masked, 8, share), "How do I reset my password?", 6))

    assert "I restore my" in proposed(0.1)
    assert "I restore my" not in proposed(1.0)


def test_a_sentence_splits_into_content_words_and_the_phrases_around_them():
    assert [(p.place, p.text) for p in phrases_of("How do I pay for the plan?")] == [
        ("opening", "how do I"),
        ("word", "pay"),
        ("pay _ plan", "for the"),
        ("word", "plan"),
        ("plan _ ", ""),
    ]


CORPUS = [
    "How do I learn French?",
    "How can I learn French?",
    "How do I cook rice?",
    "How can I cook rice?",
    "Why do I cook rice?",
    "How do I fix my bike?",
    "How can I repair my bike?",
    "How do I sell my bike?",
    "How do I fix my roof?",
    "How do I repair my roof?",
    "How do I sell my roof?",
]


def test_mining_finds_neighbours_rules_and_only_confirmed_synonyms(quick, tmp_path):
    groups = mining.group_sentences(CORPUS)
    suggested = suggest_swaps(groups, 10, min_support=2)
    assert {("fix", "repair"), ("fix", "sell")} <= {(swap.old, swap.new) for swap in suggested}

    def same(pairs):
        return [len({text.replace("repair", "fix") for text in pair}) == 1 for pair in pairs]

    swaps = confirm_swaps(suggested, same)
    synonyms = synonyms_of(swaps)
    assert synonyms == {"fix": ["repair"], "repair": ["fix"]}

    guards = Recipe(quick.guards, synonyms).search_guards()
    neighbours = mining.find_neighbours(groups, synonyms, guards, 4, 0)
    assert neighbours["How do I cook rice?"] == ["How can I cook rice?"]
    assert neighbours["How do I fix my bike?"] == ["How can I repair my bike?"]
    assert "Why do I cook rice?" not in neighbours

    rules = mining.find_rules(groups, swaps, guards, min_support=2)
    assert set(proposals(SwapPhrase(rules), "How do I fix a tap?")) == {
        "How can I fix a tap?",
        "How do I repair a tap?",
    }
    write_mined(tmp_path, neighbours, {}, rules, synonyms)
    stored = (
        dict(read_pairs(tmp_path / NEIGHBOURS_FILE)),
        read_rules(tmp_path),
        read_synonyms(tmp_path),
    )
    assert stored == (neighbours, rules, synonyms)


def test_common_openings_become_rules_though_no_two_sentences_are_alike(quick):
    corpus = [
        *(f"How do I {rest}?" for rest in ("cook rice", "learn French")),
        *(f"What is the best way to {rest}?" for rest in ("fix a tap", "sell a bike")),
        *(f"Why do I {rest}?" for rest in ("feel tired", "lose hair")),
    ]
    guards = Recipe(quick.guards).search_guards()
    rules = mining.find_rules(mining.group_sentences(corpus), [], guards, min_support=2)
    assert proposals(SwapPhrase(rules), "How do I swim?") == ["What is the best way to swim?"]
    assert proposals(SwapPhrase(rules), "Why do I swim?") == []


def test_words_that_are_everywhere_are_not_synonyms_for_meeting_twice():
    rivals = [f"How do I {verb} my {noun}?" for verb in ("get", "use") for noun in ("card", "key")]
    nouns = ["".join(letters) for letters in product("bcdfgklmnprt", "aeiou", "bcdfgklmnprt")]
    others = [f"Why {verb} a {verb}{noun} now?" for verb in ("get", "use") for noun in nouns]

    def suggested(corpus):
        return {swap[:2] for swap in suggest_swaps(mining.group_sentences(corpus), 10, 2)}

    assert suggested(rivals) - suggested(rivals + others) == {("get", "use")}
