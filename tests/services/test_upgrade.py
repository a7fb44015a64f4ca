"""Workspaces of earlier releases, before and after `tgls upgrade`.

samples/releases/ has workspaces that each release really trained, on tiny networks.
released_profiles/ has the params.yaml that each release wrote for each profile. Edit neither.
"""

import json
import shutil
from contextlib import chdir
from pathlib import Path

import pytest
import yaml
from dvc.repo import Repo
from tiny import GENERATOR, edit_params, metrics, positives
from toy import files_under, git_lines

import tgls
from tgls.cli.main import main
from tgls.config import load_params
from tgls.corpus.forgetting import sentence_keys
from tgls.migrations.comments import put_headings, take_headings
from tgls.ops.workspace import git
from tgls.ops.workspace.graph import stages_in_order
from tgls.ops.workspace.template import DVCIGNORE, GITIGNORE, shipped
from tgls.ops.workspace.upgrading import BEFORE
from tgls.profiles import load_profile
from tgls.runtime.files import write_text
from tgls.stages import teach
from tgls.store.layout import FORGOTTEN, MODEL, PROPOSALS, SNAPSHOT, TRAIN
from tgls.store.manifest import read_manifest, stored_version
from tgls.store.prepared import read_train
from tgls.store.proposals import read_proposals, write_proposals
from tgls.tasks.choosing import recipe_of

RELEASES = Path(__file__).parents[1] / "samples" / "releases"
WORKSPACES = sorted(str(p.parent.relative_to(RELEASES)) for p in RELEASES.glob("*/*/params.yaml"))
RELEASED = Path(__file__).parents[1] / "released_profiles"
PROFILES = sorted(f"{path.parent.name}/{path.stem}" for path in RELEASED.glob("*/*.yaml"))
TEACHER = {"name": "large", "revision": None, "url": "http://teacher.invalid/v1", "proposals": 1}
KEYS = {  # under which release 1cf0c48 filed that teacher's replies
    "paraphrase": "5a7f6477cf298f9d",
    "formality": "d59979887ffcf32e",
}
OWN_STAGE = """
  # Ours, for the dashboard.
  export:
    cmd: |
      cp metrics/evaluate.json ${dashboard}
      # a line of the script
    deps: [metrics/evaluate.json]  # and no more
    outs:
      - ${dashboard}

plots:
  - plots/evaluate.csv
"""


def old_workspace(folder, name):
    shutil.copytree(RELEASES / "models", folder / "models")
    root = shutil.copytree(RELEASES / name, folder / name)
    (root / ".gitignore").write_text(GITIGNORE)
    (root / ".dvcignore").write_text(DVCIGNORE)
    git.init(root)
    Repo.init(str(root)).close()
    (root / "pipeline.yaml").rename(root / "dvc.yaml")
    git.commit(root, ["."], "Start a TGLS workspace")
    return root


def upgrade(root):
    return main(["upgrade", "--workspace", str(root)])


def settings(root):
    with chdir(root):
        return load_params(Path("params.yaml"))


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def migrated(profile, folder, changes=None):
    shutil.copyfile(RELEASED / f"{profile}.yaml", folder / "params.yaml")
    edit_params(folder, changes or {})
    return settings(folder)


@pytest.fixture
def bare(tmp_path):
    """A workspace with an old pipeline, and no params.yaml yet."""
    git.init(tmp_path)
    (tmp_path / ".dvc").mkdir()
    shutil.copyfile(RELEASES / "1cf0c48/close/pipeline.yaml", tmp_path / "dvc.yaml")
    return tmp_path


