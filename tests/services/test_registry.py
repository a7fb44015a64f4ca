"""The registry, on a real SQLite store and a real git and DVC workspace.

Models are small folders that say how well they score, so no test here trains or decodes.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from dvc.repo import Repo
from fake_server import FakeRewriter, running
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from toy import files_under
from toy_registry import (
    GATE,
    PIPELINE,
    PLAIN,
    SECRET,
    VERSIONS,
    champion,
    command,
    consider,
    crown,
    edit_params,
    fresh_copy,
    killed,
    never,
    registry,
    score,
    settings,
    stored,
    train,
)

from tgls.corpus.forgetting import request_keys
from tgls.errors import Unavailable, UserError
from tgls.evaluation.gate import Scores
from tgls.ops.registry import connection as store
from tgls.ops.registry import lease, promotion
from tgls.ops.registry.audit import audit
from tgls.ops.registry.champions import record_holders
from tgls.ops.registry.connection import open_store
from tgls.ops.registry.fetch import fetch, resolve
from tgls.ops.registry.history import read_history
from tgls.ops.registry.promotion import is_decided
from tgls.ops.registry.publishing import publish
from tgls.ops.registry.rollback import roll_back
from tgls.ops.registry.scoring import compare
from tgls.ops.registry.tracking import tracked_run
from tgls.ops.workspace import git
from tgls.ops.workspace.graph import DvcStage
from tgls.ops.workspace.links import LARGE
from tgls.ops.workspace.upgrading import BEFORE
from tgls.runtime.files import write_records, write_text
from tgls.serving.registry import Resolver
from tgls.serving.source import Source
from tgls.store.forgotten import Forgotten, add_forgotten, read_forgotten
from tgls.store.layout import FORGOTTEN, REWRITES
from tgls.store.manifest import model_id
from tgls.store.prepared import write_pairs


@pytest.fixture
def root(tmp_path_factory, tmp_path, monkeypatch):
    return fresh_copy(tmp_path_factory, tmp_path, monkeypatch)


@pytest.fixture
def dead_server(monkeypatch):
    """Call it to point MLflow at a port of ours on which nothing listens."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        uri = f"http://ada:hunter2@127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        yield lambda: monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)


def test_publishing_the_same_model_again_gives_the_same_version(root, capsys):
    assert command(root, "publish") == 0
    assert capsys.readouterr().out == "models:/tgls/4\n"
    assert registry(root).aliases() == {"challenger": 4}
    assert model_id(fetch("models:/tgls@challenger", root)) == model_id(root / "artifacts/model")


@pytest.mark.parametrize("file", ["data/corpus.csv", "artifacts/model/quality"])
def test_a_stale_or_altered_model_is_not_published(root, file):
    (root / file).write_text("99")
    with pytest.raises(UserError, match=f"stale.*{file.removesuffix('/quality')}"):
        publish(root, settings(root))


def test_a_model_is_not_published_once_a_setting_that_made_it_has_changed(root, capsys):
    edit_params(root, "evaluate", resamples=200)
    edit_params(root, "train_ce", batch_size=settings(root).train_ce.batch_size)
    assert command(root, "publish") == 0
    edit_params(root, "train_ce", batch_size=99)
    assert command(root, "publish") == 2
    assert "params.yaml changed.\n`tgls run` brings it up to date" in capsys.readouterr().err


def test_a_stages_run_logs_its_own_settings_with_those_that_params_yaml_leaves_out(root):
    edit_params(root, None, train_mm={"margin": 2.5})
    with tracked_run(root) as run, run.child(DvcStage("train_mm@r1", (), (), ())) as stage:
        whole, own = (run.client.get_run(one.run_id).data.params for one in (run, stage))
    expected = {"train_mm.margin": "2.5", "train_mm.batch_size": "16", "seed": "0"}
    assert expected.items() <= own.items() <= whole.items()
    assert "search_sa.steps" in whole.keys() - own.keys()


def test_a_rerun_finishes_an_interrupted_publish_and_records_a_late_commit(
    root, monkeypatch, capsys
):
    train(root, 80, PLAIN[:1], commit=False)
    for step in ("create_model_version", "set_registered_model_alias"):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(MlflowClient, step, killed)
            publish(root, settings(root))
        assert registry(root).aliases() == {"challenger": 4}
    assert "data/corpus.csv.dvc, dvc.lock: not committed" in capsys.readouterr().err
    assert audit(root, "models:/tgls/5")["uncommitted"] == ["data/corpus.csv.dvc", "dvc.lock"]
    git.commit(root, ["."], "Train")
    assert publish(root, settings(root)) == 5
    record = audit(root, "models:/tgls@challenger")
    assert (record["commit"], record["uncommitted"]) == (git.head(root), [])


