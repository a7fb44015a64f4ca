import re

import pytest
from workspace_params import change_params

from tgls.config import PaperObjectiveParams, load_params
from tgls.errors import UserError
from tgls.models.causal import CausalModel
from tgls.models.device import find_device
from tgls.models.preflight import check_layers
from tgls.models.pretrained import locate
from tgls.profiles import profile_text
from tgls.runtime.files import read_records, write_records
from tgls.settings import Pretrained


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("search_sa.stepz", 3, "search_sa.stepz: unknown key"),
        ("search_sa.steps", -1, "search_sa.steps: Input should be greater than or equal to 0"),
        ("search_sa.steps", True, "search_sa.steps: Input should be a valid integer"),
        ("objective.fluency", float("nan"), "objective.fluency"),
        ("precision.inference", "int4", "'fp32', 'bf16' or 'int8'"),
        ("data.min_words", 31, "min_words is above max_words"),
        ("rounds.r2", "ce", "r2 must start from the one before it, r1"),
        ("data.formal", "data/formal.txt", "must be null unless the task is formality"),
        ("task", "formality", "the formality task needs data.formal"),
        ("guards.rules", ["spelling"], "guards.rules.0"),
        ("models.causal", {"name": "nobody/nothing", "revision": None}, "needs a revision"),
        ("data.references", "../valid.tsv", "must be under data/"),
        ("version", 4, "format version 4"),
        ("free", {}, "free: unknown key"),
        ("paper", {}, "the paper's method needs `wording: close`"),
        ("teacher", {"name": "large"}, "needs a revision or a url"),
        ("teacher", {"name": "large", "url": "localhost:8000"}, "teacher.url: give an address"),
        (
            "teacher",
            {"name": "a", "url": "http://localhost:11434:v1"},
            "teacher.url: give an address",
        ),
        ("beams", [], "beams: Tuple should have at least 1 item"),
        ("student", {"name": "some/t5", "revision": None}, "needs a revision"),
        ("guards.critic", None, "only the paper's method has no critic"),
        ("wording", "loose", "'close' or 'free'"),
    ],
)
def test_an_unusable_setting_is_refused_by_name(tmp_path, key, value, message):
    (tmp_path / "params.yaml").write_text(profile_text("cpu"))
    change_params(tmp_path / "params.yaml", {key: value})
    with pytest.raises(UserError, match=re.escape(message)):
        load_params(tmp_path / "params.yaml")


@pytest.mark.parametrize("text", ["", "a: [", "- 1"])
def test_a_file_that_holds_no_settings_is_refused(tmp_path, text):
    (tmp_path / "params.yaml").write_text(text)
    with pytest.raises(UserError, match=r"params\.yaml"):
        load_params(tmp_path / "params.yaml")


def test_a_stored_file_from_a_newer_release_is_refused(tmp_path):
    write_records(tmp_path / "file", "kind", [], version=2)
    with pytest.raises(UserError, match="Upgrade TGLS"):
        list(read_records(tmp_path / "file", "kind"))


def test_a_missing_base_model_is_named(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(UserError, match='"nobody/nothing" is not a folder'):
        locate(Pretrained(name="nobody/nothing", revision="0" * 40))


def test_a_model_of_another_family_is_refused(tiny_masked, cpu):
    with pytest.raises(UserError, match="roberta model where a gpt2 or llama model is needed"):
        CausalModel(tiny_masked, cpu)


def test_an_absent_device_is_refused():
    with pytest.raises(UserError, match='no device "cuda:99"'):
        find_device("cuda:99")


def test_a_layer_that_the_model_lacks_is_refused(tiny_masked):
    with pytest.raises(UserError, match="only 3 layers"):
        check_layers(tiny_masked, PaperObjectiveParams(keyword_layer=4))
