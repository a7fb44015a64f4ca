"""The real graph on real services, with the quick profile's models and a smaller budget."""

import json
import os
import shutil
import subprocess
import sys

import hard_inputs
import pytest
from services import mlflow_server, prefect_server, s3_server
from tiny import CHECKOUT, edit_params, metrics

import tgls
from tgls.cli.main import main
from tgls.models.starter.build import built
from tgls.ops.running.runner import stage_environment
from tgls.ops.workspace.graph import stale_stages
from tgls.store import layout
from tgls.store.mined import read_offers
from tgls.store.outcomes import read_outcomes
from tgls.text.pair import Example
from tgls.text.rewording import is_reworded
from tgls.text.words import is_copy

UNSEEN = (CHECKOUT / "examples" / "unseen.txt").read_text().splitlines()
REFERENCES = [
    Example("How do I reset my router?", ("How can I reset my router?",)),
    Example("How can I rename a folder?", ("How do I rename a folder?",)),
    Example("Can I pause a download?", ("Is it possible to pause a download?",)),
    Example("Where do I see my points?", ("Where can I see my points?",)),
]
TWINS = ["How do I terminate my membership?", "How can I cancel my membership?"]
FEEDBACK = [
    ("Where is my parcel?", "Where is my package located?", "good"),
    ("How do I renew my pass?", "How do I replace my pass?", "bad"),
]
SMALLER = {
    "finetune_lm.causal.sentences": 16,
    "train_critic.epochs": 0,  # test_method.py trains a critic
    "objective.threshold": 0.8,  # So few sentences must still have winners.
    "search_sa.sentences": 12,
    "search_sa.steps": 3,
    "train_ce.rehearsal": 0.25,
    "search_beam.sentences": 4,
    "search_beam.steps": 2,
    "train_mm.rehearsal": 0,
    "gate.min_meaning_kept": 0.5,  # The gate has two rows.
    "guards.threshold": 0.7,
}


def shell(root, *command):
    done = subprocess.run(
        command, cwd=root, env=stage_environment(), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def command(root, *arguments):
    return main([*arguments, "--workspace", str(root)])


def stages_run(output):
    return [line.split("'")[1] for line in output.splitlines() if line.startswith("Running stage")]


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, rclone):
    """Trained and promoted by `tgls run`, with Prefect, MLflow and S3 servers."""
    folder = tmp_path_factory.mktemp("pipeline")
    rows = [f"{source}\t{reference}\n" for source, (reference,) in REFERENCES]
    (folder / "valid.tsv").write_text("source\treference\n" + "".join(rows))
    root, corpus = folder / "support", "s3://bucket/support.txt"
    verdicts = [("source", "rewrite", "verdict"), *FEEDBACK]
    (folder / "feedback.tsv").write_text("\n".join(map("\t".join, verdicts)))
    (folder / "cache").mkdir()  # The starter stays in the usual cache, where it may be built.
    (folder / "cache" / "starter").symlink_to(built("critic").parent)
    data = ["--data", corpus, "--references", str(folder / "valid.tsv")]
    data += ["--feedback", str(folder / "feedback.tsv")]
    with (
        pytest.MonkeyPatch.context() as patch,
        s3_server(rclone, folder / "s3"),
        mlflow_server(folder / "mlflow"),
        prefect_server(folder / "prefect"),
    ):
        patch.setenv("TGLS_CACHE", str(folder / "cache"))
        questions = (CHECKOUT / "examples" / "support.txt").read_text().splitlines()[:60]
        (folder / "s3/bucket/support.txt").write_text("\n".join([*questions, *TWINS]))
        assert main(["init", str(root), "--profile", "quick", *data]) == 0
        edit_params(root, SMALLER)
        assert command(root, "run") == 0
        yield root
    shutil.rmtree(folder)  # gigabytes, which pytest would keep


@pytest.fixture(scope="module")
def model(workspace):
    from tgls.addresses import find_model

    return find_model("models:/support/1")