def test_an_uncommitted_plugin_is_recorded(root):
    train(root, 81, PLAIN)
    (root / "mine").mkdir()
    for name in ("plug.py", "mine/__init__.py"):
        (root / name).touch()
    record = audit(root, f"models:/tgls/{publish(root, settings(root))}")
    assert record["uncommitted"] == ["mine/__init__.py", "plug.py"]


@pytest.mark.parametrize("mishap", ["altered", "lost"])
def test_publishing_again_replaces_a_version_whose_files_are_damaged(root, mishap):
    train(root, 82, PLAIN)
    folder = stored(root, publish(root, settings(root)))
    (folder / "quality").write_text("0")
    if mishap == "lost":
        shutil.rmtree(folder)
    with pytest.raises(UserError, match="`tgls publish` the model again"):
        consider(root, 5)
    assert publish(root, settings(root)) == 6
    crown(root, 6)


def test_the_first_model_faces_the_floors_and_a_worse_one_is_held(root):
    assert not consider(root, 4).promoted and champion(root) is None
    crown(root, 2)
    decision = consider(root, 1).to_json()
    assert (decision["promoted"], decision["champion"], champion(root)) == (False, 2, 2)
    assert decision["difference"] == {"name": "iBLEU", "value": -10, "low": -10, "high": -10}
    assert decision["figures"]["quality"] == {"challenger": 50, "champion": 60, "floor": None}
    assert consider(root, 3).promoted and champion(root) == 3
    assert consider(root, "champion", never).promoted


@pytest.fixture
def adapted(root, monkeypatch, tmp_path):
    """Publishes a model that is trained from a starter of quality 70, and returns its version."""
    write_text(tmp_path / "starter/quality", "70")
    monkeypatch.setattr("tgls.store.model_folder.first_generator", lambda _: tmp_path / "starter")

    def published(quality):
        write_text(root / "artifacts/model/generator/quality", str(quality))
        train(root, quality, PLAIN, generator="seq2seq")
        return publish(root, settings(root))

    return published


def by_generator(model, *rest):
    return score(model / "generator", *rest)


def test_a_first_model_is_held_only_if_it_is_worse_than_the_starter(root, adapted):
    [reason] = consider(root, adapted(60), by_generator).reasons
    assert reason.startswith("It is worse than the starter: iBLEU differs by -10.00")
    assert champion(root) is None
    assert consider(root, adapted(70), by_generator).promoted and champion(root) == 6


def test_the_starter_sets_the_bar_only_while_no_champion_does(root, adapted):
    scored = []

    def noting(model, *rest):
        scored.append((model / "generator/quality").read_text())
        return by_generator(model, *rest)

    assert consider(root, adapted(55), by_generator, override="A trial").promoted
    assert consider(root, adapted(60), noting).promoted and scored == ["60", "55"]
    registry(root).tag(registry(root).get(6), "tgls.barred", "today")
    assert "worse than the starter" in consider(root, adapted(65), noting).reasons[0]


def test_the_starter_lowers_the_floors_of_a_first_model_and_of_its_successor(root, adapted):
    def changing(model, *_):
        """Its quality is also how many sentences in a thousand it changes."""
        count = int((model / "generator/quality").read_text())
        changed, same = [1] * count + [0] * (1000 - count), [1] * 1000
        columns = {"meaning_kept": same, "violations": [0] * 1000, "quality": changed}
        return Scores(columns | {"changed": changed}, "safe change")

    assert consider(root, adapted(30), changing).reasons[0].startswith("It changes 3.0%")
    first = consider(root, adapted(70), changing)
    assert first.promoted and first.reasons[1].startswith("It holds up against the starter")
    assert first.figures["changed"]["floor"] == pytest.approx(0.055, abs=0.001)
    assert consider(root, adapted(71), changing).promoted
    edit_params(root, "models", generator={"name": "own/t5", "revision": "abc"})
    assert "(gate.min_changed) is 20.0%" in consider(root, adapted(72), changing).reasons[0]


