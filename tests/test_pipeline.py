"""The real graph on real services, with the quick profile's models and a smaller budget."""

import json
import os
import shutil
import subprocess
import sys

import decode_speed
import hard_inputs
import pytest
from services import mlflow_server, prefect_server, s3_server
from tiny import CHECKOUT, edit_params, metrics

import tgls
from tgls.cli.main import main
from tgls.models.starter.build import built
from tgls.ops.registry.connection import open_experiment
from tgls.ops.running.runner import stage_environment
from tgls.ops.workspace.graph import stale_stages
from tgls.text.pair import Example
from tgls.text.words import is_copy

UNSEEN = (CHECKOUT / "examples" / "unseen.txt").read_text().splitlines()
REFERENCES = [
    Example("How do I reset my router?", ("How can I reset my router?",)),
    Example("How can I rename a folder?", ("How do I rename a folder?",)),
    Example("Can I pause a download?", ("Is it possible to pause a download?",)),
    Example("Where do I see my points?", ("Where can I see my points?",)),
]
SMALLER = {
    "finetune_lm.causal.sentences": 16,
    "finetune_lm.masked.sentences": 8,
    "mine.synonym_trials": 4,
    "search_sa.sentences": 48,
    "search_sa.steps": 2,
    "train_ce.epochs": 1,
    "train_ce.relatives": 96,
    "rounds": {},  # test_stages.py runs a round
    "guards.threshold": 0.5,  # The gate has two rows, so one refusal too many would hold the model.
    "gate.min_meaning_kept": 0.5,
    "gate.max_loss": 100,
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
    critic = built("critic")  # in the usual cache, where it may be built already
    data = ["--data", corpus, "--references", str(folder / "valid.tsv")]
    with (
        pytest.MonkeyPatch.context() as patch,
        s3_server(rclone, folder / "s3"),
        mlflow_server(folder / "mlflow"),
        prefect_server(folder / "prefect"),
    ):
        patch.setenv("TGLS_CACHE", str(folder / "cache"))
        shutil.copy(CHECKOUT / "examples" / "support.txt", folder / "s3" / "bucket")
        assert main(["init", str(root), "--profile", "quick", "--wording", "close", *data]) == 0
        edit_params(root, SMALLER | {"guards.critic": str(critic)})
        assert command(root, "run") == 0
        yield root
    shutil.rmtree(folder)  # gigabytes, which pytest would keep


@pytest.fixture(scope="module")
def model(workspace):
    from tgls.ops.registry.addresses import find_model

    return find_model("models:/support/1")


@pytest.fixture(scope="module")
def rewriter(model):
    return tgls.load(model)


def test_the_model_rewrites_unseen_questions(rewriter):
    results = rewriter.rewrite(UNSEEN, n=3)
    assert sum(result.status == "rewritten" for result in results) >= len(UNSEEN) / 2
    for result in results:
        texts = [result.source, *(rewrite.text for rewrite in result.rewrites)]
        assert not any(is_copy(a, b) for i, a in enumerate(texts) for b in texts[:i])
        scores = [rewrite.score for rewrite in result.rewrites]
        assert scores == sorted(scores, reverse=True)


def test_the_packaged_model_is_the_one_evaluated(workspace):
    gain = metrics(workspace, "evaluate")["gain_over_copy"]["value"]
    assert gain == pytest.approx(metrics(workspace, "package")["gain_ce"], abs=1e-3)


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
        ({"rounds": {"r1": "ce"}}, ["search_beam@r1", "train_mm@r1", "package", "evaluate"]),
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
    scorers = tmp_path / "tgls" / "search" / "scorers.py"
    scorers.write_text(scorers.read_text().replace("1.01 - bleu", "1.02 - bleu"))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    stale = stale_stages(workspace)
    assert stale[0] == "search_sa"
    assert not set(stale) & {"prepare", "finetune_lm", "mine", "train_judges"}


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


def test_a_text_is_rewritten_sentence_by_sentence_in_its_layout(rewriter):
    first, second = [result for result in rewriter.rewrite(UNSEEN) if result.rewrites][:2]
    layout = "## Help\n\n- {}  {}\r\n"
    (result,) = rewriter.rewrite([layout.format(first.source, second.source)])
    assert result.text == layout.format(first.text, second.text)


def test_batch_mates_change_no_answer(rewriter, questions):
    among = rewriter.rewrite([*questions[:30], *UNSEEN[:4]])[30:]
    assert [r.text for r in among] == [rewriter.rewrite([text])[0].text for text in UNSEEN[:4]]


def test_a_protected_term_is_kept(rewriter):
    result = next(r for r in rewriter.rewrite(UNSEEN) if r.text.split()[:3] != r.source.split()[:3])
    term = " ".join(result.source.split()[:3])
    assert term in rewriter.rewrite([result.source], protect=[term])[0].text


def test_names_numbers_and_negations_survive(rewriter):
    # Other kinds name words whose number the guards let change: "disadvantages".
    kinds = ("names", "numbers", "codes", "placeholders", "negation", "scripts")
    rows = [row for row in hard_inputs.read_inputs() if row["kind"] in kinds][::3]
    results = rewriter.rewrite([row["source"] for row in rows])
    assert any(result.rewrites for result in results)
    assert hard_inputs.damaged(rows, results) == []


def test_verify_with_the_models_guards_passes_its_rewrites(rewriter, model, tmp_path, capsys):
    rows = [f"{r.source}\t{r.text}" for r in rewriter.rewrite(UNSEEN) if r.rewrites][:3]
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


def test_evaluate_works_without_references(workspace, capsys):
    file, params = CHECKOUT / "examples" / "unseen.txt", workspace / "params.yaml"
    model = "models:/support@champion"
    assert main(["evaluate", model, str(file), "--params", str(params), "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert "ibleu" not in report
    assert (report["rows"], report["guard_violations"]) == (len(UNSEEN), 0)
    assert 1 < report["perplexity"] < 1000


def test_fast_decoding_finds_what_generate_finds(workspace):
    folder = workspace / "artifacts/generators/ce"
    model = decode_speed.load(folder, "fp32")
    prompts = decode_speed.prompts_of(model, [example.source for example in REFERENCES])
    end = int(model.columns[model.lm.end])
    plain = decode_speed.generate(decode_speed.cut_model(folder, model), 4, end)(prompts)
    ours = decode_speed.ours(model, 4)(prompts)
    assert prompts and [own[0] for own in ours] == [own[0] for own in plain]


def test_mlflow_loads_the_champion_as_a_pyfunc(workspace, rewriter):
    import mlflow

    found = mlflow.pyfunc.load_model("models:/support@champion").predict(UNSEEN[:2])
    assert list(found["text"]) == [result.text for result in rewriter.rewrite(UNSEEN[:2])]


def test_a_worse_model_is_held_a_better_one_promoted_and_then_rolled_back(workspace, capsys):
    """Last, since it changes the workspace. No rewrite reaches a threshold of 1."""
    client, _ = open_experiment(workspace)

    def champion():
        return int(client.get_registered_model("support").aliases["champion"])

    assert champion() == 1
    edit_params(workspace, {"guards.threshold": 1.0})
    assert (command(workspace, "run"), champion()) == (3, 1)
    assert "version 2 was held" in capsys.readouterr().err
    edit_params(workspace, {"decoding.beams": 12, "guards.threshold": 0.5})
    assert (command(workspace, "run"), champion()) == (0, 3)
    assert "Promoted" in (workspace / "report.html").read_text()
    assert (command(workspace, "rollback"), champion()) == (0, 1)
    assert (command(workspace, "run"), champion()) == (0, 1)
    assert "Nothing to do" in capsys.readouterr().out
