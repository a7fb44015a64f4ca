"""The small version of benchmarks/planted_details.py: no detail leaves the documented places."""

import json
import shutil
from collections import Counter
from contextlib import chdir

import pytest
from dvc.repo import Repo
from planted_details import leaks, plant
from tiny import EXAMPLES, make_workspace, train
from tokenizers import Tokenizer

from tgls.config import load_params
from tgls.corpus.forgetting import request_keys
from tgls.ops.forget.request import record_request
from tgls.ops.registry.publishing import publish
from tgls.ops.registry.tracking import tracked_run
from tgls.ops.workspace import git
from tgls.ops.workspace.root import REPORT
from tgls.ops.workspace.template import GITIGNORE
from tgls.reporting.page import write_report
from tgls.stages.algorithm import ROUND_STAGES, STAGES
from tgls.store.layout import MODEL, TRAIN
from tgls.store.secret import SECRET_FILE

DETAILS, PLANTED = plant(12)
OTHERS = (EXAMPLES / "support.txt").read_text().splitlines()[:40]
PIPELINE = """
vars: [{pipeline_version: 2}]
stages: {all: {cmd: 'false', deps: [data], outs: [artifacts/corpus, artifacts/model]}}
"""


@pytest.fixture(autouse=True)
def local_store(monkeypatch):
    for name in ("MLFLOW_TRACKING_URI", "TGLS_FORGET_SECRET"):
        monkeypatch.delenv(name, raising=False)


def test_no_detail_is_in_the_model_folder_the_registry_or_git(tmp_path, tiny_models):
    root = make_workspace(tmp_path, tiny_models, changes={"rounds": {}})
    for file in (root / "data").iterdir():
        file.write_text("\n".join([*OTHERS, *PLANTED]))
    stages = [stage for stage in STAGES if stage not in ROUND_STAGES]
    train(root, stages)
    assert sum(detail in (root / TRAIN).read_text() for detail in DETAILS) >= 10
    assert DETAILS[-1] in (root / TRAIN).read_text()
    (root / "dvc.yaml").write_text(PIPELINE)
    (root / ".gitignore").write_text(GITIGNORE)
    git.init(root)
    record_request(root, request_keys("Ada Quill"))
    with chdir(root), Repo.init(str(root)) as repo:
        repo.add(["data/corpus.txt", "data/snapshot.txt"])
        repo.commit(force=True)
    git.commit(root, ["."], "Train")
    with tracked_run(root) as run:
        publish(root, load_params(root / "params.yaml"), run.run_id)
        write_report(root, root / REPORT, None)
        run.log_report(root / REPORT)
    assert leaks([*DETAILS, (root / SECRET_FILE).read_text().strip()], root) == {}


def test_the_scan_reads_token_ids_the_registry_and_gits_history(tmp_path, tiny_causal):
    """The list is of a corpus's tokens, commonest first, as earlier releases stored it."""
    street, account, password = DETAILS[1], DETAILS[2], DETAILS[-1]
    (tmp_path / MODEL).mkdir(parents=True)
    shutil.copy(tiny_causal / "tokenizer.json", tmp_path / MODEL)
    rows = Tokenizer.from_file(str(tiny_causal / "tokenizer.json")).encode_batch(
        [*OTHERS, *PLANTED]
    )
    tokens = [token for token, _ in Counter(i for row in rows for i in row.ids).most_common()]
    (tmp_path / MODEL / "ranking.json").write_text(json.dumps({"tokens": tokens}))
    (tmp_path / "mlflow.db").write_bytes(b"\0\xff" + street.upper().encode())
    git.init(tmp_path)
    for text in (account, "It is gone from the last commit."):
        (tmp_path / "notes.txt").write_text(text)
        git.commit(tmp_path, ["notes.txt"], "Note")
    assert leaks(DETAILS, tmp_path) == {
        "artifacts/model/ranking.json": [password],
        "mlflow.db": [street],
        "git": [account],
    }