def test_only_an_override_promotes_while_the_starter_cannot_be_had(root, adapted, monkeypatch):
    def offline(_):
        raise Unavailable("The hub does not answer.\nWait.")

    monkeypatch.setattr("tgls.store.model_folder.first_generator", offline)
    with pytest.raises(Unavailable):
        consider(root, adapted(80), by_generator)
    decision = consider(root, 5, by_generator, override="We have no network")
    assert decision.reasons == ["The starter could not be scored: The hub does not answer."]
    assert champion(root) == 5


def test_small_losses_cannot_add_up_until_an_override_sets_a_new_standard(root):
    """Each version loses a point more, and differs from the last by too little to show."""
    edit_params(root, "gate", max_loss=3)
    scored = []

    def slipping(model, examples, root, params):
        week = ["50", "60", "70", "40"].index((model / "quality").read_text())
        scored.append(week + 1)
        quality = [60 - week + 5 * (week % 2) * (-1) ** row for row in range(40)]
        rest = {"changed": 1, "meaning_kept": 1, "violations": 0}
        return Scores({name: [v] * 40 for name, v in rest.items()} | {"quality": quality}, "iBLEU")

    decisions = [consider(root, version, slipping) for version in (1, 2, 3, 4)]
    assert [decision.promoted for decision in decisions] == [True, True, True, False]
    [reason] = decisions[3].reasons
    assert "below version 1, the best champion so far" in reason and scored[-3:] == [4, 3, 1]
    assert consider(root, 4, slipping, override="We accept it").best == 4
    scored.clear()
    assert consider(root, 3, slipping).promoted and scored == [3, 4]


def test_the_best_champion_is_found_again_when_it_falls(root):
    def holders():
        own = registry(root)
        return [v.number for v in record_holders(own, read_history(own), Forgotten())]

    crown(root, 1, 2, 3)
    assert holders() == []
    consider(root, 4, override="A trial")
    roll_back(root, "tgls")
    assert holders() == []
    registry(root).tag(registry(root).get(3), "tgls.barred", "today")
    assert holders() == [2]
    registry(root).point("champion", 1)
    assert holders() == [2]


def test_a_model_that_repeats_a_bad_rewrite_is_held(root, monkeypatch):
    monkeypatch.setattr(promotion, "repeated_lines", lambda *_: [7, 9])
    [reason] = consider(root, 1).reasons
    assert "repeats 2 of the bad rewrites" in reason and champion(root) is None


def test_a_long_override_in_any_script_fits_a_tag_on_postgres(root):
    consider(root, 4, override="ж\x01" * 500)
    assert max(map(len, registry(root).model().tags.values())) < 3000


def test_a_person_can_read_the_registry(root):
    crown(root, 1, 2)
    roll_back(root, "tgls")
    news, verdict, figures, what = registry(root).get(2).description.split("\n\n")
    assert news.startswith("Withdrawn on") and "iBLEU differs by +10.00" in verdict
    assert "| Share changed | 100.0% | 15.8% to 100.0% | 100.0% |" in figures
    assert what.startswith("Paraphrase in close wording, learned from 3 sentences at commit")
    assert "tgls serve models:/tgls@champion" in registry(root).model().description


def test_databricks_is_refused_by_name(root, monkeypatch, capsys):
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", "databricks-uc")
    assert command(root, "rollback") == 2
    assert "Unity Catalog" in capsys.readouterr().err


def test_prune_keeps_what_rollback_needs(root, capsys):
    for quality in (51, 52, 53):
        train(root, quality, PLAIN)
        crown(root, publish(root, settings(root)))
    cached, before = fetch("models:/tgls/5", root), files_under(root / ".dvc/cache")
    expected = {"kept": [6, 7], "deleted": [1, 2, 3, 4, 5], "cache_bytes": 5 * LARGE}
    expected |= {"missing": [], "foreign": [], "leftovers": 0}
    for options in (["--dry-run"], []):
        assert files_under(root / ".dvc/cache") == before and cached.exists()
        capsys.readouterr()
        assert command(root, "prune", "--keep", "1", "--json", *options) == 0
        assert json.loads(capsys.readouterr().out) == expected
    assert len(before) - len(files_under(root / ".dvc/cache")) == 5 and not cached.exists()
    for name in ("model.safetensors", "learned.jsonl"):
        assert len(list(root.glob(f"mlruns/**/{name}"))) == 2
    client = open_store(root)
    assert len(client.search_logged_models(store.our_experiments(client))) == 2
    assert roll_back(root, "tgls")[0].after == 6
    assert (fetch("models:/tgls@champion", root) / "quality").read_text() == "52"


