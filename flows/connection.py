"""Points Prefect's client at a server, and names that server when it fails."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx
from prefect import get_client
from prefect.settings import PREFECT_API_URL, temporary_settings

from tgls.errors import Unavailable, UserError

ANSWER_SECONDS = 5


def require_answer(url: str) -> None:
    with connected(url), get_client(sync_client=True) as client:
        client.request("GET", "/hello", timeout=ANSWER_SECONDS)


@contextmanager
def connected(url: str) -> Iterator[None]:
    try:
        with temporary_settings({PREFECT_API_URL: url}):
            yield
    except httpx.HTTPError as error:
        address = httpx.URL(url).copy_with(userinfo=b"")
        if isinstance(error, httpx.HTTPStatusError) and error.response.is_client_error:
            raise UserError(
                f"Prefect at {address} refused with status {error.response.status_code}.\n"
                "Check PREFECT_API_URL, which ends in /api, and your credentials."
            ) from None
        raise Unavailable(
            f"Prefect does not answer at {address} ({type(error).__name__}).\n"
            "Check that it is running and that PREFECT_API_URL is right, then try again."
        ) from None