@pytest.mark.usefixtures("tiny_starter_critic")
@pytest.mark.parametrize("name", WORKSPACES)
def test_an_old_workspace_serves_and_trains_only_once_it_is_upgraded(name, tmp_path, capsys):
    root = old_workspace(tmp_path, name)
    with chdir(root):
        for command in ("run", "fingerprint code"):
            assert main(command.split()) == 2
            assert "Run `tgls upgrade`" in capsys.readouterr().err
        assert main(["status"]) == 0
        assert "`tgls upgrade`" in capsys.readouterr().out
    assert tgls.load(root / MODEL).rewrite(["How do I cancel my card?"])[0].text
    assert git_lines(root, "status", "--porcelain") == []

    before, in_memory = files_under(root / "artifacts") | files_under(root / "data"), settings(root)
    assert upgrade(root) == 0
    assert files_under(root / "artifacts") | files_under(root / "data") == before
    assert settings(root) == in_memory
    assert (in_memory.guards.critic, in_memory.paper) == ("starter", None)
    assert git_lines(root, "status", "--porcelain") == []
    assert (root / BEFORE / "params.yaml").read_bytes() == (
        RELEASES / name / "params.yaml"
    ).read_bytes()
    assert (root / "dvc.yaml").read_text() == shipped("dvc.yaml").read_text()
    with chdir(root):
        assert stages_in_order(root)[-1].name == "evaluate"

    head, kept = git.head(root), files_under(root / BEFORE)
    assert upgrade(root) == 0
    assert "is up to date" in capsys.readouterr().err
    assert (git.head(root), files_under(root / BEFORE)) == (head, kept)


def test_what_the_user_decided_stays(bare):
    own = {
        "task": "own:task",
        "seed": 7,
        "data.corpus": "data/tickets.csv",
        "data.text_column": "no",
        "data.pairs": "data/pairs.tsv",
        "data.feedback": "data/feedback.tsv",
        "data.gate": "data/gate.tsv",
        "precision.inference": "int8",
        "models.causal": {"name": "own/model", "revision": "abc"},
        "guards.protected_terms": ["gold plan"],
        "guards.denied_terms": ["refund"],
        "search_sa.sentences": 77,
        "rounds": {"first": "ce", "second": "first"},
        "teacher": TEACHER | {"sentences": 5000},
        "plugins": {"scorers": ["own:a"], "edits": {"own:b": 0.5}, "guards": ["own:c"]},
        "intake.source": "s3://bucket/logs/",
        "gate.model_name": "support",
        "gate.min_meaning_kept": 0.9,
        "gate.min_changed": 0.6,
        "gate.min_reworded": 0.1,
        "gate.max_loss": 1.0,
    }
    migrated("1cf0c48/cpu-paraphrase", bare, own)
    assert upgrade(bare) == 0
    own["teacher"] |= {"options": {}, "verdicts": 0}
    assert settings(bare).subset(own) == own


def test_comments_and_the_users_own_stages_stay(bare):
    params, pipeline = bare / "params.yaml", bare / "dvc.yaml"
    shutil.copyfile(RELEASED / "1cf0c48/cpu-paraphrase.yaml", params)
    commented = {  # The key above each of the first two is one that goes.
        "guards:\n": "# Agreed with legal.\nguards:\n",
        "  protected_terms: []\n": '  # Our products.\n  protected_terms: ["No. 1"]  # so far\n',
        "  max_words: 30\n": "  max_words: 40  # Tickets are long.\n",
    }
    for old, new in commented.items():
        replace_in(params, old, new)
    replace_in(pipeline, "version: 1\n", "version: 1\n    dashboard: out.json\n  - params.yaml\n")
    replace_in(pipeline, "  mine:\n", "  # Slow on our machine.\n  mine:\n")
    pipeline.write_text(pipeline.read_text() + OWN_STAGE)
    assert upgrade(bare) == 0
    assert all(params.read_text().count(new) == 1 for new in commented.values())
    assert pipeline.read_text().endswith(OWN_STAGE)
    assert "\n\n  # Slow on our machine.\n  mine:\n" in pipeline.read_text()
    variables = [{"pipeline_version": 3}, {"dashboard": "out.json"}, "params.yaml"]
    assert yaml.safe_load(pipeline.read_text())["vars"] == variables


@pytest.mark.parametrize(
    "text",
    [
        "# Top.\na: &x\n  # Once.\n  b: 1\n\n# Again.\nc: *x\n",
        "a: {b: 1,\n  c: 2}\n  # Deeper.\n# Above.\nd: |\n  # Text.\n\ne: 1\n# End.\n",
    ],
)
def test_comments_go_back_where_they_were(text):
    assert put_headings(*take_headings(text)) == text