def test_a_dry_run_changes_nothing(root):
    assert consider(root, 1, dry_run=True).promoted
    assert champion(root) is None and read_history(registry(root)).events == ()


def test_an_override_is_recorded_with_who_and_why(root, monkeypatch, capsys):
    monkeypatch.setenv("LOGNAME", "ada")
    with pytest.raises(UserError, match="needs a reason"):
        consider(root, 4, override=" ")
    assert consider(root, 4, override="Ticket 7").promoted and champion(root) == 4
    assert command(root, "audit") == 0
    out = capsys.readouterr().out
    assert "version 4 promoted (champion: none -> 4) by ada@" in out
    assert "keeps the meaning in 0.0%" in out and "Override: Ticket 7" in out


def test_a_model_is_decided_until_the_gate_changes(root):
    assert not is_decided(root, settings(root))
    consider(root, 4)
    assert is_decided(root, settings(root))
    edit_params(root, "gate", min_meaning_kept=0.0)
    assert not is_decided(root, settings(root))
    crown(root, 4)
    (root / "data/gate.txt").write_text(GATE[0])
    assert is_decided(root, settings(root))


def test_the_gate_needs_its_own_set_and_leaves_out_forgotten_sentences(root):
    add_forgotten(root / FORGOTTEN, request_keys(GATE[0].upper()))
    a, b = (fetch(f"models:/tgls/{n}", root) for n in (3, 1))
    result = compare(root, settings(root), a, b, score)
    assert (result["sentences"], result["difference"]["value"]) == (1, 20)
    edit_params(root, "data", gate=None)
    with pytest.raises(UserError, match=r"data\.gate is null"):
        consider(root, 1)


def test_models_of_different_tasks_are_not_compared(root, capsys):
    crown(root, 1)
    train(root, 90, PLAIN, task="formality")
    [reason] = consider(root, publish(root, settings(root))).reasons
    assert "cannot be compared" in reason and champion(root) == 1
    assert command(root, "compare", str(root / "artifacts/model"), "champion") == 2
    assert "is formality and the other's is paraphrase" in capsys.readouterr().err


def test_only_an_override_replaces_a_champion_that_cannot_be_scored(root):
    def fails_on_1(model, *rest):
        if (model / "quality").read_text() == "50":
            raise UserError("It is damaged.\nMend it.")
        return score(model, *rest)

    crown(root, 1)
    with pytest.raises(UserError, match="damaged"):
        consider(root, 2, fails_on_1)
    assert consider(root, 2, fails_on_1, override="1 is lost").promoted


def test_a_challenger_is_checked_by_the_champions_guards_too(root):
    crown(root, 1)
    edit_params(root, "guards", rules=["spans"])
    seen = []

    def noting(model, examples, root, params):
        seen.append(params.guards.rules)
        return score(model, examples, root, params)

    consider(root, 2, noting)
    assert "negation" in seen[0]


def test_a_barred_champion_need_not_be_matched(root):
    crown(root, 3)
    assert not consider(root, 1).promoted
    registry(root).tag(registry(root).get(3), "tgls.barred", "today")
    assert consider(root, 1).promoted


def test_rollback_goes_further_back_and_what_it_withdrew_stays_out(root, capsys):
    crown(root, 1, 2, 3)
    assert [roll_back(root, "tgls")[0].after for _ in range(2)] == [2, 1]
    assert command(root, "rollback") == 2 and champion(root) == 1
    assert "version 2 is withdrawn; version 3 is withdrawn" in capsys.readouterr().err
    assert "tgls.withdrawn" in registry(root).get(3).tags
    assert command(root, "promote", "3", "--json") == 3 and champion(root) == 1
    assert "It was withdrawn by" in json.loads(capsys.readouterr().out)["reasons"][0]
    assert consider(root, 3, override="A false alarm").promoted
    assert "tgls.withdrawn" not in registry(root).get(3).tags
    assert roll_back(root, "tgls")[0].after == 1


def test_a_withdrawn_model_stays_out_when_it_is_deleted_and_published_again(root):
    crown(root, 1)
    consider(root, 4, override="A trial")
    roll_back(root, "tgls")
    assert is_decided(root, settings(root))
    registry(root).client.delete_model_version("tgls", "4")
    assert "withdrawn" in consider(root, publish(root, settings(root)), never).reasons[0]


