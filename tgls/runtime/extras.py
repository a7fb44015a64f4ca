"""Checks for the packages and programs that rewriting alone does not need."""

import shutil
from importlib.util import find_spec

from tgls.errors import UserError

BUILD_PACKAGES = ("onnx", "peft", "rake_nltk", "safetensors", "torch", "transformers")
PIPELINE_PACKAGES = ("boto3", "dvc", "httpx", "mlflow", "prefect", "usearch", *BUILD_PACKAGES)


def require_extra(what: object, *packages: str, extra: str = "all", otherwise: str = "") -> None:
    """`otherwise` is a remedy that needs no installation."""
    if missing := [name for name in packages if find_spec(name) is None]:
        raise UserError(
            f"{what} needs packages that are not installed: {', '.join(missing)}.\n"
            f"Install the extra tgls[{extra}]: in the source folder, run "
            f"`pip install '.[{extra}]'`. {otherwise}".rstrip()
        )


def require_build(what: str, otherwise: str = "") -> None:
    require_extra(what, *BUILD_PACKAGES, extra="build", otherwise=otherwise)


def require_pipeline_tools(command: str) -> None:
    require_extra(f"`tgls {command}`", *PIPELINE_PACKAGES)
    if shutil.which("git") is None:
        raise UserError(f"`tgls {command}` needs git.\nInstall it and put it on your PATH.")
