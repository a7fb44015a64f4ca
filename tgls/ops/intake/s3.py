"""Keeps a local copy of an S3 object, or of all the objects under a prefix."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import boto3
from botocore import UNSIGNED
from botocore.config import Config
from botocore.exceptions import (
    BotoCoreError,
    ClientError,
    ConnectionError,
    HTTPClientError,
    IncompleteReadError,
    SSLError,
)
from botocore.session import Session

from tgls.errors import Unavailable, UserError
from tgls.runtime.files import read_document, replacing, write_json

PAGE_SIZE = 1000
_FORMAT = "tgls-s3-mirror"
# The defaults would wait five minutes for a server that is down.
_PATIENCE = Config(
    connect_timeout=5, read_timeout=20, retries={"mode": "standard", "total_max_attempts": 2}
)


def mirror(url: str, folder: Path) -> Path:
    """Copies an object to a file in `folder`, or a prefix to a subfolder, and returns its path.

    Unchanged objects are not fetched again, and copies of deleted ones are removed.
    """
    bucket, _, key = url.removeprefix("s3://").partition("/")
    top = folder / "objects"
    copy = top / _local_path(key.rstrip("/").rpartition("/")[2] or bucket, url)
    with _reaching(url):
        client = boto3.Session().client("s3", config=_PATIENCE)
        wanted = {
            copy / _local_path(name, url) if name else copy: entry
            for name, entry in _objects(client, bucket, key)
        }
        if not wanted:
            raise UserError(f"There is nothing at {url}.\nName an object, or a prefix of some.")
        held = _prune(folder, {str(path.relative_to(top)): _stamp(e) for path, e in wanted.items()})
        try:
            for path, entry in wanted.items():
                if (name := str(path.relative_to(top))) not in held:
                    _download(client, bucket, entry["Key"], path)
                    held[name] = _stamp(entry)
        finally:
            _write_index(folder, held)
    return copy


def probe(remote: Mapping[str, Any]) -> None:
    """Raises Unavailable if a DVC remote on S3 is down, which DVC would take minutes to say."""
    url, config = remote["url"], _PATIENCE.merge(Config(signature_version=UNSIGNED, read_timeout=5))
    with _reaching(url):
        session = Session(profile=remote.get("profile"))
        for key, name in (("configpath", "config_file"), ("credentialpath", "credentials_file")):
            if key in remote:
                session.set_config_variable(name, remote[key])
        client = session.create_client(
            "s3",
            remote.get("region"),
            use_ssl=remote.get("use_ssl", True),
            verify=remote.get("ssl_verify"),
            endpoint_url=remote.get("endpointurl"),
            config=config,
        )
        try:
            client.head_bucket(Bucket=url.removeprefix("s3://").partition("/")[0])
        except ClientError as error:
            if _status(error) >= 500:  # A refusal is an answer.
                raise


def _objects(client: Any, bucket: str, key: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object with its name below the prefix, which is empty if `key` is an object itself."""
    if key and not key.endswith("/"):
        try:
            yield "", {"Key": key, **client.head_object(Bucket=bucket, Key=key)}
            return
        except ClientError as error:
            if _status(error) != 404:
                raise
        key += "/"
    pages = client.get_paginator("list_objects_v2").paginate(
        Bucket=bucket, Prefix=key, PaginationConfig={"PageSize": PAGE_SIZE}
    )
    for page in pages:
        for entry in page.get("Contents", ()):
            if not entry["Key"].endswith("/"):  # Consoles store a folder as an empty object.
                yield entry["Key"].removeprefix(key), entry


def _stamp(entry: dict[str, Any]) -> str:
    """A text that changes when the object does. Some servers' ETags alone would not."""
    return " ".join(
        str(entry.get(key)) for key in ("ETag", "LastModified", "Size", "ContentLength")
    )


def _local_path(name: str, url: str) -> Path:
    if {"", ".", ".."} & set(name.split("/")):
        raise UserError(f'"{name}" at {url} cannot be the name of a file.\nRename it.')
    return Path(name)


def _prune(folder: Path, tags: dict[str, str]) -> dict[str, str]:
    """Deletes each copy that is not known to have its wanted stamp, and returns the others."""
    top, known = folder / "objects", {}
    with suppress(UserError):  # A lost index costs only downloads.
        known = read_document(folder / "index.json", _FORMAT)["objects"]
    held = {}
    for path in sorted(top.rglob("*"), reverse=True):
        name = str(path.relative_to(top))
        if path.is_dir():
            with suppress(OSError):
                path.rmdir()
        elif name in tags and known.get(name) == tags[name]:
            held[name] = tags[name]
        else:
            path.unlink()
    _write_index(folder, held)
    return held


def _write_index(folder: Path, tags: dict[str, str]) -> None:
    write_json(folder / "index.json", {"format": _FORMAT, "version": 1, "objects": tags})


def _download(client: Any, bucket: str, key: str, path: Path) -> None:
    reply = client.get_object(Bucket=bucket, Key=key)
    with replacing(path) as partial, partial.open("wb") as file:
        shutil.copyfileobj(reply["Body"], file)


@contextmanager
def _reaching(url: str) -> Iterator[None]:
    later = "Check the network and AWS_ENDPOINT_URL, then run the command again."
    try:
        yield
    except SSLError as error:
        raise UserError(
            f"The certificate of {url} was refused: {error}\n"
            "Name its authority in AWS_CA_BUNDLE, or in a DVC remote's ssl_verify."
        ) from None
    except (ConnectionError, HTTPClientError, IncompleteReadError) as error:
        raise Unavailable(f"S3 did not answer for {url}: {error}\n{later}") from None
    except (BotoCoreError, ClientError) as error:
        if isinstance(error, ClientError) and _status(error) >= 500:
            raise Unavailable(f"S3 failed for {url}: {error}\n{later}") from None
        raise UserError(
            f"Cannot read {url}: {error}\nCheck the address and your AWS credentials."
        ) from None


def _status(error: ClientError) -> int:
    return error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