def test_a_promotion_killed_before_the_alias_moved_never_counts(root, monkeypatch):
    crown(root, 1)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(MlflowClient, "set_registered_model_alias", killed)
        consider(root, 2)
    assert champion(root) == 1
    crown(root, 3)
    assert roll_back(root, "tgls")[0].after == 1
    assert [event["completed"] for event in audit(root, "models:/tgls/2")["history"]] == [False]


def test_a_rollback_that_has_moved_the_alias_is_no_failure(root, monkeypatch, capsys):
    def down(*_):
        raise MlflowException("Connection refused")

    crown(root, 1, 2)
    monkeypatch.setattr(MlflowClient, "set_model_version_tag", down)
    assert (command(root, "rollback"), champion(root)) == (0, 1)
    assert "warning: the tag was not recorded" in capsys.readouterr().err


def test_rollback_undoes_an_alias_that_was_moved_by_hand(root):
    crown(root, 1, 2)
    registry(root).point("champion", 4)
    assert roll_back(root, "tgls")[0].after == 2


def test_of_two_promotions_at_once_one_wins_and_the_other_is_told(root):
    crown(root, 1)
    both_have_read_the_champion = threading.Barrier(2, timeout=60)

    def in_step(*arguments):
        both_have_read_the_champion.wait()
        return score(*arguments)

    with ThreadPoolExecutor() as pool:
        attempts = [pool.submit(consider, root, version, in_step) for version in (2, 3)]
    [winner] = [attempt.result().challenger for attempt in attempts if not attempt.exception()]
    [told] = [attempt.exception() for attempt in attempts if attempt.exception()]
    assert isinstance(told, Unavailable) and f"the champion is now version {winner}" in str(told)
    assert [event.after for event in read_history(registry(root)).events] == [1, winner]
    assert champion(root) == winner
    assert [model.name for model in open_store(root).search_registered_models()] == ["tgls"]


def test_the_lock_admits_one_holder_at_a_time(root, monkeypatch):
    monkeypatch.setattr(lease, "PAUSE_SECONDS", 0.01)
    client, inside = open_store(root), []

    def hold(number):
        with lease.leased(client, "tgls") as confirm:
            inside.append(number)
            confirm()
            inside.append(number)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(hold, range(8)))
    assert inside[::2] == inside[1::2] and len(inside) == 16


def test_a_lock_expires_and_its_stalled_holder_may_not_write(root, monkeypatch):
    monkeypatch.setattr(lease, "EXPIRY_SECONDS", 0.0)
    with lease.leased(open_store(root), "tgls") as confirm:
        crown(root, 1)
        with pytest.raises(Unavailable, match="lost its lock"):
            confirm()


def test_saved_history_keeps_opening_and_a_newer_format_is_refused(root):
    saved = (
        '{"format": "tgls-event", "version": 1, "action": "promoted", "subject": 2, "model_id": '
        '"0123456789ab", "before": 1, "after": 2, "who": "ada@host", "when": '
        '"2026-01-05T03:00:00Z", "gate": "9f3c1a", "decision": null}'
    )
    client = open_store(root)
    client.set_registered_model_tag("tgls", "tgls.history.000001", saved)
    registry(root).point("champion", 2)
    assert roll_back(root, "tgls")[0].after == 1
    client.set_registered_model_tag("tgls", "tgls.history.000003", saved.replace(": 1,", ": 2,"))
    with pytest.raises(UserError, match="tgls-event format version 2"):
        roll_back(root, "tgls")


def test_the_commands_that_audit_gives_restore_an_old_version(root, tmp_path):
    record = audit(root, "models:/tgls/2")
    assert (record["params"]["data"]["gate"], record["sentences"]) == ("data/gate.txt", 3)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = "\n".join([*record["restore"], "md5sum data/corpus.csv dvc.lock >sums"])
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=os.environ | {"PATH": path}, check=True)
    assert model_id(tmp_path / "tgls-2/artifacts/model") == record["model_id"]
    for md5, name in map(str.split, (tmp_path / "tgls-2/sums").read_text().splitlines()):
        assert record["hashes"][name] == md5