@pytest.fixture(scope="module")
def rewriter(model):
    return tgls.load(model)


@pytest.fixture(scope="module")
def results(rewriter):
    return rewriter.rewrite(UNSEEN)


def test_the_model_rewords_unseen_questions(results):
    assert sum(is_reworded(result.source, result.text) for result in results) >= len(UNSEEN) / 2


def test_several_rewrites_differ_and_come_best_first(rewriter):
    results = rewriter.rewrite(UNSEEN[:3], n=3)
    assert any(len(result.rewrites) > 1 for result in results)
    for result in results:
        texts = [result.source, *(rewrite.text for rewrite in result.rewrites)]
        assert not any(is_copy(a, b) for i, a in enumerate(texts) for b in texts[:i])
        scores = [rewrite.score for rewrite in result.rewrites]
        assert scores == sorted(scores, reverse=True)


def test_near_twins_are_offered_to_search_and_its_winners_are_reworded(workspace):
    assert TWINS[1] in read_offers(workspace / layout.MINED)[TWINS[0]]
    outcomes = list(read_outcomes(workspace / layout.REFERENCES))
    winners = [(o["source"], text) for o in outcomes for text in o["positives"]]
    assert len(winners) >= len(outcomes) / 2
    assert all(is_reworded(*pair) for pair in winners)


def test_both_stages_train_and_the_starter_is_scored_beside_the_model(workspace):
    assert metrics(workspace, "train_ce")["steps"] and metrics(workspace, "train_mm-r1")["steps"]
    assert metrics(workspace, "evaluate")["starter"]["useful"]["value"] > 0
    assert "Beside the starter" in (workspace / "report.html").read_text()


def test_a_fresh_clone_recomputes_nothing(workspace, tmp_path):
    """From the cache, since real models are gigabytes. test_run.py pulls from S3."""
    shell(tmp_path, "git", "clone", "--quiet", workspace, "clone")
    clone = tmp_path / "clone"
    shell(clone, "dvc", "cache", "dir", "--local", workspace / ".dvc" / "cache")
    shell(clone, "dvc", "checkout")
    assert stages_run(shell(clone, "dvc", "repro")) == ["code"]
    assert shell(clone, "git", "status", "--porcelain") == ""
    assert metrics(clone, "evaluate") == metrics(workspace, "evaluate")
    shutil.rmtree(clone)


@pytest.mark.parametrize(
    ("changes", "stale"),
    [
        ({"evaluate.alpha": 0.8}, ["evaluate"]),
        ({"guards.threshold": 0.3}, ["package", "evaluate"]),
        ({"train_mm.margin": 2.0}, ["train_mm@r1", "package", "evaluate"]),
    ],
)
def test_preview_lists_only_what_a_setting_makes_stale(workspace, changes, stale, capsys):
    settings = (workspace / "params.yaml").read_text()
    edit_params(workspace, changes)
    assert command(workspace, "preview", "--stale", "--json") == 0
    (workspace / "params.yaml").write_text(settings)
    assert list(json.loads(capsys.readouterr().out)["stages"]) == stale


