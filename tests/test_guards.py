import csv
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tgls.errors import UserError
from tgls.guards import rule_guards, rule_names
from tgls.guards.facts import term_pattern
from tgls.text.language import is_english
from tgls.text.lexicon import stem
from tgls.text.pair import Pair

HARD_INPUTS = Path(__file__).parents[1] / "benchmarks" / "hard_inputs.tsv"

# One pair a line, as "source > candidate".
SOUND = """
How can I learn Java? > What is the best way to learn Java?
How do I learn Java? > What are some good ways of learning Java?
How do I learn Java? > How does one learn Java?
How do I learn how to swim? > How can you learn to swim?
How do I improve my English? > What should I do to improve my English?
How can I do magic? > What is the best way to do magic?
What steps can I take to improve my writing skills? > How can I improve my writing skills?
What are some good books on Rome? > Which is the best book on Rome?
Which is the best laptop for a student? > Which laptop is best for a student?
How does a battery work? > How do batteries work?
Which startups are hiring? > Which startup is hiring?
Why is the sky blue? > What is the reason that the sky is blue?
Why didn't the bank send my card? > Why did the bank not send my card?
Can I refreeze fish? > Is it possible to refreeze fish?
Is it unsafe to refreeze fish? > Is refreezing fish unsafe?
What is the difference between Java and Go? > What's the difference between Go and Java?
Is tea or coffee cheaper? > Is coffee or tea cheaper?
If I have a backup, can I delete the photos? > Can I delete the photos if I have a backup?
Why does Lena owe Raj money? > Why does Lena owe money to Raj?
What is the history of the world? > What is world history?
What happens if I quit? > What will happen if I quit?
What does escrow mean? > What is the meaning of escrow?
How do I pay $1,049.50 for KX-2209/B? > How can I pay $1,049.50 for KX-2209/B?
Is 抹茶 still served at Café Zoë? 🍵 > Is 抹茶 really still served at Café Zoë? 🍵
how do i move to india > how can i move to india
How Do I Learn Java? > How Can I Learn Java?
HOW DO I LEARN JAVA? > HOW CAN I LEARN JAVA?
Install NumPy, then restart. > Please install NumPy, then restart.
The shop shuts at six. > At six, the shop shuts.
"""
UNSOUND = {
    "spans": """
        Where is order KX-2209/B? > Where is order KX-2209/b?
        Can {name} renew? > Can name renew?
        Who do I ask? > Who do I ask at help@example.com?
        Is 抹茶 served? > Is 抹\ufffd served?
        Is tea served? 🍵 > Is tea served?
        What is 2 + 3? > What is 2 * 3?
    """,
    "numbers": """
        Is 200 mg safe? > Is 800 mg safe?
        Is 200 mg safe? > Is 200 g safe?
        It shuts at six. > It shuts at nine.
        Can I go from 5 to 10? > Can I go from 10 to 5?
        I have 2 cats and 3 dogs. > I have 2 dogs and 3 cats.
        Can I bring one bag? > Can I bring bags?
    """,
    "negation": """
        Why didn't it ship? > Why did it ship?
        Can I pay without a card? > Can I pay with a card?
        Is it unsafe? > Is it safe?
        Is it harmless? > Is it harmful?
        I paid but did not order. > I did not pay but ordered.
        Not all birds fly. > All birds do not fly.
    """,
    "names": """
        Did Oksana Vrabel fly? > Did Oksana Vrabl fly?
        Did Oksana fly? > Did oksana fly?
        Lena paid. > Anna paid.
        Where can I swim? > Where can I swim in Goa?
        Is Best Buy open? > Is Good Buy open?
        Is Best Buy open? > Is Best's Buy open?
        Where is Sadler's Wells? > Where is Sadler Wells?
        Can I go in May? > Can I go?
    """,
    "roles": """
        Why does Lena owe Raj money? > Why does Raj owe Lena money?
        Lena owes Raj. > Raj owes Lena.
        Can I fly from Tartu to Cusco? > Can I fly to Tartu from Cusco?
        Why do dogs chase cats? > Why do cats chase dogs?
        Do dogs chase cats and mice? > Do mice chase cats and dogs?
        Is tea cheaper than coffee? > Is coffee cheaper than tea?
        Is a whale a mammal? > Is a mammal a whale?
        How do I convert text to audio? > How do I convert audio into text?
        Did Lena pay Raj? > Was Lena paid by Raj?
        How do I close my account? > How do I close your account?
        How do I close my account? > How do you close my account?
        Why did he call her? > Why did she call him?
        What is world history? > What is the world of history?
        How do you feel about tax? > How do I feel about tax?
        Can you ship to Peru? > Can I ship to Peru?
        I gave you my key. > I gave you your key.
        Why do I snore? > Why do you snore?
    """,
    "question": """
        How can I sleep? > Why can I sleep?
        How can I sleep? > Can I sleep?
        How many eggs are left? > How much eggs are left?
        When is the exam? > Where is the exam?
        It opens at nine. > It opens at nine?
    """,
    "logic": """
        If I have a backup, can I go? > I have a backup, can I go?
        If I pay, will it ship? > If it ships, will I pay?
        Do I eat before I run? > Do I eat after I run?
        Do I need a visa and a permit? > Do I need a visa or a permit?
        Do all birds fly? > Do birds fly?
        Why do some people snore? > Why do people snore?
        How do I turn on alerts? > How do I turn off alerts?
        Why was the shop shut? > Why is the shop shut?
        Who owned the shop? > Who owns the shop?
        Can I quit? > Should I quit?
        Can he quit? > Does he quit?
        Who do I work for? > Who do I work with?
        Does Darkseid have a weakness? > Is Darkseid a weakness?
        What does a lawyer do? > What is a lawyer?
    """,
    "terms": "Where is my card? > Where is my damn card?",
    "content": """
        How do I improve my writing? > How do I improve my speaking?
        What separates microbiology from macrobiology? > What separates microbiology?
        What is the way to Paris? > What is Paris?
        Are tips part of wages? > Are ways part of wages?
        Is it good? > Is it?
        What is the best laptop? > What is a laptop?
    """,
    "form": """
        Where is the bank? > Where is the the bank?
        How do I boil an egg? > How do I boil a egg?
        What is the best solution? > What are the best solution?
        What are the best ways to run? > What is the best ways to run?
        Does he swim? > Do he swim?
        Does green tea help? > Do green tea help?
        How do I learn Go? > How do I learning Go?
        How do I become a doctor? > How do I become doctor?
        How do I hide scars? > How do I hide scar?
        What is rock climbing? > What is rock climb?
        Where do I go? > Where do I go to the?
        Is it (still) open? > Is it (still open?
        Is it open? > Is it open
        Is it open? > is it open?
        Is the shop open? > Is the Shop open?
        Is it open? > Is it\topen?
    """,
}


