"""Free wording with real models, on a small model-written corpus that holds its own paraphrases."""

import shutil

import pytest
import torch
from tiny import edit_params, metrics, train

import tgls
from tgls.cli.main import main
from tgls.config import load_params
from tgls.corpus.readers import read_examples
from tgls.models.causal import CausalModel
from tgls.models.language_losses import make_lesson, score_targets
from tgls.profiles import profile_text
from tgls.stages.algorithm import STAGES
from tgls.store.layout import CANDIDATES, GENERATORS, MODEL, REFERENCES
from tgls.store.outcomes import read_outcomes
from tgls.tasks.protocol import read_recipe
from tgls.text.pair import Pair
from tgls.text.rewording import is_reworded

MEANINGS = [
    ["How do I cancel my {}?", "How can I terminate my {}?"],
    ["How do I renew my {}?", "How can I extend my {}?"],
    ["Is there a fee for a new {}?", "Do you charge for a new {}?"],
    ["My {} has not arrived yet.", "I have not received my {} yet."],
    ["Show me my {}.", "Let me see my {}."],
]
THINGS = ["card", "pass", "ticket", "permit", "contract", "policy", "lease", "warranty"]
OWN = {
    "Where is my parcel?": "Where is my package located?",
    "Can I get my money back?": "Is a refund possible?",  # The corpus's models prefer its source.
}
SMALLER = {
    "guards.threshold": 0.5,
    "data.pairs": "data/own.tsv",
    "data.validation_sentences": 2,
    "precision.inference": "int8" if torch.cpu.get_capabilities().get("avx2") else "fp32",
    "finetune_lm.causal.sentences": 16,
    "finetune_lm.masked.epochs": 0,
    "mine.synonym_trials": 0,
    "mine.min_support": 2,
    "free.mine.neighbours": 2,
    "free.mine.min_similarity": 0.6,
    "free.mine.min_uses": 1,
    "finetune_lm.causal.learning_rate": 1e-4,
    "train_ce.max_fluency_loss": None,
    "train_ce.batch_size": 8,
    "train_ce.learning_rate": 2e-4,
    "train_mm.learning_rate": 2e-5,
    "train_mm.margin": 1.0,
    "train_mm.margin_weight": 0.1,
    "train_ce.epochs": 3,
    "search_beam.sentences": 16,
    "train_mm.batch_size": 4,
    "decoding.beams": 6,
}


def meaning_of(text):
    """Its place in MEANINGS, and its thing."""
    known = {
        frame.format(thing): (number, thing)
        for number, frames in enumerate(MEANINGS)
        for frame in frames
        for thing in [*THINGS, "voucher", "KX-2209/B"]
    }
    return known.get(text)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    root = tmp_path_factory.mktemp("real")
    (root / "data").mkdir()
    corpus = [frame.format(thing) for frames in MEANINGS for frame in frames for thing in THINGS]
    (root / "data/corpus.txt").write_text("\n".join(corpus))
    pairs = [("source", "reference"), *OWN.items()]
    (root / "data/own.tsv").write_text("\n".join(map("\t".join, pairs)))
    (root / "params.yaml").write_text(profile_text("cpu"))
    edit_params(root, SMALLER)
    yield train(root, [stage for stage in STAGES if stage not in ("train_judges", "evaluate")])
    shutil.rmtree(root)  # gigabytes, which pytest would keep


@pytest.fixture(scope="module")
def rewriter(workspace):
    return tgls.load(workspace / MODEL)


def test_search_keeps_the_neighbours_that_mean_the_same_and_no_others(workspace):
    pairs = [
        (o["source"], t) for o in read_outcomes(workspace / REFERENCES) for t in o["positives"]
    ]
    right = [pair for pair in pairs if meaning_of(pair[0]) == meaning_of(pair[1])]
    assert len(right) >= 40
    assert len(right) >= 0.8 * len(pairs)
    assert (
        metrics(workspace, "mine")["paraphrase_pairs"] < metrics(workspace, "mine")["pairs_judged"]
    )


def test_questions_statements_and_commands_are_reworded_around_an_unseen_word(rewriter):
    sources = [frames[0].format("voucher") for frames in MEANINGS]
    results = rewriter.rewrite(sources)
    assert all("voucher" in result.text for result in results)
    reworded = [result for result in results if is_reworded(result.source, result.text)]
    # The critic doubts the corpus's "extend" for "renew".
    assert sum(meaning_of(r.source) == meaning_of(r.text) for r in reworded) >= 3


def test_a_code_is_carried_into_the_new_words(rewriter):
    results = rewriter.rewrite([frames[0].format("KX-2209/B") for frames in MEANINGS])
    assert all("KX-2209/B" in result.text for result in results)
    assert any(is_reworded(result.source, result.text) for result in results)


def test_close_wording_brings_in_no_word(rewriter):
    for result in rewriter.rewrite(["How do I cancel my card?"], 3, wording="close"):
        assert all("cancel" in rewrite.text for rewrite in result.rewrites)
    assert "cancel" not in rewriter.rewrite(["How do I cancel my card?"])[0].text


def test_the_users_own_pairs_come_back(rewriter):
    assert {result.source: result.text for result in rewriter.rewrite(list(OWN))} == OWN


def test_stage_2_teaches_the_generator_the_judges_verdicts(workspace, cpu):
    recipe = read_recipe(workspace / "artifacts/mined", load_params(workspace / "params.yaml"))
    contests = [
        (o["source"], [o["positives"][0], text])
        for o in read_outcomes(workspace / CANDIDATES / "r1.jsonl")
        for text in o["negatives"]
        if o["positives"]
        and all(g.allows([Pair(o["source"], text)])[0] for g in recipe.search_guards())
    ]
    assert len(contests) >= 8

    @torch.inference_mode()
    def lead(name):
        lm = CausalModel(workspace / GENERATORS / name, cpu)
        lessons = [make_lesson(lm, *contest, free=True) for contest in contests]
        scores = score_targets(lm, lessons, lm.commonest(4096)).log_probability
        return (scores[::2] - scores[1::2]).mean().item()

    assert lead("r1") > lead("ce") + 0.5


def test_verify_leaves_new_words_to_the_critic_and_writes_the_safe_rows(
    workspace, tmp_path, capsys
):
    rows = [
        ("How do I cancel my card?", "How can I terminate my card?", "safe"),
        ("My transfer did not go through.", "My transfer failed.", "safe"),
        ("How do I cancel my card?", "How do I renew my card?", "unsafe (critic)"),
        ("What is my limit?", "What's my limit?", "unchanged"),
    ]
    file, out = tmp_path / "rows.tsv", tmp_path / "pairs.csv"
    file.write_text("source\trewrite\n" + "".join(f"{a}\t{b}\n" for a, b, _ in rows))

    def statuses(*options):
        assert main(["verify", str(file), *map(str, options)]) == 0
        return [line.split("\t")[0] for line in capsys.readouterr().out.splitlines()]

    assert statuses("--model", workspace / MODEL, "-o", out) == [row[2] for row in rows]
    assert read_examples(out) == [(a, (b,)) for a, b, _ in rows[:2]]
    assert main(["verify", str(out), "--model", str(workspace / MODEL)]) == 0
    assert capsys.readouterr().err.endswith("2 safe\n")
    assert statuses("--threshold", 0.5) == [row[2] for row in rows]
    assert statuses()[2:] == [row[2] for row in rows[2:]]
    assert "content" in statuses("--model", workspace / MODEL, "--wording", "close")[0]
