import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import get_args

import pytest
import yaml
from tiny import edit_params

from tgls.cli.main import main
from tgls.config import Params, load_params
from tgls.ops.registry.origin import settings_changed
from tgls.ops.workspace.template import shipped
from tgls.profiles import load_profile, profile_text
from tgls.runtime.fingerprint import SOURCE_ROOT, code_fingerprint
from tgls.settings import Section
from tgls.stages.algorithm import STAGES
from tgls.stages.fingerprints import settings_mark, stage_fingerprint
from tgls.store.layout import FORGOTTEN, TRAIN, VALIDATION

SOURCES = {
    "__init__.py": "from toy import eager\ndef load():\n    from toy import front\n",
    "stage.py": (
        "import json\n"
        "from typing import TYPE_CHECKING\n"
        "from toy.parts.scorer import score\n"
        "if TYPE_CHECKING:\n    import toy.hints\nelse:\n    import toy.otherwise\n"
        "def run(x):\n    from . import late\n    return f'{score(x):>{x}}' + 'a'\n"
    ),
    "parts/__init__.py": "",
    "parts/scorer.py": "from ..deep import WEIGHT\nimport toy.stage\ndef score(x):\n    return x\n",
    **dict.fromkeys(["deep.py", "eager.py", "late.py", "otherwise.py"], "WEIGHT = 1\n"),
    **dict.fromkeys(["front.py", "hints.py", "unused.py"], "WEIGHT = 1\n"),
}


@pytest.fixture
def root(tmp_path):
    (tmp_path / "toy/parts").mkdir(parents=True)
    for name, text in SOURCES.items():
        (tmp_path / "toy" / name).write_text(text)
    return tmp_path


def changes_fingerprint(root, name, text):
    before = code_fingerprint(["toy.stage"], root)
    (root / "toy" / name).write_text(text)
    return code_fingerprint(["toy.stage"], root) != before


def test_only_code_that_a_stage_can_run_counts(root):
    counted = {name for name in SOURCES if changes_fingerprint(root, name, SOURCES[name] + "x=0")}
    assert set(SOURCES) - counted == {"front.py", "hints.py", "unused.py"}


def test_comments_docstrings_and_layout_do_not_count(root):
    assert not changes_fingerprint(root, "deep.py", '"""Doc."""\n\n# Why.\nWEIGHT = (\n  1\n)\n')


@pytest.mark.parametrize("value", ["0", "1.0", "True", "'1'", "None", "[1]", "-1"])
def test_every_change_of_a_value_counts(root, value):
    assert changes_fingerprint(root, "deep.py", f"WEIGHT = {value}\n")


def test_moving_a_statement_out_of_a_block_counts(root):
    changes_fingerprint(root, "deep.py", "if a:\n    b()\n    c()\n")
    assert changes_fingerprint(root, "deep.py", "if a:\n    b()\nc()\n")


def test_fingerprint_is_the_same_on_every_python_and_in_every_folder(root):
    assert code_fingerprint(["toy.stage"], root) == "2ef596b60c6da369"


def test_the_settings_schema_does_not_count(tmp_path):
    def fingerprint(schema):
        (tmp_path / "tgls/config.py").write_text(schema)
        return code_fingerprint(["tgls.stage"], tmp_path)

    (tmp_path / "tgls").mkdir()
    (tmp_path / "tgls/stage.py").write_text("from tgls.config import Params\n")
    assert fingerprint("class Params: a: int") == fingerprint("class Params: b: int")


def test_unknown_module_is_an_error(root):
    with pytest.raises(ModuleNotFoundError, match=r"toy\.missing"):
        code_fingerprint(["toy.missing"], root)


def fingerprint_in(folder, params):
    (folder / "params.yaml").write_text(params)
    return subprocess.run(
        [sys.executable, "-m", "tgls", "fingerprint", "code"],
        cwd=folder,
        env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"},
        capture_output=True,
        text=True,
    )


