"""What users stored with a release opens in every later one.

samples/ has a folder for each released format version. Never edit one: add another.
"""

import shutil
from pathlib import Path

import pytest
from dvc.repo import Repo

import tgls
from tgls.config import load_params
from tgls.corpus.forgetting import sentence_keys
from tgls.models.causal import CausalModel
from tgls.ops.intake.counts import read_counts
from tgls.ops.registry.origin import read_origin
from tgls.ops.registry.versions import ORIGIN, Version, read_learned
from tgls.ops.workspace.graph import stages_in_order
from tgls.runtime.files import read_records
from tgls.store import prepared
from tgls.store.forgotten import read_forgotten
from tgls.store.judges import has_judges
from tgls.store.manifest import read_manifest
from tgls.store.mined import read_style
from tgls.store.outcomes import read_outcomes
from tgls.store.proposals import read_proposals
from tgls.store.word_lists import read_synonyms, read_vocabulary

SAMPLES = Path(__file__).parents[1] / "samples" / "1"
READERS = {
    "paraphrase/params.yaml": lambda path: load_params(path).search_sa.sentences,
    "formality/params.yaml": lambda path: load_params(path).train_judges.sentences == 60,
    "paraphrase/model/tgls.json": lambda path: read_manifest(path.parent).beams,
    "pseudo_references.jsonl": lambda path: [o["path"][-1][1] for o in read_outcomes(path)],
    "train.jsonl": prepared.read_train,
    "validation.jsonl": prepared.read_validation,
    "relatives.jsonl": prepared.read_pairs,
    "offered_rules.jsonl": lambda path: dict(prepared.read_offered_rules(path))["fix"] == "repair",
    "validation_rewrites.jsonl": lambda path: list(read_records(path, "tgls-rewrites")),
    "forgotten.jsonl": lambda path: read_forgotten(path).holds("where is MY parcel"),
    "intake.json": lambda path: read_counts(path).read == 120,
    "learned.jsonl": lambda path: set(read_learned(path)) == sentence_keys("where is MY parcel"),
    "origin.json": lambda path: read_origin(Version("", 1, "", None, {ORIGIN: path.read_text()})),
    "judges.json": lambda path: has_judges(path.parent),
}


@pytest.mark.parametrize("name", READERS)
def test_a_sample_opens_and_a_newer_version_is_refused_by_name(name, tmp_path):
    assert READERS[name](SAMPLES / name)
    text, newer = (SAMPLES / name).read_text(), tmp_path / Path(name).name
    newer.write_text(
        text.replace('"version": 1', '"version": 99').replace("version: 1", "version: 99")
    )
    with pytest.raises(tgls.UserError, match=r"version 99, and this release reads up to version"):
        READERS[name](newer)


def test_a_saved_models_word_lists_are_read():
    spellings, learned = read_style(SAMPLES / "formality/model")
    assert (bool(spellings), learned) == (True, [])
    assert read_synonyms(SAMPLES / "paraphrase/model") == {}


def test_format_1_means_close_wording():
    assert load_params(SAMPLES / "paraphrase/params.yaml").wording == "close"
    assert read_manifest(SAMPLES / "paraphrase/model").wording == "close"


def test_the_samples_of_free_wording_open():
    folder = SAMPLES.with_name("2")
    assert load_params(folder / "params.yaml").wording == "free"
    assert read_manifest(folder).wording == "free"
    assert read_vocabulary(folder) == {"card", "fee"}
    assert read_proposals(folder / "proposals.jsonl") == {"can i pay": ["May I pay?"]}


def test_a_saved_request_for_a_name_holds():
    assert read_forgotten(SAMPLES.with_name("2") / "forgotten.jsonl").holds("Is Ada Quill here?")


def test_a_saved_ranking_of_tokens_is_read(tiny_causal, tmp_path, cpu):
    folder = shutil.copytree(tiny_causal, tmp_path / "model")
    shutil.copy(SAMPLES / "token_ranking.json", folder)
    assert CausalModel(folder, cpu).ranking == [7, 5, 6]


def test_dvc_plans_a_saved_pipeline(tmp_path):
    shutil.copy(SAMPLES / "paraphrase/params.yaml", tmp_path)
    shutil.copy(SAMPLES / "pipeline.yaml", tmp_path / "dvc.yaml")
    Repo.init(str(tmp_path), no_scm=True).close()
    names = [stage.name for stage in stages_in_order(tmp_path)]
    assert (names[0], names[-1], len(names)) == ("code", "evaluate", 11)
