"""Middleware for every request: checks the Host header, counts it and catches any error."""

from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tgls.serving.access import is_loopback
from tgls.serving.log import log_failure
from tgls.serving.metrics import Metrics
from tgls.serving.refusals import FAILED

ROUTES = ("/", "/rewrite", "/health", "/metrics", "/openapi.json")  # Any other path is user text.
CLIENT_LEFT = 499  # nginx's code
WRONG_HOST = "This server answers only to localhost. Use that name, or start it with --host."


@dataclass(frozen=True)
class Front:
    app: ASGIApp
    metrics: Metrics
    is_local: bool

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        status = None

        async def noting(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                headers.update({"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"})
            await send(message)

        try:
            if self.is_local and not is_loopback(Headers(scope=scope).get("host", "localhost")):
                await JSONResponse({"detail": WRONG_HOST}, 400)(scope, receive, noting)
            else:
                await self.app(scope, receive, noting)
        except ClientDisconnect:
            status = CLIENT_LEFT
        except Exception as error:  # Uvicorn would log its message.
            log_failure("A request failed", error)
            if status is None:
                await JSONResponse({"detail": FAILED}, 500)(scope, receive, noting)
        route = scope["path"] if scope["path"] in ROUTES else "other"
        self.metrics.requests.labels(route, status).inc()
