"""Logged models that no version names: their upload was killed, or their version was deleted."""

import socket
import time
from pathlib import Path

from mlflow.entities import LoggedModel

from tgls.ops.registry.connection import every_page, our_experiments
from tgls.ops.registry.versions import Registry

UPLOADER = "tgls.uploader"
LONGEST_UPLOAD_SECONDS = 24 * 3600


def logged_name(model_name: str) -> str:
    return model_name.replace(".", "-")  # MLflow allows no dot there.


def uploader(root: Path) -> str:
    return f"{socket.gethostname()}:{root.resolve()}"


def unregistered(registry: Registry) -> list[LoggedModel]:
    client = registry.client
    if not (experiments := our_experiments(client)):
        return []
    ours = f"name = '{logged_name(registry.name)}'"
    models = list(every_page(client.search_logged_models, experiments, ours))
    sources = {version.source for version in every_page(client.search_model_versions)}
    return [one for one in models if sources.isdisjoint((one.artifact_location, one.model_uri))]


def abandoned(registry: Registry, root: Path) -> list[LoggedModel]:
    """Those that nobody uses or is about to register. The caller holds the workspace's lock."""
    if registry.model() is None:  # The versions may be in another registry: MLFLOW_REGISTRY_URI.
        return []
    # A copy of a deleted version still reads its files, and names only their run.
    runs = {version.run_id for version in every_page(registry.client.search_model_versions)}
    started_by = (time.time() - LONGEST_UPLOAD_SECONDS) * 1000
    return [
        model
        for model in unregistered(registry)
        if model.source_run_id not in runs
        and (model.tags.get(UPLOADER) == uploader(root) or model.creation_timestamp < started_by)
    ]
