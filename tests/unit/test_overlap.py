import pytest

from tgls.evaluation.intervals import mean_interval
from tgls.evaluation.overlap import overlap_scores, sentence_bleus
from tgls.reporting.figures import figure_lines
from tgls.text.pair import Example

NEAR = 100 * (3 / 4 * 2 / 3 * 1 / 2 * 0.1) ** 0.25  # The last of four words differs.
EXAMPLES = [Example("a b c d", ("a b c x",)), Example("e f g h", ("e f g y",))]
OUTPUTS = ["a b c x", "E f g h?"]


def score(examples=EXAMPLES, outputs=OUTPUTS):
    return overlap_scores(examples, outputs, alpha=0.9, resamples=200)


def test_known_values():
    copy = 0.9 * NEAR - 10
    gain = 90 - 0.1 * NEAR - copy
    overlap = score()
    assert {name: figure.value for name, figure in overlap.figures.items()} == pytest.approx(
        {
            "bleu": (100 + NEAR) / 2,
            "source_bleu": (100 + NEAR) / 2,
            "ibleu": 0.8 * (100 + NEAR) / 2,
            "copy_bleu": NEAR,
            "copy_source_bleu": 100,
            "copy_ibleu": copy,
            "gain_over_copy": gain / 2,
            "unchanged_share": 0.5,
            "diversity": 1,
            "source_diversity": 1,
        }
    )
    assert overlap.gain == pytest.approx(gain / 2)
    assert overlap.to_json()["gain_over_copy"] == {"value": 30.1182, "low": 0, "high": 60.2365}
    assert [row["gain_over_copy"] for row in overlap.rows()] == [60.2365, 0]
    assert figure_lines(overlap.to_json())["iBLEU"] == "55.91 (25.79 to 86.02); copying 25.79"


def test_copying_gains_exactly_nothing():
    overlap = score(outputs=[example.source for example in EXAMPLES])
    assert overlap.figures["gain_over_copy"] == (0, 0, 0)


def test_without_references_only_the_reference_free_figures_remain():
    overlap = score([Example(example.source, ()) for example in EXAMPLES], ["a b c", "a b d"])
    assert overlap.gain is None
    assert "ibleu" not in overlap.to_json()
    assert "iBLEU" not in figure_lines(overlap.to_json())
    assert overlap.figures["diversity"].value == 3 / 4


def test_several_references_pool_their_ngrams():
    expected = 100 * (1 * 1 * 1 * 0.1) ** 0.25
    assert sentence_bleus(["a b c d"], [["a b c x", "y b c d"]]) == pytest.approx([expected])


def test_the_signature_names_the_set_and_not_the_outputs():
    signature = score().signature
    assert signature.startswith("alpha:0.9|tok:words|case:lower|refs:1|set:")
    assert score(EXAMPLES[::-1], ["", ""]).signature == signature
    assert score(EXAMPLES[:1], OUTPUTS[:1]).signature != signature


def test_the_interval_is_seeded_and_spans_two_standard_errors_each_way():
    values = [0.0, 1.0] * 200
    assert mean_interval(values, 1000) == mean_interval(values, 1000)
    assert mean_interval(values, 1000) == pytest.approx((0.5, 0.451, 0.549), abs=0.006)


def test_a_missing_output_is_an_error():
    with pytest.raises(ValueError, match="1 outputs for 2 examples"):
        score(outputs=["a"])
