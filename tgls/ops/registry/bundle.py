"""Wraps a model folder as an MLflow pyfunc: code, weights and pinned requirements, no pickle."""

from importlib.metadata import requires, version
from pathlib import Path

import mlflow.pyfunc
import pandas as pd
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
from packaging.requirements import Requirement
from packaging.version import Version

PACKAGE = Path(__file__).resolve().parents[2]
EXAMPLE = {"text": ["How do I reset my password?"]}  # ours, since a customer's must not be copied
PARAMS = [
    ParamSpec("n", "long", 1),
    ParamSpec("protect", "string", [], shape=(-1,)),
    ParamSpec("wording", "string", ""),  # the model's own
]


def write_pyfunc(model: Path, to: Path) -> None:
    outputs = [ColSpec("string", name) for name in ("text", "status", "reason")]
    # With a schema for the input too, MLflow would drop every column that it does not name.
    signature = ModelSignature(outputs=Schema(list(outputs)), params=ParamSchema(PARAMS))
    mlflow.pyfunc.save_model(
        str(to),
        python_model=str(Path(__file__).resolve().with_name("pyfunc.py")),
        artifacts={"model": model.as_uri()},
        code_paths=[str(PACKAGE)],
        signature=signature,
        input_example=pd.DataFrame(EXAMPLE),
        pip_requirements=pinned_requirements(),
    )


def pinned_requirements() -> list[str]:
    """Pins TGLS's dependencies. TGLS itself is on no package index, so it travels as code."""
    needs = map(Requirement, requires("tgls") or ())
    names = {need.name for need in needs if not need.marker or need.marker.evaluate({"extra": ""})}
    # No index serves a local version such as 2.13.0+cpu.
    return [f"{n}=={Version(version(n)).public}" for n in sorted(names | {"mlflow", "pandas"})]
