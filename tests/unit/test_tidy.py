"""The tidying rules leave ordinary text alone, and still mend the chat that looks like it."""

import pytest

from tgls.evaluation.verification import violations
from tgls.profiles import load_profile
from tgls.tasks.formality.recipe import FormalRecipe
from tgls.tasks.formality.rules.tidy import tidy
from tgls.text.pair import Pair

RECIPE = FormalRecipe(load_profile("cpu", "formality").guards)


@pytest.mark.parametrize(
    "text",
    [
        # Numbers
        "Take 1...2 tablets.",
        "Children aged <3.",
        "Wait <3 Minutes.",
        "Of the 4 you sent, two broke.",
        "The ship carried 40 tons of potatoes.",
        "The parking lots of stores are full.",
        # Commas that join no two sentences
        "We cannot say that without proof, he is guilty.",
        "I promise that unless you pay, we will sue.",
        "That same year, he was elected mayor.",
        "Was it not for him, we would have lost.",
        # Layout
        "The library opens at nine and the staff will\nhelp you, if the desk is\nopen that day.",
        "Yours sincerely",
        "12 High Street\nLondon",
        "Annual Report of the Board",
        # Abbreviations
        "Smith et al. found no effect.",
        "See Smith et al., 2020.",
        "It weighs 5 lbs. and is red.",
        "Is it at 5 p.m.?",
        "Go to Main St. and turn.",
        "He was awarded a Ph.D. in 1871.",
        # Openings
        "Personally identifiable information must be encrypted.",
        "Otherwise healthy adults may take it.",
        "However you pay, keep the receipt.",
        "Thanks go to the staff.",
        "And was then accepted.",
        # Another sense of a casual word
        "He is hot and has a fever.",
        "A fair and just deal was reached.",
        "She got sick pay.",
        "They get easier access to loans.",
        "The company dumped her shares.",
        "We have got to the end.",
        "The farmers till fields in spring.",
        # Words that chat spells alike
        "Both x and y are positive.",
        "The velocity u is constant.",
        "It was a lost cause he had chosen.",
        "Check your a/c number.",
        "Your being here helps.",
        "Ur was a city.",
        "Please use coupon LOL at checkout.",
        "We fly from LAX to BTW today.",
        "The dose is 10 u per day.",
        "The goat has two kids.",
        "Doesn't the shop open today?",
        # Statements in the order of a question
        "Who is responsible remains unclear.",
        "May we all live in peace.",
        # Capitals and marks
        "Use a SIM or a CAN bus.",
        "Join them with AND or OR.",
        "Choose one (see below:).",
        "Yahoo! Mail is down.",
        "It is in ../docs now.",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert tidy(text, {}) == text


@pytest.mark.parametrize(
    ("casual", "formal"),
    [
        ("this is 4 u <3", "This is for you."),
        ("wait...2 days b4 u go", "Wait, 2 days before you go."),
        ("see u in 5 mins w/ 2 friends", "See you in 5 minutes with 2 friends."),
        ("he has tons of friends", "He has many friends."),
        ("i love that song, it is great", "I love that song. It is great."),
        ("that sounds fun, i will come", "That sounds fun. I will come."),
        ("however i dont care", "However, I do not care."),
        ("personally i like it", "Personally, I like it."),
        ("she is hot and i like her", "She is attractive and I like her."),
        ("i got sick again n he dumped her", "I became sick again and he left her."),
        ("y are u sad", "Why are you sad?"),
        ("i left cause he lied", "I left because he lied."),
        ("your being rude", "You are being rude."),
        ("who is that.", "Who is that?"),
        ("Can we go now.", "Can we go now?"),
        ("Don't you worry about the cost?", "Do you not worry about the cost?"),
        ("dont you worry about it", "Do not worry about it."),
        ("I am right, aren't I?", "I am right, am I not?"),
        ("He's left. She's died. What's left?", "He has left. She has died. What is left?"),
        ("It's main use is here.", "Its main use is here."),
        ("WE NEED THE CEO AT IBM NOW", "We need the CEO at IBM now."),
        ("come over (bring food :)", "Come over (bring food)"),
        (
            "i dont think that the code u sent me is gonna\nwork but thx",
            "I do not think that the code you sent me is going to\nwork but thank you.",
        ),
        (
            "i told them all that we would need a lot\nof people",
            "I told them all that we would need many\npeople.",
        ),
    ],
)
def test_chat_of_the_same_shape_is_mended(casual, formal):
    assert RECIPE.tidy(casual) == formal


@pytest.mark.parametrize(
    ("source", "tidied"),
    [
        ("Take 1...2 tablets.", "Take 1.2 tablets."),
        ("It took 40 tons of potatoes.", "It took 40 many potatoes."),
        ("Wait 4 hours.", "Wait for hours."),
        ("Children aged <5.", "Children aged."),
    ],
)
def test_tidying_may_not_change_a_number(source, tidied):
    assert {"numbers", "spans"} & {*violations(RECIPE.guards(), [Pair(source, tidied)], RECIPE)[0]}
