import html
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sample_run import EVALUATION, HELD, ROWS, figure, row, write_run
from toy import set_params

from tgls.errors import UserError
from tgls.reporting import cases
from tgls.reporting.charts import loss_curve
from tgls.reporting.differences import differences
from tgls.reporting.figures import figure_lines
from tgls.reporting.page import write_report
from tgls.reporting.quotes import without_quotes
from tgls.store.layout import MODEL
from tgls.store.manifest import model_id


def report(root, decision=None):
    """The page's text, with each tag a space."""
    write_report(root, root / "report.html", decision)
    body = (root / "report.html").read_text(encoding="utf-8").partition("<body>")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def test_a_held_model_is_reported_with_the_gates_reasons_first(tmp_path):
    text = report(write_run(tmp_path), HELD)
    expected = [
        "Held Version 3 did not pass the gate. Version 2 is still the champion.",
        HELD["reasons"][0],
        "Meaning kept 66.7% 90.0% ≥ 70.0%",
        "-4.50 (95% interval -7.25 to +1.00)",
        "There are no references",
        "75.0% 65.0% to 85.0% 100.0%",
        "55.00 53.00 to 57.00 100.00",
        "21.50 24.25",
        "60.0% 59.0% to 61.0% 65.0%",
        "Rows 1,200 → 1,100 Dropped duplicate 100",
        "Objective -3.00 → -2.50 Improved share 50.0%",
        "Cross-entropy -2.750 – Round r1 shipped -2.500 +0.250",
        "No rewrite for 1 of 5: no rewrite passed the guards (1).",
        "distilbert/distilgpt2",
    ]
    places = [text.index(part) for part in expected]
    assert places == sorted(places)
    assert model_id(tmp_path / MODEL) in text


def test_a_first_formality_model_with_references_and_no_rounds(tmp_path):
    evaluation = EVALUATION | {
        "bleu": figure(40.0, 1),
        "copy_bleu": figure(35.0, 1),
        "h_mean": 52.5,
        "copy_h_mean": 12.5,
        "rules_h_mean": 30.5,
    }
    first = HELD | {"promoted": True, "reasons": [], "champion": None, "difference": None}
    text = report(write_run(tmp_path, task="formality", evaluation=evaluation, rounds={}), first)
    assert "Promoted Version 3 is the champion." in text and "in formal English" in text
    assert all(part in text for part in ["40.00 39.00 to 41.00 35.00", "52.50 12.50"])
    assert figure_lines(evaluation)["H-mean"] == "52.50; rules alone 30.50, copying 12.50"
    assert "r1" not in text  # Its files are still there.


