"""Publishes a workspace's model as the challenger."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path

from tgls.config import Params
from tgls.errors import warn
from tgls.ops.registry import origin as origins
from tgls.ops.registry.connection import (
    ALREADY_EXISTS,
    open_experiment,
    reaching_mlflow,
    tolerating,
)
from tgls.ops.registry.describing import describe_model, describe_version
from tgls.ops.registry.fetch import is_stored_whole
from tgls.ops.registry.lease import leased
from tgls.ops.registry.origin import Origin, read_origin
from tgls.ops.registry.tracking import tracked_run
from tgls.ops.registry.uploading import upload
from tgls.ops.registry.versions import (
    CHALLENGER,
    COMMIT,
    MODEL_FOLDER,
    MODEL_ID,
    ORIGIN,
    PARAMS_FILE,
    SIDE,
    TASK,
    Lost,
    Registry,
    Version,
    local_path,
    write_tag,
)
from tgls.ops.workspace.links import separate
from tgls.store.forgotten import Forgotten, read_forgotten
from tgls.store.layout import FORGOTTEN, MODEL
from tgls.store.manifest import check_files, model_id, read_manifest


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
        warn(
            f"{', '.join(origin.uncommitted)}: not committed, so `tgls audit` cannot lead "
            "back to this model. Commit, then run `tgls publish` again."
        )
    with reaching_mlflow():
        client, _ = open_experiment(root)
        registry = Registry(client, params.gate.model_name)
        _separate_stored_files(registry, root)
        is_whole = cache(lambda number: _is_complete(registry, registry.get(number)))
        same_version = partial(_same_version, registry, identity, origin, root, is_whole)
        if version := same_version():
            _complete_origin(registry, version, origin, root)
        else:
            with ExitStack() as stack:
                run = run_id or stack.enter_context(tracked_run(root, "publish")).run_id
                logged = upload(registry, run, root, params, learned)
            tags = {MODEL_ID: identity, TASK: manifest.task, SIDE: "beside", **_origin_tags(origin)}
            with tolerating(ALREADY_EXISTS):
                description = describe_model(registry.name, manifest)
                client.create_registered_model(registry.name, description=description)
            create = partial(
                client.create_model_version,
                registry.name,
                logged.artifact_location,
                run,
                tags,
                description=describe_version(root, manifest, origin),
                model_id=logged.model_id,
            )
            with leased(client, registry.name):
                version = same_version() or registry.get(int(create().version))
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
                or not registry.bar(version, forgotten)
            )
        ):
            return version
    return None


def _is_complete(registry: Registry, version: Version) -> bool:
    try:
        registry.learned_among(registry.side_folder(version), Forgotten())
    except Lost:
        return False
    return is_stored_whole(registry, version)


def _separate_stored_files(registry: Registry, root: Path) -> None:
    """Earlier releases stored links to the workspace's weights, so that damage reached them all."""
    for version in registry.versions():
        stored = local_path(f"{version.source}/{MODEL_FOLDER}")
        if stored and stored.is_relative_to(root):
            separate(stored)


def _complete_origin(registry: Registry, version: Version, origin: Origin, root: Path) -> None:
    """Adds the commit to a version that was published before its inputs were committed."""
    old = read_origin(version)
    if old.uncommitted and not origin.uncommitted and old.learned == origin.learned:
        registry.storage(registry.side_folder(version)).log_artifact(str(root / PARAMS_FILE))
        for key, value in _origin_tags(origin).items():
            registry.tag(version, key, value)


def _origin_tags(origin: Origin) -> dict[str, str]:
    return {COMMIT: origin.commit or "none", ORIGIN: write_tag(origins.FORMAT, origin)}
