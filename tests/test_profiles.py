import re
from importlib.resources import files

import pytest
import yaml

from tgls import profiles
from tgls.config import load_params
from tgls.errors import UserError
from tgls.profiles import PROFILES, load_profile, profile_text

CHOICES = [
    *((name, "paraphrase", "free") for name in PROFILES if name != "paper"),
    *((name, "formality", "free") for name in ("cpu", "gpu")),
    *((name, task, "close") for name in PROFILES for task in ("paraphrase", "formality")),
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
    assert "\n\nprecision:  # `tgls init` times" in text
    assert "\n  text_column: null\n" in text
    own, base = (dict(leaves(yaml.safe_load(t))) for t in (text, profile_text("cpu")))
    assert [key for key in own if key in base] == [key for key in base if key in own]


@pytest.mark.parametrize("choice", CHOICES)
def test_every_profile_pins_its_models(choice):
    params = load_profile(*choice)
    models = filter(None, [*dict(params.models).values(), params.evaluate.judge])
    models = [
        *models,
        *((params.free.encoder, params.free.judge) if params.free else ()),
    ]
    models += filter(None, [params.teacher])
    assert all(re.fullmatch("[0-9a-f]{40}", model.revision) for model in models)


def test_every_file_belongs_to_a_profile():
    used = {f"{layer}.yaml" for choice in CHOICES for layer in profiles._layers(*choice, True)}
    assert {path.name for path in files(profiles).glob("*.yaml")} <= used


def test_an_overlay_changes_adds_and_omits_keys_and_brings_its_comments(tmp_path, monkeypatch):
    texts = {
        "base": "# Base\nseed: 0  # old\n\na:  # kept\n  x: 1\n\nb:\n  x: 1\n\nc: null\n",
        "close": "# Close\nseed: 1\n# Not copied.\na:\n  y: 5.0e-5  # why\nb: omitted\n",
        "quick": "# Quick\nb:\n  x: 2\nc:\n  x: null\n",
    }
    for name, text in texts.items():
        (tmp_path / f"{name}.yaml").write_text(text)
    monkeypatch.setattr(profiles, "files", lambda _: tmp_path)
    assert profile_text("quick", wording="close") == (
        f"# Quick\n{profiles.LEGEND}\nseed: 1\n\na:  # kept\n  x: 1\n  y: 5.0e-5  # why\n"
        "\nc:\n  x: null\n"
    )


def test_only_a_small_corpus_gets_a_teacher_on_a_cpu_and_no_profile_names_a_server():
    assert load_profile("cpu").teaching is None
    assert load_profile("cpu", small=True).teaching
    assert load_profile("cpu", wording="close", small=True) == load_profile("cpu", wording="close")
    assert not any(p.teacher.url for c in CHOICES if (p := load_profile(*c)).teacher)


def test_a_task_of_the_users_own_is_close_unless_they_ask():
    assert load_profile("cpu", "own:task") == load_profile("cpu", wording="close")
    assert load_profile("cpu", "own:task", "free") == load_profile("cpu")


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        (("base",), 'no profile "base"'),
        (("paper", "paraphrase", "free"), "no free wording"),
        (("quick", "formality", "free"), "no free wording"),
    ],
)
def test_a_profile_that_does_not_exist_is_refused(choice, message):
    with pytest.raises(UserError, match=message):
        load_profile(*choice)
