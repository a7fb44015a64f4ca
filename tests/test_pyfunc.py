import json

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest
from mlflow.exceptions import MlflowException
from mlflow.pyfunc.scoring_server import invocations

import tgls
from tgls.ops.registry import bundle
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
def model(tmp_path_factory):
    folder, code = tmp_path_factory.mktemp("pyfunc"), tmp_path_factory.mktemp("unused")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tgls, "load", lambda _: Shouter())
        patch.setattr(bundle, "PACKAGE", code)  # MLflow would import TGLS afresh from its copy.
        bundle.write_pyfunc(tmp_path_factory.mktemp("model"), folder)
        return mlflow.pyfunc.load_model(str(folder))


@pytest.mark.parametrize(
    ("given", "texts"),
    [
        (pd.DataFrame({"id": [1, 2], "text": ["a", "b"]}), ["A", "B"]),
        (pd.DataFrame({"id": ["x", "y"], "Text": ["a", None]}), ["A", ""]),
        (pd.DataFrame({"asked": ["a", "b"]}), ["A", "B"]),
        (pd.DataFrame({"asked": ["a"], "id": [1]}), ["A"]),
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
        model.predict(pd.DataFrame({"id": [1], "asked": ["a"]}))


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
