"""The routes."""

import asyncio
import time
from collections.abc import Coroutine
from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse
from starlette.requests import ClientDisconnect

from tgls.serving.access import token_check
from tgls.serving.batching import Answer, RequestQueue
from tgls.serving.body import read_request
from tgls.serving.front import Front
from tgls.serving.metrics import CONTENT_TYPE, Metrics
from tgls.serving.page import build_page
from tgls.serving.refusals import REFUSALS, refusal
from tgls.serving.schema import Health, Refusal, RewriteReply, RewriteRequest
from tgls.serving.source import Model, Source

RECALLED = "A deletion request has taken the model out of service, and none has replaced it yet."


def build_app(
    source: Source,
    batcher: RequestQueue,
    metrics: Metrics,
    *,
    token: str | None,
    is_local: bool,
    deadline: float | None,
) -> FastAPI:
    release = version("tgls")
    # FastAPI's own pages of documentation load their scripts from the internet.
    app = FastAPI(title="TGLS", version=release, docs_url=None, redoc_url=None)
    app.add_middleware(Front, metrics=metrics, is_local=is_local)
    private = [Depends(token_check(token))] if token else []
    html, policy = build_page()
    body = {"application/json": {"schema": RewriteRequest.model_json_schema()}}

    def require_service() -> None:
        if not source.is_in_service:
            raise refusal(503, RECALLED)

    def versions(model: Model) -> dict[str, Any]:
        return {
            "model_version": model.rewriter.version,
            "model_address": model.address,
            "tgls_version": release,
        }

    @app.post(
        "/rewrite",
        operation_id="rewrite",
        dependencies=private,
        openapi_extra={"requestBody": {"required": True, "content": body}},
        response_description="A result for each text, and the versions that made them.",
        responses={code: {"description": why, "model": Refusal} for code, why in REFUSALS.items()},
    )
    async def rewrite(request: Request) -> RewriteReply:
        """Rewrites each text. One that has no safe rewrite comes back unchanged, with a reason."""
        require_service()
        start = time.perf_counter()
        try:
            with batcher.place():
                asked = await read_request(request)
                work = batcher.rewrite(asked.texts, asked.n, asked.protect, asked.wording)
                async with asyncio.timeout(deadline):
                    texts, model = await _while_connected(request, work)
        except TimeoutError:
            raise refusal(504) from None
        metrics.seconds.observe(time.perf_counter() - start)
        metrics.count(texts)
        rows = [text.result.to_json() for text in texts if text.result]
        return RewriteReply.model_validate({"results": rows, **versions(model)})

    @app.get("/health", operation_id="health", response_description="A model is loaded.")
    async def health() -> Health:
        """Answers whenever the server can rewrite, even while the registry is down."""
        require_service()
        return Health(
            status="ok", alias=source.alias, feedback=source.feedback, **versions(source.current)
        )

    @app.get(
        "/metrics",
        operation_id="metrics",
        dependencies=private,
        response_class=PlainTextResponse,
        response_description="Prometheus's text format.",
    )
    async def report_metrics() -> Response:
        """Counts of requests and texts, times, the queue, the model and the process."""
        return Response(metrics.render(), media_type=CONTENT_TYPE)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return HTMLResponse(html, headers={"Content-Security-Policy": policy})

    return app


async def _while_connected(request: Request, work: Coroutine[None, None, Answer]) -> Answer:
    """Awaits `work`, and cancels it if the client leaves. The body must be read already."""

    async def departure() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    answer, left = asyncio.create_task(work), asyncio.create_task(departure())
    try:
        await asyncio.wait([answer, left], return_when=asyncio.FIRST_COMPLETED)
        if not answer.done():
            raise ClientDisconnect
        return answer.result()
    finally:
        answer.cancel()
        left.cancel()
