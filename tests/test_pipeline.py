"""The real graph under DVC, with the quick profile's pretrained models and a smaller budget."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import ablation
import decode_speed
import hard_inputs
import pytest
import yaml

import tgls
from tgls.cli.main import main
from tgls.config import load_params
from tgls.corpus.prepared import write_validation
from tgls.corpus.readers import Example
from tgls.stages.layout import run_stage
from tgls.stages.package import package
from tgls.stored import read_outcomes
from tgls.text.words import is_copy

CHECKOUT = Path(__file__).parent.parent
UNSEEN = (CHECKOUT / "examples" / "unseen.txt").read_text().splitlines()
REFERENCES = [
    Example("How do I reset my router?", ("How can I reset my router?",)),
    Example("How can I rename a folder?", ("How do I rename a folder?",)),
    Example("Can I pause a download?", ("Is it possible to pause a download?",)),
    Example("Where do I see my points?", ("Where can I see my points?",)),
]
SMALLER = {
    "finetune_lm.causal.sentences": 48,
    "finetune_lm.masked.sentences": 16,
    "search_sa.sentences": 64,
    "search_sa.shard_size": 32,
    "search_sa.steps": 2,
    "train_ce.epochs": 1,
    "search_beam.sentences": 16,
}


def shell(root, *command, code=None):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path} | ({"PYTHONPATH": str(code)} if code else {})
    done = subprocess.run(command, cwd=root, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def stages_run(output):
    return [line.split("'")[1] for line in output.splitlines() if line.startswith("Running stage")]


def edit_params(root, changes):
    params = yaml.safe_load((root / "params.yaml").read_text())
    for key, value in changes.items():
        *parents, last = key.split(".")
        section = params
        for parent in parents:
            section = section[parent]
        section[last] = value
    (root / "params.yaml").write_text(yaml.safe_dump(params, sort_keys=False))


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pipeline")
    rows = [f"{source}\t{reference}\n" for source, (reference,) in REFERENCES]
    (folder / "valid.tsv").write_text("source\treference\n" + "".join(rows))
    root, corpus = folder / "workspace", CHECKOUT / "examples" / "support.txt"
    data = ["--data", str(corpus), "--references", str(folder / "valid.tsv")]
    assert main(["init", str(root), "--profile", "quick", *data]) == 0
    edit_params(root, SMALLER)
    shell(root, "dvc", "repro")
    yield root
    shutil.rmtree(folder)  # gigabytes, which pytest would keep


@pytest.fixture(scope="module")
def model(workspace):
    return workspace / "artifacts" / "model"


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


def test_the_best_round_is_packaged_and_evaluated(workspace):
    packaged = json.loads((workspace / "metrics" / "package.json").read_text())
    evaluation = json.loads((workspace / "metrics" / "evaluate.json").read_text())
    gains = [packaged["gain_ce"], packaged["gain_r1"]]
    assert packaged["best_round"] == gains.index(max(gains))
    assert evaluation["gain_over_copy"]["value"] == pytest.approx(max(gains), abs=1e-3)


def test_without_references_the_objective_picks_the_round(workspace, tmp_path, cpu):
    sources = [*UNSEEN[:4], "word " * 3000]
    write_validation(tmp_path / "validation", [Example(source, ()) for source in sources])
    folders = {name: workspace / "artifacts" / name for name in ("lm", "mined", "generators")}
    metrics = package(
        validation=tmp_path / "validation",
        out=tmp_path / "model",
        params=load_params(workspace / "params.yaml"),
        device=cpu,
        **folders,
    )
    shutil.rmtree(tmp_path / "model")
    scores = [metrics["objective_ce"], metrics["objective_r1"]]
    assert metrics["best_round"] == scores.index(max(scores))
    assert -10 < max(scores) < 0


def test_a_second_repro_does_nothing(workspace):
    lock = (workspace / "dvc.lock").read_text()
    assert stages_run(shell(workspace, "dvc", "repro")) == ["code"]
    assert (workspace / "dvc.lock").read_text() == lock


def test_an_evaluation_parameter_reruns_only_evaluation(workspace):
    edit_params(workspace, {"evaluate.alpha": 0.8, "evaluate.judge": None})
    assert stages_run(shell(workspace, "dvc", "repro")) == ["code", "evaluate"]


def test_a_scorers_code_makes_search_stale_and_nothing_before_it(workspace, tmp_path):
    shutil.copytree(CHECKOUT / "tgls", tmp_path / "tgls")
    scorers = tmp_path / "tgls" / "search" / "scorers.py"
    scorers.write_text(scorers.read_text().replace("1.01 - bleu", "1.02 - bleu"))
    shell(workspace, "dvc", "repro", "code", code=tmp_path)
    stale = set(json.loads(shell(workspace, "dvc", "status", "--json")))
    shell(workspace, "dvc", "repro", "code")
    assert {"search_sa", "search_beam@r1"} <= stale
    assert not stale & {"prepare", "finetune_lm", "mine", "train_ce"}


def test_a_clean_run_gives_the_same_pseudo_references(workspace, tmp_path, monkeypatch):
    shutil.copytree(workspace / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    for stage in ("prepare", "finetune_lm", "mine", "search_sa"):
        run_stage(stage, None, load_params(workspace / "params.yaml"))
    file = Path("artifacts", "pseudo_references.jsonl")
    assert file.read_bytes() == (workspace / file).read_bytes()
    assert sum(bool(outcome["positives"]) for outcome in read_outcomes(file)) > 20
    shutil.rmtree("artifacts")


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


def test_evaluate_works_without_references(workspace, model, capsys):
    file, params = CHECKOUT / "examples" / "unseen.txt", workspace / "params.yaml"
    assert main(["evaluate", str(model), str(file), "--params", str(params), "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert "ibleu" not in report
    assert (report["rows"], report["guard_violations"]) == (len(UNSEEN), 0)
    assert 1 < report["perplexity"] < 1000


def test_fast_decoding_finds_what_generate_finds(model):
    decoders = decode_speed.our_decoder(model), decode_speed.plain_decoder(model)
    ours, plain = (decode([example.source for example in REFERENCES]) for decode in decoders)
    assert all(found[0] in expected[:3] for found, expected in zip(ours, plain, strict=True))


def test_the_ablation_table_has_a_row_for_each_system(workspace, tmp_path):
    leak = f"{REFERENCES[0].source}\tHow is my router reset?"
    pairs = ["source\treference", "How do I log out?\tHow can I log out?", leak]
    (tmp_path / "pairs.tsv").write_text("\n".join(pairs))
    _, _, copy, *rows = ablation.table(workspace, tmp_path / "pairs.tsv")
    names = ["SA", "SA+CE", "SA+CE+SA", "SA+CE+SA+CE", "SA+CE+SA+MM", "1"]
    assert [row.split()[1] for row in rows] == names
    assert "0.00 [0.00, 0.00]" in copy