def test_mlflows_copy_has_the_figures_and_none_of_the_sentences(tmp_path):
    assert "Is it a safe" in report(write_run(tmp_path), HELD)
    page = without_quotes((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert "75.0%" in page and "quotes no sentences" in page
    assert not any(word in page for word in ("I pay", "Is it", "xxx", "holds sentences"))


def beside_starter(root, gain=2.0):
    starter = EVALUATION | {"meaning_kept": figure(0.5, 0.1), "perplexity": 30.5}
    evaluation = EVALUATION | {"starter": starter, "gain_over_starter": figure(gain, 1)}
    rows = [one | {"starter": f"Might <b>Zed</b> ask {n}?"} for n, one in enumerate(ROWS)]
    return write_run(root, rows=rows, evaluation=evaluation)


def test_the_starter_stands_beside_the_model(tmp_path):
    text = report(beside_starter(tmp_path))
    assert "Meaning kept 75.0% Starter: 50.0%" in text and "This model Starter Copying" in text
    assert "75.0% 65.0% to 85.0% 50.0% 100.0%" in text and "21.50 30.50 24.25" in text
    assert "Rewrite How can I pay? Starter Might <b>Zed</b> ask 0 ?" in text
    assert "Generator: google/flan-t5-base" in text
    page = without_quotes((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert "Starter: 50.0%" in page and "Zed" not in page


def test_the_samples_show_where_only_one_of_the_two_gave_a_rewrite(tmp_path):
    rows = [ROWS[0] | {"starter": ROWS[0]["source"]}, ROWS[-1] | {"starter": "Why myself?"}]
    text = report(write_run(tmp_path, rows=rows))
    assert "Rewrite How can I pay? Starter None" in text
    assert "Source Why me? Rewrite None Starter Why myself" in text


@pytest.mark.parametrize(
    ("gain", "verdict", "has_advice"),
    [(2.0, "helped", False), (0.5, "made no clear difference", True), (-2.0, "did harm", True)],
)
def test_advice_comes_when_training_did_not_help(tmp_path, gain, verdict, has_advice):
    text = report(beside_starter(tmp_path, gain))
    assert f"Training {verdict}." in text and f"quality differs by {gain:+.2f}" in text
    assert ("What to try: Raise search_sa.sentences" in text) == has_advice


@pytest.mark.parametrize(
    ("setting", "advice"),
    [
        ({"data": {"feedback": "data/review.csv"}}, "Have rewrites reviewed"),
        ({"teacher": {"name": "big", "url": "http://localhost:8000/v1"}}, "Name a teacher"),
    ],
)
def test_advice_leaves_out_what_the_run_had(tmp_path, setting, advice):
    assert advice in report(beside_starter(tmp_path, -2.0))
    set_params(tmp_path, **setting)
    text = report(tmp_path)
    assert "What to try" in text and advice not in text


def test_the_papers_model_is_set_beside_copying_alone(tmp_path):
    text = report(write_run(tmp_path, paper={}, wording="close"))
    assert "Generator and fluency: distilbert/distilgpt2" in text and "This model Copying" in text
    assert "Starter" not in text and "flan-t5" not in text


def test_a_model_that_waits_is_not_called_held(tmp_path):
    waiting = HELD | {
        "waits": "A person must approve it.",
        "intervals": {"meaning_kept": (0.4, 0.9)},
    }
    text = report(write_run(tmp_path), waiting)
    assert "Passed Version 3 passes" in text and "A person must approve it." in text
    assert "Meaning kept 66.7% 40.0% to 90.0%" in text


def test_a_dry_run_is_not_called_a_promotion(tmp_path):
    text = report(write_run(tmp_path), HELD | {"promoted": True, "dry_run": True})
    assert "Passed Version 3 passes the gate, and tgls promote 3 makes it the champion." in text


def test_a_model_that_rewrote_nothing_and_met_no_gate_or_judge(tmp_path):
    evaluation = {name: value for name, value in EVALUATION.items() if name != "meaning_kept"}
    text = report(write_run(tmp_path, rows=[row("Why me?")], evaluation=evaluation))
    assert all(part in text for part in ["Not gated", "No judge", "rewrote none"])


@pytest.mark.parametrize("name", ["metrics/prepare.json", "plots/train_ce.csv"])
def test_a_damaged_file_is_named(tmp_path, name):
    (write_run(tmp_path) / name).write_text("step,loss\n3")
    with pytest.raises(UserError, match=f"{name} is damaged"):
        report(tmp_path)


def test_a_workspace_that_has_not_run_is_told_to(tmp_path):
    (write_run(tmp_path) / "metrics" / "evaluate.json").unlink()
    with pytest.raises(UserError, match="Run `tgls run` first"):
        report(tmp_path)


def test_the_worst_cases_are_violations_then_lost_meanings_then_low_quality():
    assert [case.quality for case in cases.worst(ROWS)] == [90, 50, 9, 80]


def test_samples_are_spread_over_the_rows():
    rows = [row("a", "b", quality=index) for index in range(100)]
    assert [case.quality for case in cases.samples(rows)] == list(range(0, 100, 10))


def test_only_the_changed_words_are_marked():
    sides = differences("How do I pay, if I can't?", "How can one pay if I can't go?")
    marked = [[piece.text for piece in side if piece.is_changed] for side in sides]
    assert marked == [["do I", ","], ["can one", "go"]]


@settings(max_examples=50, derandomize=True, database=None, deadline=None)
@given(st.text(" \n\tab'<é🙂\x1c"), st.text(" \n\tab'<é🙂\x1c"))
def test_differences_lose_no_character(source, rewrite):
    joined = ["".join(piece.text for piece in side) for side in differences(source, rewrite)]
    assert joined == [source, rewrite]


def test_a_curve_fills_its_box_and_skips_what_is_not_finite():
    curve = loss_curve([(0, 2.0), (5, float("nan")), (10, 1.5), (20, 1.0)])
    assert curve.points == "44.0,10.0 177.0,75.0 310.0,140.0"
    assert curve.ticks == [(140, "1"), (75, "1.5"), (10, "2")]
    assert loss_curve([(0, 0.0), (1, 0.0)]).points == "44.0,140.0 310.0,140.0"
    assert loss_curve([(0, 1.0)]) is None
