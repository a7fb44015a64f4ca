"""The secret that keys deletion requests, so that nobody can test a guess against git's copy."""

import hashlib
import os
import secrets
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from tgls.errors import UserError
from tgls.runtime.files import replacing, write_text

SECRET_VARIABLE = "TGLS_FORGET_SECRET"
SECRET_FILE = Path(".tgls-secret", "forget.key")
# It is committed, so that git also ignores a secret that someone copies into a clone.
IGNORE_FILE = SECRET_FILE.with_name(".gitignore")
LEAST_CHARACTERS = 32


def keyed(text: str, secret: str) -> str:
    """BLAKE2b in its keyed mode, which is a message authentication code."""
    return hashlib.blake2b(text.encode(), digest_size=16, key=_key(secret)).hexdigest()


def secret_id(secret: str) -> str:
    """Tells a secret from others, and gives nothing away."""
    return keyed("the secret's id", secret)


def find_secret(requests: Path, identity: object) -> str:
    """The secret with this id, for the file of requests that names it."""
    # Every folder above the file counts, since a DVC experiment runs in a nested copy.
    problem = "it is not here"
    for secret in _offered(folder / SECRET_FILE for folder in requests.absolute().parents):
        if secret_id(secret) == identity:
            return secret
        problem = "the one here is another"
    raise UserError(
        f"The deletion requests in {requests} are keyed by a secret, and {problem}.\n"
        f"Set {SECRET_VARIABLE} to the text of {SECRET_FILE} in the workspace that filed them. "
        f"If it is lost, delete {requests.name} and give every request to `tgls forget` again."
    )


def choose_secret(requests: Path) -> str:
    """The secret for a file of requests that has none yet. It is made if the user gave none."""
    if (secret := next(_offered([_own_file(requests)]), None)) is None:
        return secrets.token_hex(LEAST_CHARACTERS)
    if len(secret) < LEAST_CHARACTERS:
        raise UserError(
            f"The secret in {SECRET_VARIABLE} or {SECRET_FILE} is short enough to guess.\n"
            f"Give one of {LEAST_CHARACTERS} characters or more, as `openssl rand -hex 32` makes."
        )
    return secret


def keep_secret(requests: Path, secret: str) -> str:
    """Makes sure that `find_secret` will find it."""
    if secret not in _offered([file := _own_file(requests)]):
        write_text(file.with_name(IGNORE_FILE.name), f"*\n!{IGNORE_FILE.name}\n")
        with replacing(file) as partial:
            partial.touch(mode=0o600)
            partial.write_text(f"{secret}\n", encoding="utf-8")
    return secret


@cache
def _key(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="surrogateescape")).digest()


def _own_file(requests: Path) -> Path:
    """At the workspace's top, since DVC keeps all that is in data/."""
    folder = requests.absolute().parent
    return (folder.parent if folder.name == "data" else folder) / SECRET_FILE


def _offered(files: Iterable[Path]) -> Iterator[str]:
    if secret := os.environ.get(SECRET_VARIABLE, "").strip():
        yield secret
    for file in filter(Path.is_file, files):
        yield file.read_text(encoding="utf-8", errors="replace").strip()
