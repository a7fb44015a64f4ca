"""Wraps a model folder as an MLflow pyfunc: code, weights and pinned requirements, no pickle."""

import warnings
from importlib.metadata import requires, version
from pathlib import Path

import mlflow.pyfunc
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema
from packaging.requirements import Requirement
from packaging.version import Version

PACKAGE = Path(__file__).resolve().parents[2]


def write_pyfunc(model: Path, to: Path) -> None:
    outputs = [ColSpec("string", name) for name in ("text", "status", "reason")]
    # With a schema for the input too, MLflow would drop every column that it does not name.
    signature = ModelSignature(outputs=Schema(list(outputs)))
    with warnings.catch_warnings():
        # MLflow asks for an input example, which would have to be someone's sentence.
        warnings.filterwarnings("ignore", message=".*input example")
        mlflow.pyfunc.save_model(
            str(to),
            python_model=str(Path(__file__).resolve().with_name("pyfunc.py")),
            artifacts={"model": model.as_uri()},
            code_paths=[str(PACKAGE)],
            signature=signature,
            pip_requirements=pinned_requirements(),
        )


def pinned_requirements() -> list[str]:
    """Pins TGLS's dependencies. TGLS itself is on no package index, so it travels as code."""
    needs = map(Requirement, requires("tgls") or ())
    names = {need.name for need in needs if not need.marker or need.marker.evaluate({"extra": ""})}
    # No index serves a local version such as 2.13.0+cpu.
    return [f"{n}=={Version(version(n)).public}" for n in sorted(names | {"mlflow", "pandas"})]