def pairs(lines):
    return [Pair(*line.strip().split(" > ")) for line in lines.strip().splitlines()]


def refusals(source, candidate, **settings):
    guards = rule_guards(rule_names(), **settings)
    return [guard.name for guard in guards if guard.allows([Pair(source, candidate)]) == [False]]


def hard_inputs():
    with HARD_INPUTS.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


@pytest.mark.parametrize(("source", "candidate"), pairs(SOUND))
def test_sound_paraphrases_pass_every_guard(source, candidate):
    assert refusals(source, candidate) == []


@pytest.mark.parametrize(
    ("name", "source", "candidate"),
    [(name, *pair) for name, lines in UNSOUND.items() for pair in pairs(lines)],
)
def test_each_guard_refuses_its_kind_of_fault(name, source, candidate):
    assert name in refusals(source, candidate)


def test_a_name_written_in_lower_case_is_not_brought_in():
    assert "names" not in refusals("Is india hot?", "Is India hot?")


def test_protected_terms_stay_verbatim():
    source, terms = "How do I renew my gold plan?", {"protected_terms": ["gold plan"]}
    assert refusals(source, "How can I renew my gold plan?", **terms) == []
    assert refusals(source, "How can I renew my gold plans?", **terms) == ["terms"]


def test_denied_terms_may_stay_but_not_arrive():
    terms = {"denied_terms": ["Refund"]}
    assert "terms" in refusals("Can I get my money?", "Can I get my refunds?", **terms)
    assert refusals("How do I get a refund?", "How can I get a refund?", **terms) == []


def test_a_content_word_may_give_way_only_to_its_synonym():
    synonyms = {stem("buy"): {stem("purchase")}}
    source = "Where can I buy milk?"
    assert refusals(source, "Where can I purchase milk?", synonyms=synonyms) == []
    assert refusals(source, "Where can I purchase milk?") == ["content"]
    assert refusals(source, "Where can I purchase?", synonyms=synonyms) == ["content"]


def test_an_unknown_guard_is_the_users_mistake():
    with pytest.raises(UserError, match=r'"nmaes".*spans, numbers'):
        rule_guards(["nmaes"])


FRAGMENTS = "how what is do I one a the best way to not if and on have some it Ana 5 mg ? , . ' 抹"
fragments = st.sampled_from([*FRAGMENTS.split(), "\n", '"', "{x}", "didn't", "cats", "running"])
texts = st.lists(fragments, max_size=10).map(" ".join) | st.text(max_size=20)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(texts, texts)
def test_any_text_can_be_judged_and_stands_for_itself(source, candidate):
    refusals(source, candidate)
    assert refusals(source, source) == []


def test_hard_inputs_are_english_and_hold_what_they_must_keep():
    rows = hard_inputs()
    assert len({row["source"] for row in rows}) == 200
    for row in rows:
        assert is_english(row["source"]), row
        assert all(part in row["source"] for part in row["keep"].split("|")), row


def test_dropping_what_a_hard_input_must_keep_is_refused():
    for row in hard_inputs():
        for part in row["keep"].split("|"):
            damaged = " ".join(row["source"].replace(part, "").split()).replace(" ?", "?")
            assert set(refusals(row["source"], damaged)) - {"form"}, (row, part)


def test_a_term_of_hyphens_is_matched_without_backtracking():
    assert term_pattern("- " * 12 + "END").search("-" * 60) is None
    assert term_pattern("plan - gold plus").search("My Plan - Gold-Plus")[0] == "Plan - Gold-Plus"
