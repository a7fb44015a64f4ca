"""The paper's word edits."""

import random

import pytest

from tgls.method.edits import State
from tgls.models.pretrained import locate
from tgls.paper.edits import Delete, Insert, Replace
from tgls.paper.masked import MaskedModel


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
