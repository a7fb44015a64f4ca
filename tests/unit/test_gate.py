import math

import pytest
from scipy.stats import binomtest

from tgls.config import GateParams
from tgls.evaluation.gate import Scores, behind_starter, difference, needs_starter, objections
from tgls.evaluation.intervals import share_interval

GATE = GateParams(
    min_meaning_kept=0.75, min_changed=0.5, min_reworded=0.0, max_violations=1, max_loss=5.0
)
SOUND = {
    "changed": [1, 1, 1, 1, 0, 0, 0, 0],
    "meaning_kept": [1, 1, 1, 0, 1, 1, 1, 1],
    "violations": [0, 2, 0, 0, 0, 0, 0, 0],
    "quality": [10, 20, 30, 40, 50, 60, 70, 80],
}


def scores(name="iBLEU", **columns):
    return Scores({key: v for key, v in (SOUND | columns).items() if v is not None}, name)


def shifted(*gaps):
    return scores(quality=[q + gap for q, gap in zip(SOUND["quality"], gaps, strict=True)])


def reasons(challenger, champion=None):
    return objections(challenger, champion, GATE, 1000)


def test_meaning_counts_among_changed_outputs_and_violations_by_output():
    assert scores().figures() == {
        "meaning_kept": 0.75,
        "changed": 0.5,
        "reworded": None,
        "violations": 1,
        "quality": 45,
    }


@pytest.mark.parametrize(
    ("model", "starter", "floor", "passes"),
    [
        (30, 30, None, True),
        (26, 30, None, True),  # as chance may have it
        (10, 30, None, False),
        (9, 3, None, False),  # A strict threshold has silenced both.
        (10, 3, None, True),
        (39, 150, None, False),
        (40, 150, None, True),
        (39, None, None, False),
        (30, 30, 0.2, False),
    ],
)
def test_an_unset_floor_falls_where_the_starter_seldom_rewords(model, starter, floor, passes):
    def rewording(count):
        own = [1] * count + [0] * (200 - count)
        rest = {"meaning_kept": [1] * 200, "violations": [0] * 200}
        return scores(changed=own, reworded=own, quality=own, **rest)

    gate = GateParams(min_reworded=floor)
    found = objections(rewording(model), None, gate, 100, starter and rewording(starter))
    assert (not found) == passes


@pytest.mark.parametrize(
    ("count", "floor", "is_needed"), [(3, None, True), (4, None, False), (3, 0.2, False)]
)
def test_the_starter_is_scored_only_for_a_missed_floor_that_it_could_lower(count, floor, is_needed):
    model = scores(
        changed=[1] * 20, meaning_kept=[0] * 20, reworded=[1] * count + [0] * (20 - count)
    )
    assert needs_starter(model, GateParams(min_reworded=floor)) == is_needed


def test_a_first_model_passes_exactly_at_the_floors():
    assert reasons(scores()) == []


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"meaning_kept": [1, 1, 0, 0, 1, 1, 1, 1]}, "meaning in 50.0% of its changed outputs"),
        ({"changed": [1, 1, 1, 0, 0, 0, 0, 0]}, "changes 37.5% of the sentences"),
        ({"violations": [1, 1, 0, 0, 0, 0, 0, 0]}, "breaks a guard in 2 of its outputs"),
    ],
)
def test_each_floor_holds_a_first_model_and_one_better_than_the_champion(columns, words):
    for champion in (None, shifted(*[-9] * 8)):
        [reason] = reasons(scores(**columns), champion)
        assert words in reason


def test_the_floor_on_rewording_holds_a_model_that_only_changes_openings():
    gate = GATE.model_copy(update={"min_reworded": 0.25})
    assert objections(scores(reworded=[1, 1, 0, 0, 0, 0, 0, 0]), None, gate, 100) == []
    [reason] = objections(scores(reworded=[1, 0, 0, 0, 0, 0, 0, 0]), None, gate, 100)
    assert "rewords 12.5% of the sentences (95% interval 0.3% to 52.7%)" in reason
    assert "Train on more sentences" in reason
    assert objections(scores(), None, gate, 100) == ["Share reworded could not be measured."]


def test_copying_the_input_does_not_count_as_keeping_the_meaning():
    found = reasons(scores(changed=[0] * 8, meaning_kept=[1] * 8))
    assert found[1] == "Meaning kept could not be measured, since it changed no sentence."


@pytest.mark.parametrize("name", SOUND)
@pytest.mark.parametrize("values", [None, [], [math.nan] * 8])
def test_a_missing_metric_fails(name, values):
    assert "could not be measured" in reasons(scores(**{name: values}))[0]


@pytest.mark.parametrize("champion", [scores(quality=None), scores("H-mean")])
def test_a_champion_without_the_same_measure_holds_the_challenger(champion):
    [reason] = reasons(scores(), champion)
    assert "cannot be compared" in reason


def test_pairing_finds_a_small_steady_loss_among_large_differences_between_sentences():
    assert difference(shifted(*[-1] * 8), scores(), 1000) == (-1, -1, -1)
    assert reasons(shifted(*[-1] * 8), scores()) == [
        "It is worse than the champion: iBLEU differs by -1.00 (95% interval -1.00 to -1.00)."
    ]


def test_a_tie_or_a_gain_passes():
    assert reasons(scores(), scores()) == reasons(shifted(*[1] * 8), scores()) == []


def test_an_uncertain_result_passes_only_while_the_possible_loss_is_small():
    # Of 8 draws, at most one is a gain with probability 9/256, and none with 1/256. So the 2.5%
    # quantile has one gain and seven losses: -0.75 times the gap.
    assert difference(shifted(*[8, -8] * 4), scores(), 4000) == (0, -6, 6)
    assert reasons(shifted(*[4, -4] * 4), scores()) == []
    [reason] = objections(shifted(*[8, -8] * 4), scores(), GATE, 4000)
    assert "may be worse than the champion by more than 5 points" in reason


def test_only_a_clear_loss_puts_a_model_behind_the_starter():
    [reason] = behind_starter(shifted(*[-1] * 8), scores(), 1000)
    assert "worse than the starter: iBLEU differs by -1.00" in reason and "Serve the" in reason
    for model in (scores(), shifted(*[1] * 8), shifted(*[8, -10] * 4)):
        assert behind_starter(model, scores(), 1000) == []


@pytest.mark.parametrize(("successes", "trials"), [(17, 17), (0, 17), (1, 1), (3, 40), (450, 6000)])
def test_a_share_has_the_exact_interval(successes, trials):
    expected = (successes / trials, *binomtest(successes, trials).proportion_ci())
    assert share_interval(successes, trials) == pytest.approx(expected, abs=2e-6)
