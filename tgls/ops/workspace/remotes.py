"""Finds out early whether DVC can use a remote."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from dvc.fs import RemoteMissingDepsError, known_implementations, registry

from tgls.errors import UserError
from tgls.ops.workspace.graph import open_repo

Remote = Mapping[str, Any]  # its section of DVC's config
OBJECTS = "files"  # DVC's folder in a remote


def default_remote(root: Path) -> Remote | None:
    with open_repo(root) as repo:
        name = repo.config["core"].get("remote")
        return name and {"url": "", **repo.config["remote"].get(name.lower(), {}), "name": name}


def require_driver(url: str) -> None:
    if (scheme := urlsplit(url).scheme) in known_implementations:
        try:
            registry[scheme]
        except (ImportError, RemoteMissingDepsError):
            extra = scheme.replace("webdavs", "webdav")
            raise UserError(
                f"DVC lacks the package for {scheme}:// remotes.\n"
                f"Run `pip install 'dvc[{extra}]'`, and then the command again."
            ) from None


def require_folder(remote: Remote) -> None:
    """DVC would make a missing local remote, and so fill the place of a share that is away."""
    url = remote.get("url", "")
    if url and "://" not in url and not any(Path(url).glob("*")):
        raise UserError(
            f"The DVC remote {url} is missing or empty, so its disk may not be mounted.\n"
            f"Mount it. If the remote is new, run `mkdir -p {shlex.quote(f'{url}/{OBJECTS}')}`."
        )


def require_answer(remote: Remote) -> None:
    require_driver(url := remote.get("url", ""))
    require_folder(remote)
    if url.startswith("s3://"):
        from tgls.ops.intake.s3 import probe  # brings in boto3

        probe(remote)