def test_forget_bars_versions_and_lists_the_copies_without_the_text(root, tmp_path, capsys):
    crown(root, 1, 2)
    client, experiment = store.open_experiment(root)
    run = client.create_run(experiment).info
    client.log_text(run.run_id, f"<td>{SECRET}</td>", "report.html")
    (root / ".tgls/shard.jsonl").write_text(json.dumps({"source": SECRET}))
    with Repo(str(root)) as repo, repo.config.edit() as config:
        config["remote"]["far"] = {"url": str(tmp_path / "far")}
    shutil.copytree(root / ".dvc/cache/files", tmp_path / "far/files")
    md5 = audit(root, "models:/tgls/2")["hashes"]["data/corpus.csv"]
    (root / ".dvc/cache/files/md5" / md5[:2] / md5[2:]).unlink()
    (tmp_path / "request.txt").write_text(SECRET.lower().rstrip("?"))

    assert command(root, "forget", str(tmp_path / "request.txt"), "--json") == 0
    out, err = capsys.readouterr()
    found = json.loads(out)
    assert [(v["version"], v["is_champion"]) for v in found["versions"]] == [(2, True)]
    assert {(copy["kind"], copy["of"]) for copy in found["copies"]} == {
        ("scratch", None),
        ("mlflow", None),
        ("model_cache", "models:/tgls/2"),
        ("cache", "artifacts/corpus/train.jsonl"),
        ("remote", "artifacts/corpus/train.jsonl"),
        ("remote", "data/corpus.csv"),
        ("cache", "artifacts/model/model.safetensors"),
        ("remote", "artifacts/model/model.safetensors"),
    }
    assert found["unread"] == [] and "THE CHAMPION, VERSION 2" in err
    assert "quill" not in (out + err + (root / FORGOTTEN).read_text()).lower()
    assert git.changed(root, ["data"]) == []

    (root / FORGOTTEN).unlink()  # The tag bars it for other workspaces too.
    crown(root, 3)
    assert not consider(root, 2, never, override="Please").promoted
    event, passed_over = roll_back(root, "tgls")
    assert (event.after, passed_over) == (1, ["version 2 learned from forgotten sentences"])


def test_forget_bars_by_a_name_and_says_what_each_line_matched(root, tmp_path, capsys):
    crown(root, 1, 2)
    rows = [PLAIN[0], "Is ada quill a member?", "Did Mr Quill pay?"]
    (root / "data/corpus.csv").write_text("id,text\n" + "".join(f"1,{row}\n" for row in rows))
    (tmp_path / "request.txt").write_text("Ada Quill\n\nDmitri Vasquez\n")
    assert command(root, "forget", str(tmp_path / "request.txt")) == 0
    out, err = capsys.readouterr()
    assert "line 1 matches 1 row of data/corpus.csv" in out and "data/corpus.csv, line 4" in out
    assert "line 3 matches nothing" in out and "nothing matches line 3 of" in err
    assert (
        "version 2 (the champion)" in out and "version 1" not in out and "models:/tgls/1" not in out
    )
    assert "quill" not in (out + err).lower()
    crown(root, 3)
    assert not consider(root, 2, never, override="Please").promoted


def test_forget_bars_a_version_that_learned_the_masked_form(root, tmp_path, capsys):
    train(root, 80, [*PLAIN, "so write to Ada Quill at ada@example.com soon"])
    version = publish(root, settings(root))
    (tmp_path / "request.txt").write_text("Quill at ada@example.com")
    assert command(root, "forget", str(tmp_path / "request.txt"), "--json") == 0
    assert [v["version"] for v in json.loads(capsys.readouterr().out)["versions"]] == [version]


TRAINED = """
  learn:
    cmd: "false"
    outs:
      - artifacts/corpus/pairs.jsonl
      - artifacts/critic
      - artifacts/mined
      - artifacts/generators/ce
      - artifacts/validation_rewrites.jsonl
"""
ADAPTED = {
    "artifacts/critic": ("adapter.safetensors", "serving/model.onnx"),
    "artifacts/generators/ce": ("adapter.safetensors", "serving/model.bin"),
}
ADAPTED_FILES = {f"{folder}/{name}" for folder, names in ADAPTED.items() for name in names}
PAIRS, OFFERS = "artifacts/corpus/pairs.jsonl", "artifacts/mined/offers.jsonl"


