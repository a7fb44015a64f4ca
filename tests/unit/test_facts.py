"""The fact rules that every rewrite must pass. Every sentence here is model-written."""

import pytest

from tgls.guards import refusals
from tgls.models.prompts import FORMALITY
from tgls.models.starter.examples import EXAMPLES, demonstrations
from tgls.settings import GuardsParams
from tgls.tasks.formality.recipe import FormalRecipe
from tgls.tasks.recipe import Recipe
from tgls.text.pair import Pair

GUARDS = GuardsParams()
PARAPHRASING, FORMALISING = Recipe(GUARDS, wording="free"), FormalRecipe(GUARDS, wording="free")
EMAIL = 'The email says "My parcel arrived damaged. I want a refund."'


def refusal(recipe, source, rewrite):
    return refusals(recipe.guards(), [recipe.shown_pair(Pair(source, rewrite))])[0]


@pytest.mark.parametrize("recipe", [PARAPHRASING, FORMALISING], ids=["paraphrase", "formality"])
@pytest.mark.parametrize(
    ("source", "rewrite", "rule"),
    [
        ("I ordered 2 lamps on 3 May.", "On 3 May I ordered 2 lamps.", None),
        ("Delivery takes 3 days.", "Shipping takes three days.", None),
        ("It is twenty-five km, or 40 mins.", "It is 25 kilometres, or 40 minutes.", None),
        ("I want a 3-day pass for one month.", "I would like a three-day pass for a month.", None),
        ("This is URGENT and NOT fair.", "This is pressing and not just.", None),
        ("The bank did not send it.", "The bank failed to send it.", None),
        ("It has not arrived.", "It is yet to arrive.", None),
        ("I cannot open the app.", "I am unable to open the app.", None),
        ("It is not safe.", "It is unsafe.", None),
        ("Is india hot on thurs?", "Is India hot on Thursday?", None),
        (EMAIL, EMAIL.replace("says", "reads"), None),
        (EMAIL, EMAIL.replace("want", "need"), "quotations"),
        ("It shows 'try later' again.", "It shows try later again.", "quotations"),
        ("Why was KX-2209/B charged $1,049.50?", "Why was KX-2209/B billed $1,049.05?", "spans"),
        ("Did {sender} pay {payee}?", "Did {payee} pay {sender}?", "spans"),
        ("Is tea served? 🍵", "Do you serve tea?", "spans"),
        ("I ordered 2 lamps on 3 May.", "I ordered 3 lamps on 2 May.", "numbers"),
        ("Take 200 mg a day.", "Take 200 g daily.", "numbers"),
        ("I want a refund for 1 item.", "I want a refund for the items.", "numbers"),
        ("It has hundreds of bugs.", "It has thousands of bugs.", "numbers"),
        ("Wait 4 hours.", "Wait for hours.", "numbers"),
        ("the dose is 10 u per day", "The dose is 10 you per day.", "numbers"),
        ("Lena paid.", "Anna paid.", "names"),
        ("Did Oksana fly from Tartu to Cusco?", "Did Oksana fly to Tartu from Cusco?", "names"),
        ("Why does Lena owe Raj money?", "Why does Raj owe Lena money?", "names"),
        ("How do I reset it?", "Irving, how do I reset it?", "names"),
        ("Please use coupon LOL at checkout.", "Please use coupon at checkout.", "names"),
        ("Please use coupon LOL.", "Please use the coupon.", "names"),
        ("fly from LAX to BTW tmrw", "Fly from LAX to by the way tomorrow.", "names"),
        ("Why didn't the bank send my card?", "Why did the bank mail my card?", "negation"),
        ("They didn't send my card.", "They did send out my card.", "negation"),
        ("Is it unsafe to refreeze fish?", "Is it safe to freeze fish again?", "negation"),
        ("Can I close my account?", "I want to close my account.", "question"),
    ],
)
def test_facts_stay_and_nothing_else_is_held(recipe, source, rewrite, rule):
    assert refusal(recipe, source, rewrite) == rule


@pytest.mark.parametrize(
    ("source", "rewrite"),
    [
        ("i want 2 go b4 it shuts", "I want to go before it shuts."),
        ("this is 4 u <3", "This is for you."),
        ("thanks so much :) 😊", "Thank you very much."),
        ("BTW I left it w/o a key LOL", "By the way, I left it without a key."),
        ("I Love my Dog", "I love my dog."),
    ],
)
def test_only_formality_may_spell_out_chat(source, rewrite):
    assert refusal(FORMALISING, source, rewrite) is None
    assert refusal(PARAPHRASING, source, rewrite) is not None


@pytest.mark.parametrize(
    ("source", "rewrite", "rule"),
    [
        ("can u come i dont mind", "Can you come? I do not mind.", None),
        ("i do n't know ( yet ) .", "I do not know (yet).", None),
        ("go b4 it shuts", "Go after it shuts.", "spans"),
        ("my seat is B4", "My seat is before.", "spans"),
    ],
)
def test_formality_may_mend_marks_but_not_lose_what_chat_spells(source, rewrite, rule):
    assert refusal(FORMALISING, source, rewrite) == rule


def test_a_trained_model_brings_in_only_words_of_its_vocabulary():
    recipe = Recipe(GUARDS, wording="free", vocabulary=frozenset(["send"]))
    pairs = [Pair("Can I post it?", f"Can I send it{end}?") for end in ("", " to okonkwo")]
    assert refusals(recipe.own_guards(), pairs) == [None, "content"]
    assert refusals(recipe.guards(), pairs) == [None, None]


def test_the_rules_refuse_few_of_the_starters_sound_examples():
    examples = demonstrations(EXAMPLES / "written")[::7]
    recipes = (FORMALISING if one.prompt == FORMALITY else PARAPHRASING for one in examples)
    refused = [refusal(r, one.source, one.target) for r, one in zip(recipes, examples, strict=True)]
    assert len(refused) > 800 and sum(map(bool, refused)) < 0.035 * len(refused)
