"""What the stages leave for `dvc metrics show`, `dvc plots show` and MLflow's curves."""

from unittest.mock import Mock

from tgls.reporting.measurements import read_curve, read_metrics
from tgls.stages.metrics import write_results
from tgls.store.layout import SUMMARY


def test_the_summary_has_only_the_headline_figures(tmp_path):
    report = Mock(overlap=Mock(rows=list))
    kept = {"value": 0.9, "low": 0.8, "high": 1.0}
    report.to_json.return_value = {"h_mean": 54.5, "meaning_kept": kept, "perplexity": 48.0}
    write_results(tmp_path, "evaluate", "evaluate", report)
    assert read_metrics(tmp_path / SUMMARY) == {"h_mean": 54.5, "meaning_kept": 0.9}


def test_the_validation_curve_has_a_point_for_each_round(tmp_path):
    scores = {"best_round": 1, "objective_ce": -1.5, "objective_r1": -1.25}
    write_results(tmp_path, "package", "package", scores)
    assert read_curve(tmp_path / "plots/package.csv", "validation") == [(0, -1.5), (1, -1.25)]
