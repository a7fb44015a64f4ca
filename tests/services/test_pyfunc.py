import json
from pathlib import Path

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest
from mlflow.exceptions import MlflowException
from mlflow.pyfunc.scoring_server import invocations

import tgls
from tgls.ops.registry import bundle
from tgls.ops.registry.versions import MODEL_FOLDER
from tgls.results import Result, Rewrite


class Shouter:
    def rewrite(self, texts, n, protect, wording):
        if wording == "free":
            raise tgls.UserError("It is close.")
        return [
            Result(text, (Rewrite(text.upper(), 0.0), Rewrite(f"{protect} {wording}", 0.0))[:n])
            for text in texts
        ]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, code = tmp_path_factory.mktemp("scratch") / "pyfunc", tmp_path_factory.mktemp("unused")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bundle, "PACKAGE", code)  # MLflow would import TGLS afresh from its copy.
        bundle.write_pyfunc(folder, 7)
    return folder


@pytest.fixture(scope="module")
def model(folder):
    def load(path):
        assert Path(path) == folder / MODEL_FOLDER
        return Shouter()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tgls, "load", load)
        return mlflow.pyfunc.load_model(str(folder))


def test_it_has_no_pickle_and_pins_what_an_index_can_serve(folder, model):
    pins = (folder / "requirements.txt").read_text().splitlines()
    assert all("==" in pin and "+" not in pin for pin in pins)
    names = {pin.partition("==")[0] for pin in pins}
    assert {"tokenizers", "mlflow"} <= names and not {"tgls", "dvc"} & names
    assert not list(folder.rglob("*.pkl")) and model.metadata.model_size_bytes == 7


@pytest.mark.parametrize(
    ("given", "texts"),
    [
        (pd.DataFrame({"id": [1, 2], "text": ["a", "b"]}), ["A", "B"]),
        (pd.DataFrame({"id": ["x", "y"], "Text": ["a", None]}), ["A", ""]),
        (pd.DataFrame({"asked": ["a", "b"]}), ["A", "B"]),
        ({"text": ["a", "b"]}, ["A", "B"]),
        ({"id": 1, "text": "a"}, ["A"]),
        ([{"id": 1, "text": "a"}], ["A"]),
        (["a", "b"], ["A", "B"]),
        (np.array(["a", "b"]), ["A", "B"]),
        (pd.Series(["a", "b"]), ["A", "B"]),
        ("a", ["A"]),
        ([], []),
        ({"text": []}, []),
    ],
)
def test_each_text_gets_a_row(model, given, texts):
    found = model.predict(given)
    assert (list(found), list(found["text"])) == (["text", "status", "reason"], texts)


def test_params_reach_the_rewriter_in_python_and_over_http(model):
    params = {"n": 2, "protect": ["gold plan"], "wording": "close"}
    expected = ["A", "['gold plan'] close"]
    assert model.predict(["a"], params)["rewrites"][0] == expected
    body = json.dumps({"inputs": ["a"], "params": params})
    reply = invocations(body, "application/json", model, model.metadata.get_input_schema())
    assert json.loads(reply.response)["predictions"][0]["rewrites"] == expected
    with pytest.raises(MlflowException, match="It is close"):
        model.predict(["a"], {"wording": "free"})


def test_the_input_example_can_be_predicted(model):
    assert list(model.predict(model.input_example)["text"]) == ["HOW DO I RESET MY PASSWORD?"]


def test_rows_keep_their_index(model):
    assert list(model.predict(pd.DataFrame({"text": ["a", "b"]}, index=[7, 3])).index) == [7, 3]


def test_a_table_without_texts_is_refused(model):
    with pytest.raises(MlflowException, match=r'column "id" holds .*\n.*called "text"'):
        model.predict(pd.DataFrame({"id": [1]}))


def test_of_several_columns_the_right_one_must_be_named(model):
    table = pd.DataFrame({"ticket": ["t-1"], "Body": ["a"]})
    for params, name in (({}, "text"), ({"column": "subject"}, "subject")):
        with pytest.raises(MlflowException, match=f'2 columns, and none is called "{name}"'):
            model.predict(table, params)
    assert list(model.predict(table, {"column": "body"})["text"]) == ["A"]


@pytest.mark.parametrize(
    "body",
    [
        {"inputs": ["a"]},
        {"inputs": {"text": "a"}},
        {"instances": [{"id": 1, "text": "a"}]},
        {"dataframe_split": {"columns": ["id", "text"], "data": [[1, "a"]]}},
    ],
)
def test_mlflows_server_takes_the_same(model, body):
    reply = invocations(
        json.dumps(body), "application/json", model, model.metadata.get_input_schema()
    )
    assert [row["text"] for row in json.loads(reply.response)["predictions"]] == ["A"]
