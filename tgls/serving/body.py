"""Reads a request's body, within the limits on its size and on the time it takes to arrive."""

import asyncio

from fastapi import Request
from pydantic import ValidationError

from tgls.serving import limits
from tgls.serving.refusals import refusal
from tgls.serving.schema import RewriteRequest

FAULTS_NAMED = 3
EXAMPLE = '{"texts": ["How do I reset my password?"], "n": 1, "protect": []}'


async def read_request(request: Request) -> RewriteRequest:
    # Any web page may post a form or plain text to this address, but not JSON.
    if request.headers.get("content-type", "").split(";")[0].strip().lower() != "application/json":
        raise refusal(415)
    body = await _read_body(request)
    try:
        # Unlike Python's, this parser refuses lone surrogates and very deep nesting.
        return RewriteRequest.model_validate_json(body)
    except ValidationError as error:
        faults = "; ".join(
            f"{'.'.join(map(str, fault['loc']))[:60] or 'body'}: "
            + fault["msg"].removeprefix("Value error, ")
            for fault in error.errors(include_url=False, include_input=False)[:FAULTS_NAMED]
        )
        raise refusal(422, f"{faults}. A request looks like {EXAMPLE}.") from None


async def _read_body(request: Request) -> bytearray:
    _check_size(int(request.headers.get("content-length", 0)))
    body = bytearray()
    try:
        async with asyncio.timeout(limits.UPLOAD_SECONDS):
            async for chunk in request.stream():
                body += chunk
                _check_size(len(body))
    except TimeoutError:
        raise refusal(408) from None
    return body


def _check_size(size: int) -> None:
    if size > limits.MAX_BODY_BYTES:
        raise refusal(413)
