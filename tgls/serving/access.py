"""Who may ask: the bearer token, and the Host header of a server on loopback."""

import hashlib
import hmac
import re
from collections.abc import Awaitable, Callable, Mapping
from ipaddress import ip_address
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from tgls.errors import UserError
from tgls.serving.refusals import refusal

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def read_token(environment: Mapping[str, str]) -> str | None:
    """Reads TGLS_TOKEN. An empty one is refused: most likely a secret failed to arrive."""
    if "TGLS_TOKEN" not in environment:
        return None
    token = environment["TGLS_TOKEN"].strip()
    if not re.fullmatch(r"[!-~]+", token):
        raise UserError(
            "TGLS_TOKEN is empty, or has spaces or characters outside ASCII.\n"
            "Set it to the output of `openssl rand -hex 24`, or unset it to serve without a token."
        )
    return token


def token_check(token: str) -> Callable[[Bearer], Awaitable[None]]:
    expected = hashlib.sha256(token.encode()).digest()  # Digests hide the token's length too.

    async def check(given: Bearer) -> None:
        digest = hashlib.sha256(given.credentials.encode() if given else b"").digest()
        if not hmac.compare_digest(digest, expected):
            raise refusal(401)

    return check


def is_loopback(host_header: str) -> bool:
    """Whether the Host header names this machine. A web page may point its own name at us."""
    try:
        name = urlsplit(f"//{host_header}").hostname or ""
        return name == "localhost" or ip_address(name).is_loopback
    except ValueError:
        return False