def test_a_mistake_is_named_before_anything_changes(bare, capsys):
    shutil.copyfile(RELEASED / "1cf0c48/cpu-paraphrase.yaml", bare / "params.yaml")
    replace_in(bare / "params.yaml", "seed: 0", "sede: 0")
    before = files_under(bare)
    assert upgrade(bare) == 2
    assert "sede: unknown key" in capsys.readouterr().err
    assert files_under(bare) == before


def test_upgrade_names_the_values_that_it_changes(bare, capsys):
    shutil.copyfile(RELEASED / "1cf0c48/cpu-paraphrase-small.yaml", bare / "params.yaml")
    assert upgrade(bare) == 0
    assert [line.strip() for line in capsys.readouterr().err.splitlines() if " -> " in line] == [
        "finetune_lm.causal.sentences: 16000 -> 3000",
        "mine.sentences: 200000 -> 20000",
        "search_sa.sentences: 12000 -> 900",
        "search_beam.sentences: 2400 -> 300",
        "gate.min_changed: 0.5 -> null",
        "gate.min_reworded: 0.4 -> null",
        'rounds: {} -> {"r1": "ce"}',
        'models.causal.name: "HuggingFaceTB/SmolLM2-135M-Instruct" -> "distilbert/distilgpt2"',
    ]


@pytest.mark.parametrize("profile", PROFILES)
def test_a_released_profile_is_written_as_it_is_read(profile, bare):
    shutil.copyfile(RELEASED / f"{profile}.yaml", bare / "params.yaml")
    in_memory = settings(bare)
    assert upgrade(bare) == 0
    assert yaml.safe_load((bare / "params.yaml").read_text())["version"] == 3
    assert settings(bare) == in_memory


@pytest.mark.parametrize("profile", [name for name in PROFILES if "paper" not in name])
def test_a_released_profile_takes_todays_method_at_no_more_than_todays_cost(profile, tmp_path):
    params = migrated(profile, tmp_path)
    todays = load_profile("gpu" if "gpu" in profile else "cpu", params.task)
    same = ["paper", "objective", "train_ce", "train_mm", "guards.critic", "gate.min_changed"]
    assert params.subset(same) == todays.subset(same)
    assert set(params.guards.rules) == set(todays.guards.rules)
    assert params.rounds and "Instruct" not in params.models.causal.name
    assert params.gate.min_reworded in (0, todays.gate.min_reworded)
    budgets = ["mine.sentences", "search_sa.sentences", "search_beam.sentences"]
    assert all(params.subset(budgets)[key] <= most for key, most in todays.subset(budgets).items())
    assert (params.search_sa.sentences > 900) == ("gpu" in profile)


@pytest.mark.parametrize("profile", [name for name in PROFILES if "paper" in name])
def test_the_papers_settings_keep_their_values(profile, tmp_path):
    old = yaml.safe_load((RELEASED / f"{profile}.yaml").read_text())
    params = migrated(profile, tmp_path)
    new = params.model_dump(mode="json")
    paper, todays = new["paper"], load_profile("paper", params.task)
    sections = [(old[name], new[name]) for name in ("search_sa", "train_ce", "search_beam")]
    sections += [(old[name], new[name]) for name in ("train_mm", "rounds", "gate", "evaluate")]
    sections += [(old["finetune_lm"][name], own) for name, own in new["finetune_lm"].items()]
    sections += [(old[name], paper[name]) for name in ("objective", "edits")]
    for was, now in sections:
        shared = was.keys() & now.keys()
        assert len(shared) >= 3 and all(was[key] == now[key] for key in shared)
    assert paper["glance"] == old["search_sa"].get("glance")
    assert paper["edits"]["gaps"] == old["edits"].get("gaps", 1)
    assert paper["rule_trials"] == old["mine"]["synonym_trials"]
    assert paper["energy"] == old["train_mm"]["energy"]
    assert paper["objective"]["fluency_length"] == "candidate"
    same = ["models", "guards", "search_sa", "train_ce", "wording", "train_judges"]
    same += ["paper.beams", "paper.objective.formality"]
    assert params.subset(same) == todays.subset(same)