def train_adapters(root, quality, text):
    """A run in which `text` was refused by a reviewer, offered, and written by the starter."""
    (root / "dvc.yaml").write_text(PIPELINE + TRAINED.lstrip("\n"))
    for name in ADAPTED_FILES:
        write_text(root / name, f"{name} {quality}")
    write_text(root / "artifacts/generators/ce/serving/shared_vocabulary.json", '["▁Quill"]')
    write_pairs(root / PAIRS, [], [(PLAIN[0], [text])])
    write_pairs(root / OFFERS, [(PLAIN[0], [text])])
    write_records(root / REWRITES, "tgls-rewrites", [{"source": PLAIN[0], "starter": text}])
    train(root, quality, PLAIN)
    return publish(root, settings(root))


def test_forget_finds_and_deletes_what_the_critic_and_the_adapters_learned(root, tmp_path, capsys):
    def forget(*options):
        capsys.readouterr()
        assert command(root, "forget", str(tmp_path / "request.txt"), "--json", *options) == 0
        return json.loads(capsys.readouterr().out)

    def named(copies, kind, field="place"):
        return {copy[field] for copy in copies if copy["kind"] == kind}

    version = train_adapters(root, 80, SECRET)
    write_text(root / BEFORE / "params.yaml", "guards:\n  denied_terms: [Ada Quill]\n")
    (tmp_path / "request.txt").write_text("Quill")
    found = forget()
    assert [one["version"] for one in found["versions"]] == [2, version]
    assert named(found["copies"], "weights") == {*ADAPTED, "artifacts/model"}
    assert named(found["copies"], "artifacts") == {PAIRS, OFFERS, str(REWRITES)}
    assert named(found["copies"], "scratch") == {f"{BEFORE}/params.yaml"}
    assert named(found["copies"], "cache", "of") >= {*ADAPTED_FILES, OFFERS}

    train_adapters(root, 81, PLAIN[1])
    found = forget("--delete")
    assert (found["copies"], found["deleted_versions"]) == ([], [2, version])
    assert not (root / BEFORE / "params.yaml").exists()
    cached = files_under(root / ".dvc/cache").values()
    assert not any(b"Ada Quill" in text for text in cached)
    for name in ADAPTED_FILES:
        assert f"{name} 80".encode() not in cached and f"{name} 81".encode() in cached


def test_prune_frees_the_adapters_and_the_critics_of_deleted_versions(root):
    train_adapters(root, 80, PLAIN[1])
    crown(root, train_adapters(root, 81, PLAIN[1]))
    assert command(root, "prune") == 0
    cached = files_under(root / ".dvc/cache").values()
    for name in ADAPTED_FILES:
        assert f"{name} 80".encode() not in cached and f"{name} 81".encode() in cached


def test_a_workspace_of_the_first_pipeline_does_all_but_train(root, tmp_path, monkeypatch, capsys):
    pinned = {"name": "a/model", "revision": "1"}  # in place of the sample's own folders
    monkeypatch.setitem(promotion.consider.__kwdefaults__, "score", score)
    released = Path(__file__).parents[1] / "samples/releases/1cf0c48/close"
    shutil.copyfile(released / "params.yaml", root / "params.yaml")
    shutil.copyfile(released / "pipeline.yaml", root / "dvc.yaml")
    edit_params(root, "data", corpus="data/corpus.csv", gate="data/gate.txt")
    edit_params(root, "models", causal=pinned, masked=pinned)
    git.commit(root, ["."], "Be as an earlier release left it")
    (tmp_path / "request.txt").write_text(SECRET)

    assert [command(root, "promote", number) for number in "123"] == [0, 0, 0]
    assert (command(root, "rollback"), champion(root)) == (0, 2)
    assert command(root, "forget", str(tmp_path / "request.txt"), "--delete") == 0
    assert command(root, "prune") == 0
    assert [version.number for version in registry(root).versions()] == [1, 4]
    monkeypatch.chdir(root)
    served = Source("models:/tgls@champion", FakeRewriter, Resolver())
    with running(served) as (_, client):
        answer = client.post("/rewrite", json={"texts": PLAIN}).json()
    assert answer["model_address"] == "models:/tgls/1"
    assert (fetch(answer["model_address"]) / "quality").read_text() == "50"

    capsys.readouterr()
    assert command(root, "status", "--json") == 0
    status = json.loads(capsys.readouterr().out)
    assert status["champion"]["version"] == 1 and "`tgls upgrade`" in status["next_step"]
    assert command(root, "publish") == 2 and "Run `tgls upgrade`" in capsys.readouterr().err
    assert git.changed(root, ["params.yaml", "dvc.yaml"]) == []


