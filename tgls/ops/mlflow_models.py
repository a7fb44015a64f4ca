"""Asks a user's own MLflow model, such as a classifier, about texts."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import mlflow
import numpy as np
import pandas as pd

from tgls.errors import UserError, first_line
from tgls.ops.registry.connection import has_store, reaching_mlflow, require_readable, tracking_uri


def load_predict(address: str) -> Callable[[list[str]], Any]:
    """Loads the model, and so runs its code. The texts go in as its signature asks."""
    model = _load(address)
    schema = model.metadata.get_input_schema()
    if schema is not None and schema.is_tensor_spec():
        return lambda texts: model.predict(np.array(texts, schema.numpy_types()[0]))
    if schema is None or not schema.has_input_names():
        return model.predict
    column, *others = schema.required_input_names() or schema.input_names()
    if others:
        raise UserError(
            f"{address} takes several columns: {', '.join([column, *others])}.\n"
            "Write a function that fills in the others, and give it as module:function."
        )
    return lambda texts: model.predict(pd.DataFrame({column: texts}))


def _load(address: str) -> Any:
    if address.startswith(("models:/", "runs:/")):
        if not has_store(Path()):  # MLflow would make an empty one.
            raise UserError(
                f"There is no MLflow store here to find {address} in.\nSet MLFLOW_TRACKING_URI."
            )
        require_readable(uri := tracking_uri(Path()))
        mlflow.set_tracking_uri(uri)
    try:
        with reaching_mlflow():
            return mlflow.pyfunc.load_model(address)
    except (ImportError, OSError) as error:
        raise UserError(
            f"{address} cannot be loaded ({first_line(error)}).\n"
            "Check the address, and install the packages in the model's requirements.txt."
        ) from None