def test_the_method_does_not_depend_on_the_guards(tmp_path):
    few = {"guards.rules": ["spans"], "guards.min_entailment": 0}
    close = migrated("1cf0c48/cpu-paraphrase-close", tmp_path, few)
    assert (close.paper, close.guards.critic) == (None, "starter")
    assert migrated("1cf0c48/paper-paraphrase", tmp_path, {"guards.rules": ["content"]}).paper


def test_a_teacher_is_asked_only_if_it_was_before(tmp_path):
    assert migrated("1cf0c48/cpu-paraphrase", tmp_path).teacher is None
    assert migrated("1cf0c48/cpu-formality", tmp_path).teaching.sentences == 3600
    for profile, sentences in (("cpu-paraphrase", 0), ("cpu-paraphrase-close", 100)):
        own = {"teacher": TEACHER | {"sentences": sentences}}
        params = migrated(f"1cf0c48/{profile}", tmp_path, own)
        assert (params.teacher.url, params.teaching) == (TEACHER["url"], None)


@pytest.mark.parametrize(
    ("profile", "key"),
    [("cpu-paraphrase-small", "0ecd42054640ca3c"), ("cpu-formality", "2013e2d66e77fc6d")],
)
def test_a_local_teachers_replies_are_not_asked_for_again(profile, key, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    params, corpus = migrated(f"1cf0c48/{profile}", tmp_path), ["Can I pay?", "Is it late?"]
    write_proposals(PROPOSALS, key, {corpus[0]: ["May I pay?"] * params.teacher.proposals})
    assert teach.cost(corpus, params).sentences == 1


def run_here(_shell, command, **_):
    """In place of a process for each stage, which would each import torch."""
    assert main(command.split()[1:]) == 0


@pytest.mark.parametrize(
    ("name", "filed_as"),  # the first sentence, as that release stored a reply to it
    [
        ("1cf0c48/free", "How do I cancel my lease?"),
        ("1cf0c48/formality", "Thank you for the contract."),
    ],
)
def test_an_upgraded_workspace_trains_with_its_requests_and_its_teachers_replies(
    name, filed_as, tiny_critic, tmp_path, monkeypatch
):
    monkeypatch.chdir(root := old_workspace(tmp_path, name))
    gone, *_ = corpus = read_train(SNAPSHOT)
    sources = recipe_of(settings(root)).teachers_sources(corpus)
    assert sources[0] == filed_as
    header = {"format": "tgls-forgotten", "version": 1}
    records = [header, *({"key": key} for key in sentence_keys(gone))]
    FORGOTTEN.write_text(requests := "".join(json.dumps(record) + "\n" for record in records))
    replies = {source: [f"Well, {source}"] for source in sources}
    write_proposals(PROPOSALS, KEYS[settings(root).task], replies)
    edit_params(root, {"teacher": TEACHER | {"sentences": 1000}})
    for file in ("code/teach", "metrics/teach.json"):
        write_text(root / file, "{}")
    with Repo(str(root)) as repo:  # So that dvc.lock has the stage as the old pipeline left it.
        repo.commit("teach", force=True)
    assert "min_entailment" in Path("dvc.lock").read_text()
    assert upgrade(root) == 0

    tiny = {
        "models.generator": {"name": str(GENERATOR), "revision": None},
        "guards.critic": str(tiny_critic),
        "mine.neighbours": 0,
        "finetune_lm.causal.epochs": 1,
        "search_sa": {"sentences": 16, "steps": 1},
        "search_beam": {"sentences": 4, "steps": 1},
        "train_critic.epochs": 0,
        "train_ce.rehearsal": 0,
        "train_mm.rehearsal": 0,
    }
    edit_params(root, tiny)
    monkeypatch.setattr("dvc.stage.run._run", run_here)
    monkeypatch.setattr(teach, "load_teacher", lambda *_: pytest.fail("A reply was asked again."))
    with Repo(str(root)) as repo:
        repo.reproduce()

    assert (stored_version(MODEL), read_manifest(MODEL).generator) == (3, "seq2seq")
    assert read_manifest(MODEL).guards.protected_terms == ("lease",)
    assert positives(root) and "starter" in metrics(root, "evaluate")
    assert FORGOTTEN.read_text() == requests
    assert gone not in read_train(TRAIN)
    assert read_proposals(PROPOSALS) == {s: own for s, own in replies.items() if s != filed_as}
