"""Publishes a workspace's model as the challenger."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from tgls.config import Params
from tgls.errors import UserError
from tgls.ops.registry import origin as origins
from tgls.ops.registry.connection import (
    ALREADY_EXISTS,
    open_experiment,
    reaching_mlflow,
    tolerating,
)
from tgls.ops.registry.fetch import is_stored_whole
from tgls.ops.registry.lease import leased
from tgls.ops.registry.origin import Origin, read_origin
from tgls.ops.registry.versions import (
    CHALLENGER,
    COMMIT,
    LEARNED,
    LEARNED_FILE,
    MODEL_ID,
    ORIGIN,
    PARAMS_FILE,
    TASK,
    Registry,
    Version,
    write_tag,
)
from tgls.runtime.files import write_records
from tgls.store.forgotten import read_forgotten
from tgls.store.layout import FORGOTTEN, MODEL
from tgls.store.manifest import check_files, model_id, read_manifest

PUBLISHED = "published"  # the folder among a run's artifacts
KEYS_A_LINE = 1000


def publish(root: Path, params: Params, run_id: str | None = None) -> int:
    """Registers the model and returns its version. An intact version of it is used again.

    The version appears in one step, after its files, so a kill leaves nothing to mend.
    """
    manifest = read_manifest(root / MODEL)
    origins.require_current(root)
    check_files(root / MODEL, manifest)
    identity, learned = model_id(root / MODEL), origins.learned_keys(root)
    origin = origins.trace(root, learned)
    if origin.uncommitted:
        print(
            f"warning: {', '.join(origin.uncommitted)}: not committed, so `tgls audit` cannot lead "
            "back to this model. Commit, then run `tgls publish` again.",
            file=sys.stderr,
        )
    with reaching_mlflow():
        client, experiment = open_experiment(root)
        registry = Registry(client, params.gate.model_name)
        is_whole = cache(lambda number: is_stored_whole(registry, registry.get(number)))
        same_version = partial(_same_version, registry, identity, origin, root, is_whole)
        if version := same_version():
            _complete_origin(registry, version, origin, root)
        else:
            with _run(client, experiment, run_id) as run:
                source = _upload(client, run, root, identity, learned)
            tags = {MODEL_ID: identity, TASK: manifest.task, **_origin_tags(origin)}
            with tolerating(ALREADY_EXISTS):
                client.create_registered_model(registry.name)
            with leased(client, registry.name):
                version = same_version() or registry.get(
                    int(client.create_model_version(registry.name, source, run, tags).version)
                )
        registry.point(CHALLENGER, version.number)
    return version.number


def _same_version(
    registry: Registry, identity: str, origin: Origin, root: Path, is_whole: Callable[[int], bool]
) -> Version | None:
    """Finds an intact version with these weights, unless it is barred and learned other text."""
    forgotten = read_forgotten(root / FORGOTTEN)
    for version in reversed(registry.versions()):
        if (
            version.model_id == identity
            and is_whole(version.number)
            and (
                read_origin(version).learned == origin.learned
                or not registry.is_barred(version, forgotten)
            )
        ):
            return version
    return None


def _complete_origin(registry: Registry, version: Version, origin: Origin, root: Path) -> None:
    """Adds the commit to a version that was published before its inputs were committed."""
    old = read_origin(version)
    if old.uncommitted and not origin.uncommitted and old.learned == origin.learned:
        folder = f"{PUBLISHED}/{version.model_id}"
        registry.client.log_artifact(str(version.run_id), str(root / PARAMS_FILE), folder)
        for key, value in _origin_tags(origin).items():
            registry.tag(version, key, value)


def _origin_tags(origin: Origin) -> dict[str, str]:
    return {
        COMMIT: origin.commit or "none",
        ORIGIN: write_tag(origins.FORMAT, origin.model_dump(mode="json")),
    }


@contextmanager
def _run(client: MlflowClient, experiment: str, run_id: str | None) -> Iterator[str]:
    """Yields the id of the caller's MLflow run, or of a new run that ends with the block."""
    if run_id:
        yield run_id
        return
    own = client.create_run(experiment, run_name="publish").info.run_id
    try:
        yield own
    except BaseException:
        with suppress(MlflowException):
            client.set_terminated(own, "FAILED")
        raise
    client.set_terminated(own)


def _upload(
    client: MlflowClient, run_id: str, root: Path, identity: str, learned: Sequence[str]
) -> str:
    """Uploads the model, its settings and its sentences' keys. Returns the pyfunc's address."""
    from tgls.ops.registry.bundle import write_pyfunc  # brings in pandas

    starts = range(0, len(learned), KEYS_A_LINE)
    lines = ({"keys": learned[start : start + KEYS_A_LINE]} for start in starts)
    try:
        with tempfile.TemporaryDirectory(prefix="tgls-publish-") as scratch:
            write_pyfunc(root / MODEL, Path(scratch, "pyfunc"))
            write_records(Path(scratch, LEARNED_FILE), LEARNED, lines)
            shutil.copyfile(root / PARAMS_FILE, Path(scratch, PARAMS_FILE))
            with reaching_mlflow():  # The network's errors are OSErrors too.
                client.log_artifacts(run_id, scratch, f"{PUBLISHED}/{identity}")
    except OSError as error:
        raise UserError(
            f"Cannot copy the model into MLflow's store: {error}.\n"
            f"Make room there and in {tempfile.gettempdir()}, then run the command again."
        ) from None
    return f"{client.get_run(run_id).info.artifact_uri}/{PUBLISHED}/{identity}/pyfunc"
