import csv
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tgls.guards import fact_rules
from tgls.guards.content import KeepsContent
from tgls.guards.reading import read
from tgls.guards.terms import term_pattern
from tgls.text.language import is_english
from tgls.text.lexicon import stem

HARD_INPUTS = Path(__file__).parents[2] / "benchmarks" / "hard_inputs.tsv"

PAIRS = Path(__file__).parents[1] / "guard_pairs.tsv"  # model-written
DENIED = {"denied": ["guarantee", "money back"]}


def refusals(source, candidate, protected=(), denied=(), synonyms=None, has_critic=True):
    """By the rules of close wording, which are the strictest."""
    rules = fact_rules(protected, denied, has_critic=has_critic)
    rules["content"] = KeepsContent(synonyms or {})
    return [name for name, rule in rules.items() if not rule(read(source), read(candidate))]


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


@pytest.mark.parametrize("row", table(PAIRS), ids=lambda row: row["rewrite"])
def test_the_rules_refuse_each_fault_and_no_sound_rewrite(row):
    assert bool(refusals(row["source"], row["rewrite"], **DENIED)) == (row["verdict"] == "bad")


def test_a_not_may_go_with_its_word_only_where_a_critic_judges():
    pair = "The plan is not cheap.", "The plan is dear."
    assert "negation" not in refusals(*pair)
    assert "negation" in refusals(*pair, has_critic=False)


def test_a_name_written_in_lower_case_is_not_brought_in():
    assert "names" not in refusals("Is india hot?", "Is India hot?")


def test_protected_terms_stay_verbatim():
    source, terms = "How do I renew my gold plan?", {"protected": ["gold plan"]}
    assert refusals(source, "How can I renew my gold plan?", **terms) == []
    assert refusals(source, "How can I renew my gold plans?", **terms) == ["terms"]


def test_denied_terms_may_stay_but_not_arrive():
    terms = {"denied": ["Refund"]}
    assert "terms" in refusals("Can I get my money?", "Can I get my refunds?", **terms)
    assert refusals("How do I get a refund?", "How can I get a refund?", **terms) == []


def test_a_content_word_may_give_way_only_to_its_synonym():
    synonyms = {stem("buy"): {stem("purchase")}}
    source = "Where can I buy milk?"
    assert refusals(source, "Where can I purchase milk?", synonyms=synonyms) == []
    assert refusals(source, "Where can I purchase milk?") == ["content"]
    assert refusals(source, "Where can I purchase?", synonyms=synonyms) == ["content"]


FRAGMENTS = "how what is do I one a the best way to not if and on have some it Ana 5 mg ? , . ' 抹"
fragments = st.sampled_from([*FRAGMENTS.split(), "\n", '"', "{x}", "didn't", "cats", "running"])
texts = st.lists(fragments, max_size=10).map(" ".join) | st.text(max_size=20)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(texts, texts)
def test_any_text_can_be_judged_and_stands_for_itself(source, candidate):
    refusals(source, candidate)
    assert refusals(source, source) == []


def test_hard_inputs_are_english_and_hold_what_they_must_keep():
    rows = table(HARD_INPUTS)
    assert len({row["source"] for row in rows}) == 200
    for row in rows:
        assert is_english(row["source"]), row
        assert all(part in row["source"] for part in row["keep"].split("|")), row


def test_dropping_what_a_hard_input_must_keep_is_refused():
    """Words such as "if", "off" and "nor" are for the critic to judge."""
    for row in (row for row in table(HARD_INPUTS) if row["kind"] not in ("polarity", "condition")):
        for part in set(row["keep"].split("|")) - {"nor"}:
            damaged = " ".join(row["source"].replace(part, "").split()).replace(" ?", "?")
            assert refusals(row["source"], damaged), (row, part)


def test_a_term_of_hyphens_is_matched_without_backtracking():
    assert term_pattern("- " * 12 + "END").search("-" * 60) is None
    assert term_pattern("plan - gold plus").search("My Plan - Gold-Plus")[0] == "Plan - Gold-Plus"
