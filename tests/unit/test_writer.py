"""The writer's policy, with a generator and a critic whose answers are given."""

from dataclasses import replace

import pytest

from tgls.guards.critic import CriticGuard
from tgls.models.draft import Draft
from tgls.settings import GuardsParams
from tgls.store.manifest import Attempt
from tgls.tasks.formality.recipe import FormalRecipe
from tgls.tasks.recipe import Recipe
from tgls.writing.tidying import Tidying, protecting
from tgls.writing.writer import Writer

GUARDS = GuardsParams()
SOURCE, SLIGHT = "How do I close my 2 accounts?", "How can I close my 2 accounts?"
SHUT, END, OPEN = (f"How can I {verb} my 2 accounts?" for verb in ("shut", "end", "open"))
MISCOUNTED = "How can I shut my 3 accounts?"
LOGITS = {SHUT: 2.0, END: 3.0, OPEN: -3.0, SLIGHT: 9.0, MISCOUNTED: 9.0}


class Scripted:
    """Gives its lists of beams in turn, and notes what it is asked."""

    def __init__(self, *beams):
        self.beams, self.inputs, self.judged = iter(beams), [], []

    def drafts(self, sources, prompt, beams):
        self.inputs += sources
        return [[Draft(text, -1.0 - rank) for rank, text in enumerate(next(self.beams))]]

    def logits(self, pairs):
        self.judged += pairs
        return [LOGITS[text] for _, text in pairs]


def write(script, n=1, **changes):
    attempts = [Attempt(prompt="a", beams=2), Attempt(prompt="b", beams=8)]
    writer = Writer(script, attempts, CriticGuard(script, 0.5), 0, Recipe(GUARDS, wording="free"))
    writer = replace(writer, **changes)
    (result,) = writer.write([SOURCE], n, writer.recipe.own_guards())
    return [rewrite.text for rewrite in result.rewrites] or (result.reason, result.refused_by)


def test_a_sentence_gets_further_attempts_only_while_it_lacks_rewrites():
    assert write(script := Scripted([SOURCE, SHUT], [END])) == [SHUT]
    assert script.inputs == [SOURCE]
    assert write(Scripted([SOURCE, SHUT], [SHUT, END]), n=2) == [SHUT, END]


def test_the_critic_sees_the_likeliest_first_and_no_more_than_it_must():
    assert write(script := Scripted([OPEN, SHUT, END]), likelihood=1) == [SHUT]
    assert script.judged == [(SOURCE, OPEN), (SOURCE, SHUT)]


def test_asking_for_more_rewrites_of_an_attempt_leaves_the_first():
    assert write(Scripted([SHUT, END]), likelihood=0.1) == [SHUT]
    assert write(Scripted([SHUT, END]), n=2, likelihood=0.1) == [SHUT, END]


def test_a_slight_change_comes_last_and_must_pass_the_same_check():
    assert write(Scripted([SLIGHT], [SHUT])) == [SHUT]
    assert write(Scripted([SLIGHT], [OPEN])) == [SLIGHT]
    script = Scripted([SLIGHT], [OPEN])
    assert write(script, critic=CriticGuard(script, 0.9999)) == ("no_safe_rewrite", "critic")


def test_in_close_wording_a_spelt_out_contraction_is_only_a_slight_change():
    recipe = Recipe(GUARDS, wording="close")
    assert recipe.is_slight("Why isn't it here?", "Why is it not here?")
    assert not recipe.is_slight(SOURCE, SLIGHT)


def test_a_model_may_refuse_slight_changes():
    assert write(Scripted([SLIGHT], [SLIGHT]), slight_changes=False) == ("no_safe_rewrite", None)


@pytest.mark.parametrize(
    ("beams", "check"),
    [([MISCOUNTED], "numbers"), ([MISCOUNTED, OPEN], "critic"), ([SOURCE.lower()], None)],
)
def test_an_unchanged_result_names_the_check_that_refused_its_best_candidate(beams, check):
    assert write(script := Scripted(beams, beams)) == ("no_safe_rewrite", check)
    assert (SOURCE, MISCOUNTED) not in script.judged


def test_a_sentence_is_formal_already_if_the_first_beam_copies_it():
    recipe = FormalRecipe(GUARDS, wording="free")
    assert write(Scripted([SOURCE, SHUT]), recipe=recipe) == ("already_formal", None)
    assert write(Scripted([SLIGHT, SOURCE]), recipe=recipe) == [SLIGHT]


def test_tidying_spares_the_terms_of_one_request():
    recipe, script = FormalRecipe(GUARDS, wording="free"), Scripted([], [])
    attempts = [Attempt(prompt="free", beams=1)]
    writer = Writer(Tidying(script, recipe), attempts, CriticGuard(None, 0), 0, recipe)

    def best(terms):
        own = protecting(writer, terms)
        return own.write(["i luv my luv box"], 1, recipe.own_guards(terms))[0].text

    assert best(["luv box"]) == "I love my luv box."
    assert best([]) == "I love my love box."
