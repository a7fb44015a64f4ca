"""The script that MLflow copies into a published model, and runs to load it."""

import threading
from typing import Any

import pandas as pd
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
        """Rewrites the first column. MLflow has already turned a list into a one-column frame."""
        with self._turn:
            results = self._rewriter.rewrite(model_input.iloc[:, 0].fillna("").tolist())
        rows = [(result.text, result.status, result.reason or "") for result in results]
        return pd.DataFrame(rows, index=model_input.index, columns=["text", "status", "reason"])


set_model(RewriterModel())
