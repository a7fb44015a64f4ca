"""However odd a text is, its cost grows with its length and no faster, and none of it stays."""

import gc
import re
import tracemalloc
from itertools import count
from pathlib import Path
from time import process_time

import pytest
from fake_server import FakeRewriter
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tgls.corpus.sieve import sift
from tgls.evaluation.verification import verify
from tgls.guards.critic import CriticGuard
from tgls.guards.reading import read
from tgls.models.frames import Frame, causal_drafts
from tgls.models.tokenizer import read_tokenizer
from tgls.profiles import load_profile
from tgls.store.forgotten import Forgotten
from tgls.tasks.choosing import recipe_of
from tgls.text import memory
from tgls.text.pair import Pair
from tgls.text.words import split_words

SMALL, LARGE = 2_000, 16_000  # characters
PROTECT = ["- " * 12 + "END", "a a a b"]
PIECES = [
    *" \n)(.?!,-'\"*_`<>[]{}@#$&/:;=1aA«…🙂\u200d",
    *["a ", "u ", "i ", "A ", "Ab", "lol", "Hi, ", "<b>", "<!--", "&a;", "Dr. ", "www.", "9:12"],
]
KNOWN = [
    ") ",
    "-",
    "`",
    "«",
    "a :) ",
    "a..",
    "goin' ",
    "`` a ",
    "i am ok, ",
    "can u pay. ",
    "🙂\u200d",
]


def rewrite(recipe, text):
    rewriter = FakeRewriter()
    rewriter.recipe = recipe
    rewriter.rewrite([text], protect=PROTECT)


def verify_it(recipe, text):
    pair = Pair(f"Can I pay?\n\n{text}", f"May I pay?\n\n{text}")
    (verdict,) = verify([pair], recipe, CriticGuard(None, 0), PROTECT)
    assert verdict.status != "too_long"


def check(text, data=load_profile("cpu").data):  # noqa: B008
    sift([(text, Path("a"), 1)], data, Forgotten())


@pytest.fixture(scope="module")
def commands():
    profiles = [load_profile("cpu", task, "close") for task in ("paraphrase", "formality")]
    recipes = list(map(recipe_of, profiles))
    return [
        check,
        *(lambda text, f=f, r=r: f(r, text) for f in (rewrite, verify_it) for r in recipes),
    ]


FRESH = count()  # makes each text new to the caches


def seconds(command, unit, size):
    """A unit is repeated. So is each of a list of them, in turn."""
    units = [unit] if isinstance(unit, str) else unit
    runs = "".join(one * (size // len("".join(units))) for one in units)
    text = f"How do I fix {next(FRESH)} {runs}x?"
    gc.disable()
    try:
        start = process_time()
        command(text)
        return process_time() - start
    finally:
        gc.enable()


def is_linear(command, unit):
    """Eight times the text takes 8 times as long, or 64 if it is quadratic. Noise gets retries."""
    return any(
        seconds(command, unit, LARGE) < 24 * seconds(command, unit, SMALL) + 0.01 for _ in range(3)
    )


def test_the_measure_tells_a_quadratic_pattern_from_a_linear_one():
    assert is_linear(re.compile("-{1,80}END").search, "-")
    assert not is_linear(re.compile("-++END").search, "-")


@pytest.mark.parametrize("unit", [*KNOWN, ["\u0301", "\u0316"], ["( ", ") "]], ids=ascii)
def test_text_that_invites_backtracking_takes_linear_time(commands, unit):
    assert all(is_linear(command, unit) for command in commands)


@settings(derandomize=True, max_examples=20, deadline=None, database=None, phases=[Phase.generate])
@given(unit=st.lists(st.sampled_from(PIECES), min_size=1, max_size=3).map("".join))
def test_odd_text_takes_linear_time(commands, unit):
    assert all(is_linear(command, unit) for command in commands)


@pytest.mark.parametrize(
    "unit",
    [
        *["a", "a.", "a-", "{", "[a", "<a", "a@", "`", "1,", "www.", " "],
        *["[a](", "[a]{", "[a][{", "&a", "&#1", "a&amp;"],
    ],
)
def test_a_huge_line_splits_in_linear_time(unit):
    assert is_linear(split_words, unit)


def test_memory_stays_flat_under_distinct_long_texts(monkeypatch):
    monkeypatch.setattr(memory, "CHARACTERS", 20_000)
    tracemalloc.start()
    try:
        for number in range(30):
            read(" ".join(f"a{number}x{word}" for word in range(500)))
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held < 2e6  # All thirty would take 7 MB.


def test_no_cache_of_text_is_bounded_by_its_count_alone():
    source = Path(memory.__file__).parents[1]
    assert [path.name for path in source.rglob("*.py") if "lru_cache" in path.read_text()] == []


def test_a_sentence_of_very_many_tokens_is_not_decoded(tiny_causal):
    def search(sources, *_):
        asked.extend(map(tokenizer.decode, sources))
        return [[] for _ in sources]

    tokenizer, frame, asked = read_tokenizer(tiny_causal), Frame([0], [0], 1), []
    codes = "Cancel " + " ".join(f"KX-{number}Q" for number in range(40))
    assert causal_drafts(search, tokenizer, frame, [codes, "Can I pay?"], 4) == [[], []]
    assert asked == ["Can I pay?"]
