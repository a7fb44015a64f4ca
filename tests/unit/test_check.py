import json
import subprocess
import sys
from pathlib import Path

import pytest

from tgls.cli.main import main
from tgls.corpus.forgetting import request_keys
from tgls.corpus.rows import write_rows
from tgls.profiles import profile_text
from tgls.store.forgotten import add_forgotten
from tgls.store.layout import FORGOTTEN

QUESTIONS = [f"Where is my order {number}?" for number in range(30)]
LONG = f"Hi! It is {'very ' * 20}late. It is {'so ' * 20}slow."


@pytest.fixture(autouse=True)
def _export(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = [*QUESTIONS, LONG, "ann@example.com", "", "WHERE is my order 3?"]
    write_rows(Path("tickets.csv"), ["id", "note"], [["1", text] for text in texts])


def test_the_counts_add_up_and_examples_are_masked(capsys):
    assert main(["check", "tickets.csv", "--text-column", "note"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines == [
        "corpus: tickets.csv",
        "           34  rows",
        '                 from the column "note"',
        "  +         2  from splitting 1 of them into sentences",
        "  =        36  sentences",
        "  -         2  too short",
        '                 line 32: "Hi!"',
        '                 line 33: "{email}"',
        "  -         1  empty",
        "                 line 34",
        "  -         1  duplicate",
        '                 line 35: "WHERE is my order 3?"',
        "  =        32  kept",
        "                 masked: 1 email",
        "                 29 repeat a template with another number or code",
        "                 all are used, since so few differ",
        "",
        "29 sentences to train on, 3 to validate on",
    ]


def test_a_column_that_was_guessed_is_named(capsys):
    write_rows(Path("tickets.csv"), ["subject", "Body"], [["Order", text] for text in QUESTIONS])
    assert main(["check", "tickets.csv", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["columns"] == {"tickets.csv": "Body"}


def test_json_comes_without_torch_or_pandas():
    heavy = "{'torch', 'pandas', 'pyarrow', 'openpyxl', 'mlflow', 'dvc'} & set(sys.modules)"
    script = f"import sys; from tgls.cli.main import main; main(); assert not {heavy}"
    command = [sys.executable, "-c", script, "check", "tickets.csv", "--text-column=note", "--json"]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert (report["rows"], report["read"], report["kept"]) == (34, 36, 32)
    assert report["dropped"] == {"too_short": 2, "empty": 1, "duplicate": 1}
    assert report["examples"]["empty"] == [{"file": "tickets.csv", "line": 34, "text": ""}]


def test_a_workspaces_data_is_checked_and_a_forgotten_sentence_is_not_shown(capsys):
    add_forgotten("w" / FORGOTTEN, request_keys(QUESTIONS[7]))
    Path("w/params.yaml").write_text(profile_text("cpu"))
    Path("w/data/corpus.txt").write_text("\n".join(QUESTIONS))
    for arguments, read in (([], 30), (["tickets.csv", "--text-column", "note"], 36)):
        assert main(["check", "--workspace", "w", "--json", *arguments]) == 0
        report = json.loads(printed := capsys.readouterr().out)
        assert (report["read"], report["dropped"]["forgotten"]) == (read, 1)
        assert QUESTIONS[7] not in printed


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ([], 2, "is not a TGLS workspace"),
        (["tickets.csv"], 2, "several columns that could hold the text (found: id, note)"),
        (["tickets.csv", "--text-column", "id"], 2, "error: tickets.csv has 0 usable sentences"),
        (["few.txt"], 0, "warning: few.txt has 1 usable sentences"),
    ],
)
def test_data_that_cannot_train_a_model_is_named(capsys, arguments, code, message):
    Path("few.txt").write_text(QUESTIONS[0])
    assert main(["check", *arguments]) == code
    assert message in capsys.readouterr().err
