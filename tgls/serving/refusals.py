"""The statuses with which the server refuses a request, and what it says with each."""

from fastapi import HTTPException

from tgls.serving import limits

REFUSALS = {
    401: "The token is missing or wrong. Send the header `Authorization: Bearer TOKEN`.",
    408: f"The body did not arrive within {limits.UPLOAD_SECONDS} seconds. Send it again.",
    413: f"The body is over {limits.MAX_BODY_BYTES:,} bytes. Send fewer texts at a time.",
    415: "The body must be JSON. Send `Content-Type: application/json`.",
    422: "The JSON is malformed, or a field is wrong or past its limit.",
    429: "The queue is full. Try again after Retry-After seconds.",
    503: "The server is stopping, or has no model to serve. Try again after Retry-After seconds.",
    504: "The request was not finished within the server's deadline. Send fewer texts at a time.",
}
FAILED = "The server failed on this request. Its log says where."
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
    429: {"Retry-After": str(limits.RETRY_SECONDS)},
    503: {"Retry-After": str(limits.RETRY_SECONDS)},
}


def refusal(status: int, detail: str | None = None) -> HTTPException:
    return HTTPException(status, detail or REFUSALS[status], _HEADERS.get(status))
