"""Points Prefect's client at a server, and names that server when it fails."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx
from prefect import get_client
from prefect.events.clients import PrefectCloudEventsClient, PrefectEventsClient
from prefect.events.worker import EventsWorker, emit_events_to_cloud
from prefect.settings import PREFECT_API_URL, Settings, temporary_settings

from tgls.errors import Unavailable, UserError

ANSWER_SECONDS = 5
RECONNECTIONS = 2  # Prefect makes these at once, and pauses before later ones.


def users_server() -> str | None:
    """From PREFECT_API_URL, or else from Prefect's profile or another of its files."""
    return Settings().api.url or None


def address(url: str) -> httpx.URL:
    """Fit to print, without a password."""
    return httpx.URL(url).copy_with(userinfo=b"")


def require_answer(url: str) -> None:
    with connected(url), get_client(sync_client=True) as client:
        client.request("GET", "/hello", timeout=ANSWER_SECONDS)


@contextmanager
def connected(url: str) -> Iterator[None]:
    try:
        with temporary_settings({PREFECT_API_URL: url}):
            _send_events_to(url)
            yield
    except httpx.HTTPError as error:
        if isinstance(error, httpx.HTTPStatusError) and error.response.is_client_error:
            raise UserError(
                f"Prefect at {address(url)} refused with status {error.response.status_code}.\n"
                "Check PREFECT_API_URL, which ends in /api, and your credentials."
            ) from None
        raise Unavailable(
            f"Prefect does not answer at {address(url)} ({type(error).__name__}).\n"
            "Check that it is running and that PREFECT_API_URL is right, then try again."
        ) from None


def _send_events_to(url: str) -> None:
    """Makes Prefect send its events to `url`, and give up soon if that server has gone.

    Prefect sends every waiting event before the process may exit. By default it keeps to the
    first server that it knew, and spends a minute on each event if that one does not answer.
    """
    client = PrefectCloudEventsClient if emit_events_to_cloud() else PrefectEventsClient
    EventsWorker.set_client_override(client, api_url=url, reconnection_attempts=RECONNECTIONS)