def test_a_scorers_code_makes_search_stale_and_nothing_before_it(workspace, tmp_path, monkeypatch):
    shutil.copytree(CHECKOUT / "tgls", tmp_path / "tgls")
    scorers = tmp_path / "tgls" / "method" / "scorers.py"
    scorers.write_text(scorers.read_text().replace("SCORE = 0.01", "SCORE = 0.02"))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    stale = stale_stages(workspace)
    assert stale[0] == "search_sa"
    assert not set(stale) & {"prepare", "finetune_lm", "train_critic", "mine", "train_judges"}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "empty"),
        ("Escrow?", "too_short"),
        ("word " * 3000, "too_long"),
        ("word " * 30_000, "too_long"),
        ("Wo kann ich mein Fahrrad reparieren lassen?", "not_english"),
        ("How do I pay \ud83d now?", "not_text"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_what_cannot_be_rewritten_comes_back_with_the_reason(rewriter, text, reason):
    (result,) = rewriter.rewrite([text])
    assert (result.text, result.status, result.reason) == (text, "unchanged", reason)


def test_a_text_is_rewritten_sentence_by_sentence_in_its_layout(rewriter, results):
    first, second = [result for result in results if result.rewrites][:2]
    layout = "## Help\n\n- {}  {}\r\n"
    (result,) = rewriter.rewrite([layout.format(first.source, second.source)])
    assert result.text == layout.format(first.text, second.text)


def test_batch_mates_change_no_answer(rewriter, questions):
    among = rewriter.rewrite([*questions[:6], *UNSEEN[:3]])[6:]
    assert [r.text for r in among] == [rewriter.rewrite([text])[0].text for text in UNSEEN[:3]]


def test_a_protected_term_is_kept(rewriter, results):
    result = next(r for r in results if r.text.split()[:3] != r.source.split()[:3])
    term = " ".join(result.source.split()[:3])
    assert term in rewriter.rewrite([result.source], protect=[term])[0].text


def test_names_numbers_and_negations_survive(rewriter):
    # Other kinds name words whose number the guards let change: "disadvantages".
    kinds = ("names", "numbers", "codes", "placeholders", "negation", "scripts")
    rows = [row for row in hard_inputs.read_inputs() if row["kind"] in kinds][::6]
    results = rewriter.rewrite([row["source"] for row in rows])
    assert any(result.rewrites for result in results)
    assert hard_inputs.damaged(rows, results) == []


def test_verify_with_the_models_guards_passes_its_rewrites(results, model, tmp_path, capsys):
    rows = [f"{r.source}\t{r.text}" for r in results if r.rewrites][:3]
    (tmp_path / "rows.tsv").write_text("\n".join(["source\trewrite", *rows, "Pay $5.\tPay $6."]))
    assert main(["verify", str(tmp_path / "rows.tsv"), "--model", str(model)]) == 0
    statuses = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert statuses == ["safe", "safe", "safe", "unsafe"]


def test_a_lone_string_is_refused(rewriter):
    with pytest.raises(TypeError, match="list of strings"):
        rewriter.rewrite("How do I pay?")


def test_rewriting_needs_no_network_cache_or_pipeline_tools(model, tmp_path):
    lines = [UNSEEN[0], "", "word " * 3000, "Is <|endoftext|> or 抹茶 🍵 allowed?"]
    barred = "import sys; sys.modules |= dict.fromkeys(['dvc', 'prefect', 'mlflow'])"
    done = subprocess.run(
        [sys.executable, "-c", f"{barred}; import tgls.__main__", "rewrite", model],
        input="\n".join(lines),
        env=os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path)},
        capture_output=True,
        encoding="utf-8",
    )
    outputs = done.stdout.splitlines()
    assert (done.returncode, len(outputs), outputs[1:3]) == (0, 4, lines[1:3])
    assert all(part in outputs[3] for part in ("<|endoftext|>", "抹茶", "🍵"))
    assert "too_long: 1 of 4 lines (3)" in done.stderr


def test_evaluate_works_without_references(workspace, tmp_path, capsys):
    file, params = tmp_path / "unseen.txt", workspace / "params.yaml"
    file.write_text("\n".join(UNSEEN[:3]))
    model = "models:/support@champion"
    assert main(["evaluate", model, str(file), "--params", str(params), "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert "ibleu" not in report
    assert (report["rows"], report["guard_violations"]) == (3, 0)
    assert 1 < report["perplexity"] < 1000


def test_mlflow_loads_the_champion_as_a_pyfunc(workspace, results):
    import mlflow

    found = mlflow.pyfunc.load_model("models:/support@champion").predict(UNSEEN[:2])
    assert list(found["text"]) == [result.text for result in results[:2]]
