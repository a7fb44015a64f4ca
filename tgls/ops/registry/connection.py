"""Finds MLflow's store, and turns its failures into errors that name a remedy."""

import logging
import os
import re
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast
from urllib.parse import quote

import requests
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Experiment, ViewType
from mlflow.exceptions import MlflowException
from mlflow.utils.credentials import get_default_host_creds
from mlflow.utils.rest_utils import http_request
from sqlalchemy import NullPool, create_engine, inspect, make_url
from sqlalchemy.exc import SQLAlchemyError

from tgls.errors import Unavailable, UserError, first_line, warn
from tgls.ops.registry.relocation import MLRUNS, relocate
from tgls.ops.workspace.root import LOCAL

EXPERIMENT = "tgls"
ALREADY_EXISTS, DOES_NOT_EXIST = "RESOURCE_ALREADY_EXISTS", "RESOURCE_DOES_NOT_EXIST"
GREETING_SECONDS = 5
BUSY_SECONDS = 20  # as long as MLflow itself waits for a SQLite file that another is writing
_DATABASES = ("sqlite", "postgresql", "mysql", "mssql")
_UNITY = ("databricks", "uc:")
# Left to itself, MLflow tries a server that is down for four minutes, and prints to stdout.
DEFAULTS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_UV_AUTO_DETECT": "false",
}
# MLflow passes on many failures as text alone, its server's and S3's among them.
_PASSING = re.compile(
    r"Max retries exceeded|Could not connect|Connection (refused|reset|aborted|broken|was closed)"
    r"|timed out|[Tt]imeout|Service ?Unavailable|SlowDown|TEMPORARILY_UNAVAILABLE"
    r"|REQUEST_LIMIT_EXCEEDED|database is locked|\b50[0234] Server Error|error code 50[0234]"
)
_DAMAGED = re.compile(r"file is not a database|disk image is malformed|malformed database schema")
_MISSING = re.compile(rf"{DOES_NOT_EXIST}|alias \S+ not found|No versions of|Could not find a")


def tracking_uri(root: Path) -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or _sqlite_uri(root.absolute() / "mlflow.db")


def has_store(root: Path) -> bool:
    """Whether there is a store: false only for a missing SQLite file, which it does not make."""
    with reaching_mlflow():
        file = sqlite_file(tracking_uri(root))
    return file is None or file.exists()


def open_store(root: Path) -> MlflowClient:
    """Connects to MLflow's store. Makes a missing SQLite one, which takes seconds."""
    uri = tracking_uri(root)
    if any(one.startswith(_UNITY) for one in (uri, os.environ.get("MLFLOW_REGISTRY_URI", ""))):
        raise UserError(
            "TGLS cannot use the registry of Databricks or Unity Catalog, which lacks the names "
            "and tags that it needs.\nSet MLFLOW_TRACKING_URI to an MLflow server, and unset "
            "MLFLOW_REGISTRY_URI."
        )
    with reaching_mlflow():
        if (file := sqlite_file(uri)) and not file.exists():
            _create_sqlite(file, root)
        require_readable(uri)
        if uri.startswith(("http:", "https:")):
            _greet(uri)
        client = MlflowClient(uri)
        if uri.startswith(_DATABASES):
            _follow_moves(client, root)
        return client


def require_readable(uri: str) -> None:
    """Fails at once on a SQLite file that cannot be opened, which MLflow would try for minutes."""
    if sqlite_file(uri):
        with reaching_mlflow():
            engine = create_engine(uri, poolclass=NullPool, connect_args={"timeout": BUSY_SECONDS})
            inspect(engine).get_table_names()


def open_existing_store(root: Path) -> MlflowClient:
    if not has_store(root):
        raise UserError(
            f"There is no model registry at {sqlite_file(tracking_uri(root))}.\n"
            "Use the workspace that published the model, or set MLFLOW_TRACKING_URI."
        )
    return open_store(root)


def open_experiment(root: Path) -> tuple[MlflowClient, str]:
    """Returns a client and the id of TGLS's experiment, which it makes if need be.

    In a bare database each workspace has an experiment of its own, whose files lie in its folder.
    """
    client = open_store(root)
    # A server chooses where its artifacts go. A bare database would use our working folder.
    is_database = tracking_uri(root).startswith(_DATABASES)
    location = (root.resolve() / MLRUNS).as_uri() if is_database else None
    with reaching_mlflow():
        experiment = _experiment(client, EXPERIMENT, location)
        if location and _is_a_workspaces(experiment) and experiment.artifact_location != location:
            known = _our_experiments(client)
            name = f"{EXPERIMENT} in {root.resolve()}"
            if name in {one.name for one in known}:  # A workspace that was here has moved away.
                name += f" ({uuid.uuid4().hex[:6]})"
            own = (one for one in known if one.artifact_location == location)
            experiment = next(own, None) or _experiment(client, name, location)
    return client, experiment.experiment_id


def our_experiments(client: MlflowClient) -> list[str]:
    """The ids of all that any workspace has made in this store."""
    return [one.experiment_id for one in _our_experiments(client)]


def every_page(search: Callable[..., Any], *arguments: Any, **options: Any) -> Iterator[Any]:
    """All the results of one of the client's searches."""
    yield from (page := search(*arguments, **options))
    while page.token:
        yield from (page := search(*arguments, **options, page_token=page.token))


