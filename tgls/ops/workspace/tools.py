"""Checks for the tools that training needs and rewriting does not."""

import shutil
from importlib.util import find_spec

from tgls.errors import UserError

EXTRA_PACKAGES = ("boto3", "dvc", "filelock", "httpx", "mlflow", "prefect", "usearch")


def require_pipeline_tools(command: str) -> None:
    if missing := [name for name in EXTRA_PACKAGES if find_spec(name) is None]:
        raise UserError(
            f"`tgls {command}` needs packages that are not installed: {', '.join(missing)}.\n"
            "Install the extra tgls[all]: in the source folder, run `pip install '.[all]'`."
        )
    if shutil.which("git") is None:
        raise UserError(f"`tgls {command}` needs git.\nInstall it and put it on your PATH.")
