"""Rewriting a table, review sheets and robustness tests. The texts are model-written."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from test_augment import LOST, REFUND, ROWS, STOLEN, fake, write  # noqa: F401

from tgls.cli.main import main
from tgls.corpus.cleaning import survey
from tgls.corpus.feedback import read_verdicts
from tgls.corpus.rows import read_rows
from tgls.errors import UserError
from tgls.jobs.targets import Target, load_target
from tgls.ops.registry.connection import open_store
from tgls.profiles import load_profile
from tgls.text.pair import Example

GONE, MISLAID = "My <b>plastic</b> is gone", "I mislaid my card"
MONEY_BACK, REFUND_DUE = "Where is my money back?", "When is the refund due?"


@pytest.fixture(autouse=True)
def rewriter(fake):  # noqa: F811
    fake.rewrites = {LOST: [GONE, MISLAID], REFUND: [REFUND_DUE]}
    return fake


@pytest.fixture
def router(monkeypatch):
    def route(texts):
        print("Routing.")
        return ["card" if "card" in text else "other" for text in texts]

    monkeypatch.setitem(sys.modules, "router", module := SimpleNamespace(route=route))
    return module


def rewrite(options):
    return main(["rewrite", "model", *options.split()])


def robustness(options="", file="train.csv"):
    return main(["robustness", "model", file, "--predict", "router:route", *options.split()])


def test_a_table_keeps_its_rows_columns_and_types(rewriter, capsys):
    frame = pd.DataFrame({"id": [7, 8, 9, 10], "Body": [LOST, None, STOLEN, LOST]})
    frame.to_parquet("in.parquet")
    assert rewrite("in.parquet --text-column body -n 2 -o out.parquet") == 0
    out = pd.read_parquet("out.parquet")
    pd.testing.assert_frame_equal(out[["id", "Body"]], frame)
    assert out.iloc[:, 2:].fillna("").to_dict("list") == {
        "tgls_rewrite": [GONE, "", STOLEN, GONE],
        "tgls_rewrite2": [MISLAID, "", "", MISLAID],
        "tgls_status": ["rewritten", "unchanged", "unchanged", "rewritten"],
        "tgls_reason": ["", "no_safe_rewrite", "no_safe_rewrite", ""],
        "tgls_model_version": ["0123456789ab"] * 4,
    }
    assert rewriter.asked.count(LOST) == 1
    assert "Rewrote 2 of 4 rows" in capsys.readouterr().out


def test_an_interrupted_table_resumes(rewriter):
    texts = [f"I lost card {number}" for number in range(40)]
    Path("in.txt").write_text("\n".join(texts))
    rewriter.stop_at = texts[-1]
    assert rewrite("in.txt -o out.jsonl") == 130
    assert rewriter.asked
    assert rewrite("in.txt -o out.jsonl") == 0
    assert rewriter.asked == texts == [row[0] for row in read_rows(Path("out.jsonl"), []).rows]
    assert not Path(".out.jsonl.resume").exists()


def test_a_sample_is_the_same_rows_in_every_job_and_grows_with_its_size(rewriter, router, capsys):
    texts = [f"I lost card {number}" for number in range(40)]
    rewriter.rewrites = {text: [text.replace("lost", "mislaid")] for text in texts}
    write("in.csv", [("", 1), *zip(texts, range(2, 42), strict=True)], ["text", "row"])
    assert rewrite("in.csv --sample 5 -o five.csv") == rewrite("in.csv --sample 9 -o nine.csv") == 0
    assert rewrite("in.csv --sample 5 --review -o sheet.csv") == 0
    five, nine, sheet = (pd.read_csv(f"{name}.csv")["row"] for name in ("five", "nine", "sheet"))
    assert len(five) == 5 and set(five) < set(nine) != set(range(2, 11))
    assert set(rewriter.asked) == {texts[row - 2] for row in nine}
    capsys.readouterr()
    assert robustness("--sample 5 --json", "in.csv") == 0
    tested = [case["row"] for case in json.loads(capsys.readouterr().out)["cases"]]
    assert tested == sheet.tolist() == five.tolist() == sorted(five)


def test_a_review_sheet_has_a_row_for_each_sentence_and_becomes_feedback(rewriter, capsys):
    asked = f"@Bank {REFUND}"
    rewriter.rewrites |= {f"{LOST}.": [f"{MISLAID}."], asked: [f"@Bank {REFUND_DUE}"]}
    write("in.csv", [(STOLEN,), (f"{asked} {LOST}.",), (asked,)], ["text"])
    assert rewrite("in.csv --review -o sheet.csv") == 0
    sheet = pd.read_csv("sheet.csv")
    assert [*sheet.columns] == ["source", "rewrite", "verdict", "row"]
    assert sheet["row"].tolist() == [2, 2]
    sheet.assign(verdict=["bad", "good"]).to_csv("sheet.csv", index=False)
    assert rewrite("in.csv --review -o sheet.csv") == 2
    assert "may hold reviewers' verdicts" in capsys.readouterr().err
    assert [(v.source, v.rewrite, v.is_good) for v in read_verdicts(Path("sheet.csv"))] == [
        (asked, f"@Bank {REFUND_DUE}", False),
        (f"{LOST}.", f"{MISLAID}.", True),
    ]


def test_a_verdict_on_several_sentences_is_learned_sentence_by_sentence():
    Path("corpus.txt").write_text("Is anybody there today?\n")
    verdicts = [
        (f"{LOST}. {REFUND}", f"{MISLAID}. {MONEY_BACK}", "good"),
        (f"{STOLEN}. {REFUND}", f"{STOLEN}. {REFUND_DUE}", "bad"),
        (f"{STOLEN}. {MONEY_BACK}", f"{MISLAID}. {REFUND_DUE}", "bad"),  # Either may be wrong.
    ]
    write("verdicts.csv", verdicts, ["source", "rewrite", "verdict"])
    files = {"corpus": "corpus.txt", "feedback": "verdicts.csv"}
    split = survey(load_profile("cpu").data.model_copy(update=files))
    assert split.pairs == [Example(f"{LOST}.", (f"{MISLAID}.",)), Example(REFUND, (MONEY_BACK,))]
    assert split.refused == [
        Example(REFUND, (REFUND_DUE,)),
        Example(verdicts[2][0], (verdicts[2][1],)),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("train.csv --text-column text", "a file to write"),
        ("train.csv", "--text-column C -o OUT"),
        ("-o out.csv", "a file to read"),
        ("train.csv --text-column body -o out.csv", 'no column "body"'),
        ("train.csv -o train.csv", "would change the input"),
        ("train.csv -o out.txt", "does not name a format"),
        ("train.csv -o out.txt --review", "does not name a format"),
        ("again.csv -o out.csv", 'has a column "tgls_rewrite"'),
        ("empty.txt -o out.csv", "no text to rewrite"),
    ],
)
def test_mistakes_with_a_table_are_named_before_the_model_loads(rewriter, capsys, options, message):
    write("again.csv", ROWS, ["text", "tgls_rewrite"])
    Path("empty.txt").write_text("\n")
    assert rewrite(options) == 2
    assert message in capsys.readouterr().err
    assert not rewriter.loads


def test_flips_are_counted_by_text_and_by_label(router, capsys):
    write("train.csv", [("", "card"), *ROWS, ("I lost my [card](thing)", "card")])
    assert robustness("-n 2 --json") == 0
    found = json.loads(capsys.readouterr().out)
    assert [found[key] for key in ("texts", "tested", "flipped", "flip_rate")] == [4, 2, 1, 0.5]
    assert (found["low"], found["high"]) == pytest.approx((1 - 0.975**0.5, 0.975**0.5), abs=1e-5)
    assert {label: own["flip_rate"] for label, own in found["by_label"].items()} == {
        "card": 1,
        "other": 0,
    }
    assert found["untested"] == {"no_safe_rewrite": 2}
    assert [list(case.values()) for case in found["cases"]] == [
        [2, LOST, "card", GONE, "other", True],
        [2, LOST, "card", MISLAID, "card", False],
        [4, REFUND, "other", REFUND_DUE, "other", False],
    ]
    page = Path("robustness.html").read_text()
    assert "1 of 2 texts got another answer" in page
    assert page.count('class="case"') == 1
    assert "&lt;b&gt;plastic" in page


def test_code_in_a_text_reaches_the_target_as_it_is(router, rewriter):
    Path("in.txt").write_text(text := "Why does cards[0](new) or a[i : j] fail?")
    assert robustness(file="in.txt") == 0
    assert rewriter.asked == [text]


@pytest.mark.parametrize(("limit", "code"), [("0.5", 0), ("0.49", 3)])
def test_too_many_flips_fail_and_still_leave_a_report(router, capsys, limit, code):
    assert robustness(f"--max-flips {limit}") == code
    assert "Flipped: 1 of 2, 50.0% [1.3%, 98.7%]" in capsys.readouterr().out
    assert ("and the limit is 49.0%" in Path("robustness.html").read_text()) == bool(code)


def test_a_test_of_nothing_does_not_pass(router, rewriter, capsys):
    rewriter.rewrites = {}
    assert robustness("--max-flips 1") == 3
    assert "No text could be tested" in capsys.readouterr().err


def test_an_answer_that_changes_by_itself_is_no_flip(router, capsys):
    calls = iter(range(9))
    router.route = lambda texts: [next(calls)] * len(texts)
    assert robustness("--json") == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["flipped"], found["untested"]["unstable_answer"]) == (0, 2)


@pytest.mark.parametrize(
    ("route", "options", "message"),
    [
        (lambda texts: "card", "", "returned str for 4 texts"),
        (lambda texts: ["card"], "", "returned 1 answers for 4 texts"),
        (lambda texts: np.full((4, 2), 0.5), "", "returned the score 0.5"),
        (lambda texts: [object()] * 4, "", "It must take a list of texts"),
        (lambda texts: texts.lower(), "", "failed (AttributeError"),
        (lambda texts: sys.exit(), "--max-flips 0", "failed (SystemExit"),
        (None, "--predict router:absent", "cannot be imported"),
        (None, "--predict router.py", "neither a function nor an MLflow model"),
        (None, "-o train.csv", "End its name in .html"),
    ],
)
def test_a_faulty_target_is_named_before_the_model_loads(
    router, rewriter, capsys, route, options, message
):
    router.route = route
    assert robustness(options) == 2
    assert message in capsys.readouterr().err
    assert not rewriter.loads


@pytest.mark.parametrize(
    ("given", "label"),
    [
        (np.array([3]), "3"),
        (pd.Series(["a"]), "a"),
        (pd.DataFrame({"prediction": ["a"]}), "a"),
        ([{"label": "a", "score": 0.9}], "a"),
        ([{"b", "a"}], "a, b"),
        (iter([None]), "None"),
    ],
)
def test_labels_may_come_in_the_usual_containers(given, label):
    assert Target("t", lambda texts: given).answers([LOST]) == {LOST: label}


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_an_mlflow_model_gets_the_texts_as_its_signature_asks():
    import mlflow
    from mlflow.models import infer_signature

    class Router(mlflow.pyfunc.PythonModel):
        def predict(self, context, model_input, params=None):
            return model_input["message"].str.contains("card")

    for name, columns in {"one": ["message"], "two": ["message", "channel"]}.items():
        signature = infer_signature(pd.DataFrame(dict.fromkeys(columns, (LOST,))))
        mlflow.pyfunc.save_model(
            name, python_model=Router(), signature=signature, pip_requirements=[]
        )
    assert load_target("one").answers([LOST, REFUND]) == {LOST: "True", REFUND: "False"}
    with pytest.raises(UserError, match="several columns: message, channel"):
        load_target("two")


@pytest.mark.parametrize(("code", "kind"), [("{}['KEY']", "KeyError"), ("exit()", "SystemExit")])
def test_a_target_that_fails_as_it_is_imported_is_named(tmp_path, monkeypatch, code, kind):
    (tmp_path / "broken_router.py").write_text(f"from sys import exit\n{code}")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(UserError, match=rf"cannot be imported \({kind}"):
        load_target("broken_router:route")


def test_an_mlflow_model_that_is_missing_is_told_from_a_broken_store(tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/mlflow.db")
    open_store(tmp_path).create_registered_model("router")
    for address in ("models:/other@live", "models:/router@live", "models:/router/latest"):
        with pytest.raises(UserError, match=r"MLflow cannot find it: .*\nCheck the address"):
            load_target(address)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "nosuch://store")
    with pytest.raises(UserError, match=r"^MLflow cannot use its store"):
        load_target("models:/router@live")