@contextmanager
def reaching_mlflow() -> Iterator[None]:
    """Makes MLflow fail fast, with Unavailable for an outage and a UserError for the rest."""
    for name, value in DEFAULTS.items():
        os.environ.setdefault(name, value)
    for name in ("mlflow", "alembic"):
        logging.getLogger(name).setLevel(logging.WARNING)
    logging.getLogger("mlflow.store.db.utils").setLevel(logging.CRITICAL)  # It raises them too.
    try:
        yield
    except Exception as error:
        ours = isinstance(error, MlflowException | SQLAlchemyError | requests.RequestException)
        if not ours and not type(error).__module__.startswith(("boto3", "botocore")):
            raise
        raise _explain(error) from None


@contextmanager
def afterthought(what: str) -> Iterator[None]:
    """Turns MLflow's failure into a warning, for a record of a change that is already made."""
    try:
        with reaching_mlflow():
            yield
    except UserError as error:
        warn(f"{what} was not recorded: {first_line(error)}")


@contextmanager
def tolerating(error_code: str) -> Iterator[None]:
    try:
        yield
    except MlflowException as error:
        if error.error_code != error_code:
            raise


def _our_experiments(client: MlflowClient) -> list[Experiment]:
    found = client.search_experiments(ViewType.ALL, filter_string=f"name LIKE '{EXPERIMENT}%'")
    return [one for one in found if one.name.partition(" in ")[0] == EXPERIMENT]


def _is_a_workspaces(experiment: Experiment) -> bool:
    return bool(re.fullmatch(f"file:.*/{MLRUNS}", experiment.artifact_location))


def _follow_moves(client: MlflowClient, root: Path) -> None:
    uri, file = client.tracking_uri, sqlite_file(client.tracking_uri)
    if file and not os.access(file, os.W_OK):
        return
    recorded = [one.artifact_location for one in filter(_is_a_workspaces, _our_experiments(client))]
    beside = file.resolve().parent if file else None
    for home in dict.fromkeys(filter(None, [beside, root.resolve()])):
        relocate(uri, recorded, home / MLRUNS, is_its_own=home == beside)


def _experiment(client: MlflowClient, name: str, location: str | None) -> Experiment:
    if not client.get_experiment_by_name(name):
        with tolerating(ALREADY_EXISTS):  # Another process has just made it.
            client.create_experiment(name, artifact_location=location)
    return cast(Experiment, client.get_experiment_by_name(name))


def _explain(error: Exception) -> UserError:
    text = re.sub(r"(?<=://)[^/\s]*@", "", " ".join(str(error).split()))  # without passwords
    coded = f"{text} {getattr(error, 'error_code', '')}"
    if found := _PASSING.search(coded):
        address = re.search(r"https?://[\w.:\[\]-]*[\w\]]", text)
        cause = re.search(r"Connection refused|timed out|Failed to resolve|too many \d+", text)
        return Unavailable(
            f"MLflow or its artifact store does not answer{f' at {address[0]}' if address else ''}"
            f" ({(cause or found)[0]}).\nCheck that it is running and that MLFLOW_TRACKING_URI is "
            "right, then run the command again."
        )
    if found := _DAMAGED.search(text):
        return UserError(
            f"MLflow's database is damaged: {found[0]}.\nIt is the workspace's mlflow.db, unless "
            "MLFLOW_TRACKING_URI names another. Restore it from a backup, or move it aside: "
            "`tgls run` then starts a registry without the earlier versions."
        )
    if _MISSING.search(coded):
        return UserError(
            f"MLflow cannot find it: {text[:500]}\nCheck the address, and MLFLOW_TRACKING_URI."
        )
    return UserError(
        f"MLflow cannot use its store: {text[:500]}\n"
        "Mend that or MLFLOW_TRACKING_URI. When it is unset, the store is the workspace's "
        "mlflow.db."
    )


def _greet(uri: str) -> None:
    """Checks quickly that the server answers. A real request would wait minutes if it hangs."""
    timeout = None if "MLFLOW_HTTP_REQUEST_TIMEOUT" in os.environ else GREETING_SECONDS
    http_request(
        get_default_host_creds(uri), "/health", "GET", timeout=timeout, retry_read_errors=False
    )


def _create_sqlite(file: Path, root: Path) -> None:
    """Builds the store aside and moves it in, since MLflow cannot open a half-made one."""
    try:
        (root / LOCAL).mkdir(exist_ok=True)
        file.parent.mkdir(parents=True, exist_ok=True)
        with (
            FileLock(root / LOCAL / "store.lock"),
            tempfile.TemporaryDirectory(prefix=f"{file.name}-", dir=file.parent) as folder,
        ):
            if not file.exists():
                MlflowClient(_sqlite_uri(Path(folder, file.name)))
                Path(folder, file.name).replace(file)
    except OSError as error:
        raise UserError(
            f"Cannot make MLflow's store {file}: {error.strerror}.\n"
            "Mend that, or set MLFLOW_TRACKING_URI."
        ) from None


def _sqlite_uri(file: Path) -> str:
    return f"sqlite:///{quote(str(file))}"


def sqlite_file(uri: str) -> Path | None:
    database = make_url(uri).database if uri.startswith("sqlite") else None
    return Path(database).absolute() if database else None
