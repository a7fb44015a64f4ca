import re
from importlib.resources import files

import pytest
import yaml

from tgls import profiles
from tgls.config import Params, load_params
from tgls.errors import UserError
from tgls.profiles import PROFILES, load_profile, profile_text

CHOICES = [
    (name, task, wording)
    for name in PROFILES
    for task in ("paraphrase", "formality")
    for wording in (["close"] if name == "paper" else ["free", "close"])
]


def leaves(section, path=()):
    """The path and the value of each setting, in the order of the file."""
    for key, value in section.items():
        if value and isinstance(value, dict):
            yield from leaves(value, (*path, key))
        else:
            yield (*path, key), value


@pytest.mark.parametrize(("name", "task", "wording"), CHOICES)
def test_a_profile_is_a_whole_commented_file_in_the_order_of_the_base(
    name, task, wording, tmp_path
):
    (tmp_path / "params.yaml").write_text(text := profile_text(name, task, wording))
    params = load_params(tmp_path / "params.yaml")
    assert (params.task, params.wording) == (task, wording)
    assert f"{name} profile" in text.splitlines()[0]
    assert "\n\nprecision:  # `tgls init` fills" in text
    assert "\n  text_column: null  # the column" in text
    own, base = (dict(leaves(yaml.safe_load(t))) for t in (text, profile_text("cpu")))
    assert [key for key in own if key in base] == [key for key in base if key in own]


@pytest.mark.parametrize("choice", CHOICES)
def test_every_profile_pins_its_models(choice):
    params = load_profile(*choice)
    models = [params.models.causal, params.models.masked, params.models.encoder]
    models += [params.evaluate.judge, *([params.paper.entailment] if params.paper else [])]
    assert all(re.fullmatch("[0-9a-f]{40}", model.revision) for model in models)


def test_every_file_belongs_to_a_profile():
    titles = {profile_text(*choice).splitlines()[0] for choice in CHOICES}
    assert {path.read_text().splitlines()[0] for path in files(profiles).glob("*.yaml")} == titles


def test_the_defaults_are_the_cpu_profile():
    least = {"version": 3, "data": {"corpus": "data/corpus.txt"}, "rounds": {"r1": "ce"}}
    assert Params.model_validate(least) == load_profile("cpu")


def test_an_overlay_changes_and_adds_keys_and_brings_its_comments(tmp_path, monkeypatch):
    texts = {
        "base": "# Base\ntask: paraphrase\nseed: 0\n\na:  # kept\n  x: 1\n\nc: null\n",
        "quick": "# Quick\nseed: 1\n# Not copied.\na:\n  y: 5.0e-5  # why\nc:\n  x: null\n",
    }
    for name, text in texts.items():
        (tmp_path / f"{name}.yaml").write_text(text)
    monkeypatch.setattr(profiles, "files", lambda _: tmp_path)
    assert profile_text("quick") == (
        f"# Quick\n{profiles.LEGEND}\ntask: paraphrase\nseed: 1\n"
        "\na:  # kept\n  x: 1\n  y: 5.0e-5  # why\n\nc:\n  x: null\n"
    )


def test_no_profile_has_a_teacher():
    assert not any(load_profile(*choice).teacher for choice in CHOICES)


@pytest.mark.parametrize(("asked", "wording"), [(None, "close"), ("free", "free")])
def test_a_task_of_the_users_own_is_close_unless_they_ask(asked, wording):
    expected = load_profile("cpu", wording=wording).model_copy(update={"task": "own:task"})
    assert load_profile("cpu", "own:task", asked) == expected


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        (("base",), 'no profile "base"'),
        (("paper", "paraphrase", "free"), "no free wording"),
        (("paper", "formality", "free"), "no free wording"),
    ],
)
def test_a_profile_that_does_not_exist_is_refused(choice, message):
    with pytest.raises(UserError, match=message):
        load_profile(*choice)


@pytest.mark.parametrize("column", ["no", "1e3", "a: b # c", "wörds " * 40, "\udcff\t"])
def test_a_users_value_stays_text_and_its_key_keeps_its_comment(column):
    text = profile_text("cpu", values={"data": {"text_column": column, "gate": None}})
    assert yaml.safe_load(text)["data"]["text_column"] == column
    assert "# the column that holds them" in text and "\n  gate: null\n" in text


@pytest.mark.parametrize(
    ("task", "goal"), [("paraphrase", "rewording"), ("formality", "formality")]
)
def test_the_file_is_short_and_shows_only_the_exponents_that_its_task_uses(task, goal):
    settings = yaml.safe_load(profile_text("gpu", task))
    assert list(settings["objective"]) == ["soundness", "fluency", goal, "threshold"]
    assert len(list(leaves(settings))) <= 55