def test_command_hashes_each_stage_of_the_graph_without_torch(tmp_path):
    done = fingerprint_in(tmp_path, profile_text("quick"))
    assert done.returncode == 0, done.stderr[-500:]
    assert " torch\n" not in done.stderr
    written = {path.name: path.read_text().strip() for path in (tmp_path / "code").iterdir()}
    params = load_profile("quick")
    assert written == {s: stage_fingerprint(s, params) for s in STAGES}
    assert set(yaml.safe_load(shipped("dvc.yaml").read_text())["stages"]) == {"code", *STAGES}


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A copy of the package, which fingerprints are taken from."""
    shutil.copytree(
        SOURCE_ROOT / "tgls",
        tmp_path / "tgls",
        ignore=shutil.ignore_patterns("*.pyc", "adapters", "examples"),
    )
    monkeypatch.setattr(
        "tgls.stages.fingerprints.code_fingerprint", partial(code_fingerprint, root=tmp_path)
    )
    return tmp_path / "tgls"


def rerun_by(paths, params):
    before = {stage: stage_fingerprint(stage, params) for stage in STAGES}
    assert paths
    for path in paths:
        path.write_text(path.read_text() + "\nedited = 1\n")
    return {stage for stage in STAGES if stage_fingerprint(stage, params) != before[stage]}


def test_an_edit_to_any_reader_reruns_only_prepare(checkout):
    assert rerun_by(list(checkout.glob("corpus/*.py")), load_profile("cpu")) == {"prepare"}


def test_an_edit_to_serving_or_operations_reruns_nothing(checkout):
    rooms = ("cli", "serving", "ops", "flows", "reporting")
    paths = [path for room in rooms for path in (checkout / room).rglob("*.py")]
    assert rerun_by(paths, load_profile("cpu")) == set()


@pytest.mark.parametrize(
    ("task", "table", "spared"),
    [
        ("formality", "tasks/formality/rules/spellings.txt", {"prepare"}),
        ("paraphrase", "guards/word_lists.toml", {"prepare", "finetune_lm", "train_judges"}),
    ],
)
def test_an_edit_to_a_table_reruns_the_stages_that_use_it(checkout, task, table, spared):
    stale = rerun_by([checkout / table], load_profile("cpu", task))
    assert stale >= {"mine", "search_sa", "search_beam", "package", "evaluate"}
    assert stale.isdisjoint(spared)


@pytest.mark.parametrize(
    ("part", "stages"),
    [
        ("method/learning", {"train_critic", "train_ce", "train_mm"}),
        ("method/twins", {"mine"}),
        ("method/anneal", {"search_sa", "search_beam", "package"}),
        ("evaluation/paraphrase", {"package", "evaluate"}),
    ],
)
def test_an_edit_to_a_part_of_the_method_reruns_its_users(checkout, part, stages):
    assert rerun_by([checkout / f"{part}.py"], load_profile("cpu")) == stages


def test_command_refuses_bad_params(tmp_path):
    done = fingerprint_in(tmp_path, profile_text("quick") + "\ncolour: red\n")
    assert done.returncode == 2
    assert "colour" in done.stderr
    assert not (tmp_path / "code").exists()


@pytest.mark.parametrize("name", STAGES)
def test_the_graph_and_the_table_declare_the_same_files(name):
    def paths(files):
        own = (str(path).format(round="${key}", before="${item}") for path in files)
        return {path for path in own if path.startswith("artifacts/")}

    stage, declared = STAGES[name], yaml.safe_load(shipped("dvc.yaml").read_text())["stages"][name]
    assert ("foreach" in declared) == stage.is_in_round
    declared = declared.get("do", declared)
    reads = {f"code/{name}", *paths(stage.reads.values())}
    if name == "prepare":
        reads |= {"data", "${data.corpus}"}
    # The deletion requests need not exist, so DVC watches a file that `prepare` marks with them.
    if FORGOTTEN in stage.reads.values() and str(VALIDATION) not in reads:
        reads.add(str(TRAIN))
    assert set(declared["deps"]) == reads
    outs = {out if isinstance(out, str) else next(iter(out)) for out in declared["outs"]}
    results = f"metrics/{name}" + "-${key}" * stage.is_in_round + ".json"
    assert outs == {*paths(stage.writes.values()), results}
    assert declared["cmd"] == f"tgls stage {name}" + " ${key}" * stage.is_in_round
    assert "params" not in declared


def test_the_code_stage_has_an_output_for_each_stage():
    graph = yaml.safe_load(shipped("dvc.yaml").read_text())["stages"]
    assert graph["code"]["outs"] == [f"code/{name}" for name in STAGES]


def keys_of(section, prefix=""):
    for name, field in section.model_fields.items():
        kinds = (field.annotation, *get_args(field.annotation))
        inner = [kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Section)]
        yield from keys_of(inner[0], f"{prefix}{name}.") if inner else [f"{prefix}{name}"]


def test_every_key_but_the_gates_and_the_intakes_is_some_stages_setting():
    followed = tuple(f"{key}." for stage in STAGES.values() for key in stage.settings)
    left = {key.split(".")[0] for key in keys_of(Params) if not f"{key}.".startswith(followed)}
    assert left == {"version", "gate", "intake"}


SEARCH, LEARN = "search_sa search_beam", "train_ce train_mm"
TUNE, OTHER = "finetune_lm train_judges", {"name": "some/model", "revision": "abc"}
# A stage that reads only what another has written, as search does the critic, reruns by that file.
READERS = [
    ("cpu", "data.max_words", 20, "prepare"),
    ("cpu", "seed", 1, f"{TUNE} train_critic {SEARCH} {LEARN}"),
    ("cpu", "wording", "close", f"mine {SEARCH} {LEARN} package"),
    ("cpu", "precision.training", "bf16", f"{TUNE} train_critic {LEARN}"),
    ("cpu", "precision.inference", "int8", f"mine {SEARCH} package"),
    ("cpu", "models.generator", OTHER, f"search_sa {LEARN} evaluate"),
    ("cpu", "student", OTHER, LEARN),
    ("cpu", "beams", [2], "package"),
    ("cpu", "models.causal", OTHER, f"{TUNE} mine"),
    ("cpu", "models.masked", OTHER, f"{TUNE} mine"),
    ("cpu", "models.encoder", OTHER, "mine"),
    ("cpu", "models.vocabulary", 100, f"{TUNE} mine {SEARCH} {LEARN} package"),
    ("cpu", "finetune_lm.causal.epochs", 2, "finetune_lm"),
    ("cpu", "train_critic.epochs", 5, "train_critic"),
    ("cpu", "teacher", OTHER, "teach mine"),
    ("cpu", "mine.neighbours", 1, "mine"),
    ("cpu", "objective.rewording", 9, f"{SEARCH} package"),
    ("cpu", "guards.rules", ["spans"], f"mine {SEARCH} package"),
    ("cpu", "guards.protected_terms", ["Gold"], f"teach mine {SEARCH} {LEARN} package"),
    ("cpu", "guards.denied_terms", ["free"], f"mine {SEARCH} package"),
    ("cpu", "guards.critic", "own", "train_critic package"),
    ("cpu", "guards.threshold", 0.5, "package"),
    ("cpu", "search_sa.steps", 1, "search_sa"),
    ("cpu", "train_ce.new_token_weight", 1, "train_ce"),
    ("cpu", "rounds", {}, "package"),
    ("cpu", "search_beam.keep", 9, "search_beam"),
    ("cpu", "train_mm.margin", 2, "train_mm"),
    ("cpu", "train_judges.sentences", 9, "train_judges"),
    ("cpu", "evaluate.alpha", 0.5, "evaluate"),
    ("cpu", "plugins.guards", ["own:guard"], f"mine {SEARCH} package evaluate"),
    ("cpu", "gate.max_loss", 9, ""),
    ("cpu", "intake.source", "inbox", ""),
    ("cpu", "mine.neighbours", 4, ""),  # the default, written out
    ("paper", "paper.objective.keywords", 1, f"{SEARCH} package"),
    ("paper", "paper.edits.top_k", 9, SEARCH),
    ("paper", "paper.glance", 9, SEARCH),
    ("paper", "paper.beams", 9, "search_beam package"),
    ("paper", "paper.energy", "summed_logits", "train_mm"),
    ("paper", "paper.rule_trials", 9, "mine"),
    ("paper", "paper.entailment", OTHER, "mine"),
]


@pytest.mark.parametrize(("profile", "key", "value", "readers"), READERS)
def test_a_setting_makes_stale_only_the_stages_that_read_it(tmp_path, profile, key, value, readers):
    (tmp_path / "params.yaml").write_text(profile_text(profile))
    edit_params(tmp_path, {key: value})
    before, after = load_profile(profile), load_params(tmp_path / "params.yaml")
    stale = {s for s in STAGES if settings_mark(s, before) != settings_mark(s, after)}
    assert stale == set(readers.split())


def test_leaving_the_papers_method_makes_stale_all_that_differs_in_it():
    before = load_profile("paper")
    after = before.model_copy(update={"paper": None})
    stale = {s for s in STAGES if settings_mark(s, before) != settings_mark(s, after)}
    assert stale == set(f"finetune_lm mine {SEARCH} {LEARN} package evaluate".split())


def test_a_model_is_stale_once_a_setting_differs_from_its_fingerprints(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("params.yaml").write_text(profile_text("cpu"))
    assert main(["fingerprint", "code"]) == 0
    edit_params(tmp_path, {"gate.max_loss": 9, "evaluate.alpha": 0.5})
    assert not settings_changed(tmp_path)
    edit_params(tmp_path, {"objective.threshold": 0.3})
    assert settings_changed(tmp_path)
