"""The script that MLflow copies into a published model, and runs to load it."""

import threading
from typing import Any

import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext

import tgls


class RewriterModel(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self._rewriter = tgls.load(context.artifacts["model"])
        self._turn = threading.Lock()  # MLflow's server predicts from several threads.

    def predict(
        self,
        context: PythonModelContext,
        model_input: pd.DataFrame,
        params: dict[str, Any] | None = None,
    ) -> pd.DataFrame:
        """Gives a row for each text. MLflow passes on a list or a dictionary as it came."""
        given = params or {}
        texts = _texts(model_input, str(given.get("column", "")))
        n, protect = int(given.get("n", 1)), list(map(str, given.get("protect", ())))
        try:
            with self._turn:
                results = self._rewriter.rewrite(
                    texts.tolist(), n, protect=protect, wording=given.get("wording") or None
                )
        except tgls.UserError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from None
        rows = [(result.text, result.status, result.reason or "") for result in results]
        table = pd.DataFrame(rows, index=texts.index, columns=["text", "status", "reason"])
        if n > 1:
            table["rewrites"] = [[one.text for one in result.rewrites] for result in results]
        return table


def _texts(model_input: Any, column: str) -> pd.Series:
    """The column that is named, or the one called "text", or the only one. A gap is empty."""
    if isinstance(model_input, dict):
        model_input = {name: _column(values) for name, values in model_input.items()}
    frame = pd.DataFrame(_column(model_input))
    if frame.empty:
        return pd.Series([], dtype=object)
    names = [str(name).strip().lower() for name in frame.columns]
    wanted = column.strip().lower() or (names[0] if len(names) == 1 else "text")
    if wanted not in names:
        raise MlflowException.invalid_parameter_value(
            f'The table has {len(names)} columns, and none is called "{column or wanted}".\n'
            'Call the column of texts "text", or name it in the param "column".'
        )
    texts = frame.iloc[:, names.index(wanted)].astype(object).fillna("")
    if not all(isinstance(text, str) for text in texts):
        raise MlflowException.invalid_parameter_value(
            f'The column "{texts.name}" holds values that are not strings.\n'
            'Give a list of strings, or a table with the texts in a column called "text".'
        )
    return texts


def _column(values: Any) -> Any:
    """Puts a lone value in a list. MLflow's server sends one as an array with no dimensions."""
    if isinstance(values, np.ndarray):
        values = values.tolist()
    return values if pd.api.types.is_list_like(values) else [values]


set_model(RewriterModel())
