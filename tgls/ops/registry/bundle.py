"""The MLflow pyfunc around a model folder: code and pinned requirements, and no pickle."""

from importlib.metadata import requires, version
from pathlib import Path

import mlflow.pyfunc
import pandas as pd
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
from packaging.requirements import Requirement
from packaging.version import Version

PACKAGE = Path(__file__).resolve().parents[2]
EXAMPLE = {"text": ["How do I reset my password?"]}  # ours, since a customer's must not be copied
PARAMS = [
    ParamSpec("column", "string", ""),  # the one called text, or the only one
    ParamSpec("n", "long", 1),
    ParamSpec("protect", "string", [], shape=(-1,)),
    ParamSpec("wording", "string", ""),  # the model's own
]


def write_pyfunc(to: Path, size: int) -> None:
    """Leaves artifacts/model empty, for the caller to fill with a model of `size` bytes.

    MLflow would copy it through TMPDIR, where a kill would leave it.
    """
    (empty := to.with_name("model")).mkdir(exist_ok=True)
    outputs = [ColSpec("string", name) for name in ("text", "status", "reason")]
    # With a schema for the input too, MLflow would drop every column that it does not name.
    signature = ModelSignature(outputs=Schema(list(outputs)), params=ParamSchema(PARAMS))
    mlflow.pyfunc.save_model(
        str(to),
        python_model=str(Path(__file__).resolve().with_name("pyfunc.py")),
        artifacts={"model": empty.as_uri()},
        code_paths=[str(PACKAGE)],
        signature=signature,
        input_example=pd.DataFrame(EXAMPLE),
        pip_requirements=pinned_requirements(),
    )
    described = Model.load(str(to))
    described.model_size_bytes = size
    described.save(str(to / "MLmodel"))


def pinned_requirements() -> list[str]:
    """Pins TGLS's dependencies. TGLS itself is on no package index, so it travels as code."""
    needs = map(Requirement, requires("tgls") or ())
    names = {need.name for need in needs if not need.marker or need.marker.evaluate({"extra": ""})}
    # No index serves a local version such as 2.13.0+cpu.
    return [f"{n}=={Version(version(n)).public}" for n in sorted(names | {"mlflow", "pandas"})]