def test_forget_gives_no_all_clear_for_a_version_whose_sentences_are_gone(root, tmp_path, capsys):
    shutil.rmtree(root / ".dvc/cache")
    (tmp_path / "request.txt").write_text("Ada Quill")
    assert command(root, "forget", str(tmp_path / "request.txt"), "--json") == 0
    assert json.loads(capsys.readouterr().out)["unread"] == ["models:/tgls/2"]


def test_forget_lists_a_model_whose_version_was_deleted(root, tmp_path, capsys):
    version = registry(root).get(2)
    folders = [registry(root).side_folder(version), version.source]
    registry(root).client.delete_model_version("tgls", "2")
    (tmp_path / "request.txt").write_text(SECRET)
    assert command(root, "forget", str(tmp_path / "request.txt"), "--json") == 0
    copies = json.loads(capsys.readouterr().out)["copies"]
    assert [copy["place"] for copy in copies if copy["kind"] == "mlflow"] == folders


def test_a_champion_that_was_forgotten_during_an_outage_need_not_be_matched(root):
    crown(root, 2)
    add_forgotten(root / FORGOTTEN, request_keys(SECRET))
    assert consider(root, 1).promoted


def test_forget_holds_while_mlflow_is_down(root, tmp_path, dead_server, monkeypatch, capsys):
    crown(root, 1, 2, 3)
    (tmp_path / "request.txt").write_text(SECRET)
    dead_server()
    assert command(root, "forget", str(tmp_path / "request.txt")) == 75
    out, err = capsys.readouterr()
    assert "(data/corpus.csv)" in out and "does not answer" in err and "hunter2" not in err
    assert read_forgotten(root / FORGOTTEN).holds(SECRET)
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    assert not consider(root, 2, never, override="Please").promoted
    assert roll_back(root, "tgls")[0].after == 1


def test_the_same_weights_made_without_a_forgotten_sentence_are_a_new_version(root):
    add_forgotten(root / FORGOTTEN, request_keys(SECRET))
    train(root, VERSIONS[2][0], PLAIN)
    assert not is_decided(root, settings(root))
    assert publish(root, settings(root)) == 5
    assert registry(root).get(5).model_id == registry(root).get(2).model_id
    crown(root, 5)


def test_an_alias_falls_back_to_its_last_version_while_the_store_is_down(root, monkeypatch, caplog):
    crown(root, 1, 2)
    assert resolve("models:/tgls@champion", root) == "models:/tgls/2"
    folder = fetch("models:/tgls/2", root)

    def down(_):
        raise Unavailable("MLflow does not answer.\nWait.")

    monkeypatch.setattr(store, "open_store", down)
    assert resolve("models:/tgls@champion", root) == "models:/tgls/2"
    assert fetch("models:/tgls@champion", root) == fetch("models:/tgls/2", root) == folder
    assert "Using the cached models:/tgls/2 for models:/tgls@champion" in caplog.text
    with pytest.raises(Unavailable):
        fetch("models:/tgls@challenger", root)


def test_a_damaged_copy_in_the_cache_is_fetched_again(root):
    (fetch("models:/tgls/3", root) / "quality").write_text("0")
    assert (fetch("models:/tgls/3", root) / "quality").read_text() == "70"


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("models:/tgls", "not a registry address"),
        ("models:/other@champion", 'no model "other"'),
        ("models:/tgls@champion", 'no alias "champion" .it has: challenger'),
        ("models:/tgls/9", "no version 9"),
    ],
)
def test_a_wrong_address_is_explained(root, address, words):
    with pytest.raises(UserError, match=words):
        fetch(address, root)


def test_looking_for_a_store_does_not_make_one(root):
    (root / "mlflow.db").unlink()
    assert not is_decided(root, settings(root))
    with pytest.raises(UserError, match="no model registry"):
        resolve("models:/tgls@champion", root)
    assert not (root / "mlflow.db").exists()


def test_a_damaged_store_is_the_users_to_mend_and_a_dead_server_may_pass(root, dead_server, capsys):
    (root / "mlflow.db").write_text("no database" * 100)
    assert command(root, "rollback") == 2
    dead_server()
    assert [command(root, name) for name in ("publish", "promote", "rollback", "audit")] == [75] * 4
    assert "does not answer at http://127.0.0.1" in capsys.readouterr().err
