"""Model folders that earlier releases really trained, on tiny networks.

samples/releases/ has a folder for each release, and the base models that their settings name.
"""

import json
import shutil
from pathlib import Path

import pytest
import torch
from toy import files_under

import tgls
from tgls.cli.main import main
from tgls.migrations.manifest import migrate_manifest
from tgls.models.causal import CausalModel
from tgls.store.layout import GENERATORS, MODEL
from tgls.store.manifest import Manifest, read_manifest, stored_version, write_manifest

pytestmark = pytest.mark.usefixtures("tiny_starter_critic")

RELEASES = Path(__file__).parents[1] / "samples" / "releases"
CLOSE = "How do I cancel my card?", "How can I cancel my card?"
FORMAL = "can u fix my card", "Can you fix my card?"
GIVEN = {  # a source, and a rewrite that its own release gave
    "063ffbb/close": CLOSE,
    "063ffbb/formality": FORMAL,
    "1cf0c48/close": CLOSE,
    "1cf0c48/free": ("How do I renew my pass?", "How can I end my pass?"),
    "1cf0c48/formality": FORMAL,
}


def rewrites(model, source, **options):
    (result,) = tgls.load(model, **options).rewrite([source], 8)
    return [rewrite.text for rewrite in result.rewrites]


@pytest.mark.parametrize("name", GIVEN)
def test_an_old_model_rewrites_under_the_critic_and_is_not_touched(name):
    model, (source, rewrite) = RELEASES / name / MODEL, GIVEN[name]
    before = files_under(model)
    assert rewrite in rewrites(model, source)
    assert rewrites(model, source, threshold=1) == []
    guards = read_manifest(model).guards
    assert (guards.protected_terms, guards.denied_terms) == (("lease",), ("should",))
    assert files_under(model) == before


@pytest.mark.parametrize("name", GIVEN)
def test_an_upgraded_model_gives_the_same_and_needs_nothing_else(name, tmp_path, monkeypatch):
    model, source, out = RELEASES / name / MODEL, GIVEN[name][0], tmp_path / "new"
    expected = tgls.load(model).rewrite([source], 8)
    assert main(["upgrade", str(model), "-o", str(out)]) == 0
    monkeypatch.delattr("tgls.models.starter.build.built")
    assert tgls.load(out).rewrite([source], 8) == expected
    assert {path.name for path in out.iterdir() if path.is_dir()} == {"generator", "critic"}
    assert (stored_version(model) < 3, stored_version(out)) == (True, 3)
    tokens = json.loads((out / "generator/token_ranking.json").read_text())["tokens"]
    assert tokens == sorted(tokens) != []


@pytest.mark.parametrize("name", ["close", "free"])
def test_weights_in_eight_bits_or_borrowed_are_those_that_were_trained(name, cpu):
    """The free model is in eight bits, and both borrow the embeddings of their fluency model."""
    stored, trained = (
        CausalModel(RELEASES / "1cf0c48" / name / folder, cpu).module(torch.arange(9)[None]).logits
        for folder in (MODEL / "generator", GENERATORS / "ce")
    )
    assert (stored - trained).abs().max() < 0.05 * trained.abs().max()


def test_a_causal_generator_of_format_3_that_is_not_converted_opens(tmp_path):
    old, model = RELEASES / "063ffbb/close" / MODEL, tmp_path / "model"
    shutil.copytree(old, model, ignore=shutil.ignore_patterns("fluency"))
    write_manifest(model, read_manifest(old))
    assert stored_version(model) == 3 and CLOSE[1] in rewrites(model, CLOSE[0])


def test_upgrade_replaces_nothing(tmp_path, capsys):
    (tmp_path / "mine.txt").write_text("kept")
    assert main(["upgrade", str(RELEASES / "1cf0c48/free" / MODEL), "-o", str(tmp_path)]) == 2
    assert "exists already" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]


@pytest.mark.parametrize("source", ["How do I renew my card?", "Hi, how do I renew my card"])
def test_an_old_models_ban_holds_however_its_source_comes(source):
    feedback = tgls.load(RELEASES / "1cf0c48/free" / MODEL)._feedback
    assert feedback.is_bad(source, source.replace("do I renew", "can I extend"))
    assert not feedback.is_bad(source, source.replace("do I renew", "can I renew"))


def test_a_model_of_the_papers_method_gets_no_critic_and_plug_ins_are_kept():
    stored = json.loads((RELEASES / "063ffbb/close" / MODEL / "tgls.json").read_text())
    stored["guards"]["rules"] = ["spans", "numbers", "negation", "terms"]
    stored["plugins"]["guards"] = ["own:guard"]
    migrated = migrate_manifest(stored)
    assert (migrated["guards"]["critic"], migrated["plugins"]["guards"]) == (None, ["own:guard"])


def test_only_an_old_paraphraser_of_free_wording_gets_a_threshold_of_its_own():
    thresholds = {name: read_manifest(RELEASES / name / MODEL).guards.threshold for name in GIVEN}
    assert thresholds == dict.fromkeys(GIVEN) | {"1cf0c48/free": 0.7}


def test_a_model_of_free_wording_always_gets_the_critic():
    stored = json.loads((RELEASES / "1cf0c48/free" / MODEL / "tgls.json").read_text())
    stored["guards"] |= {"rules": ["spans", "terms"], "min_entailment": 0}
    assert Manifest.model_validate(migrate_manifest(stored)).guards.critic == "starter"
