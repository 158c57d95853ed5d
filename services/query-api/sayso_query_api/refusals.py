"""Every way in which a request is turned down. The body is always `{"detail": "<a sentence>"}`."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Mapping
from typing import Any

from fastapi import FastAPI, HTTPException
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.requests import HTTPConnection

from sayso.errors import StepError, UnavailableError

_PATIENCE_SECONDS = 3.5

_MEANINGS = {
    401: "The bearer token is missing or not accepted.",
    403: "You may not do this.",
    404: "There is no such thing, or it is another user's.",
    409: "The plan's state does not allow this, its digest differs, or the session is busy.",
    413: "The body is too large.",
    415: "The body is not `application/json`.",
    422: "Bad input. `detail` names the field.",
    429: "Too many requests. See `Retry-After`.",
    503: "NATS, MongoDB or the OIDC issuer did not answer. See `Retry-After`.",
}


class Problem(BaseModel):
    detail: str


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """For the OpenAPI document: these refusals, and those that any route behind the login can give."""
    return {status: {"model": Problem, "description": _MEANINGS[status]} for status in (401, 403, 429, 503, *statuses)}


def refusal(status: int, detail: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail}, status, headers)


def unavailable(error: Exception | str) -> JSONResponse:
    return refusal(503, str(error), {"Retry-After": "2"})


def not_found(thing: str) -> HTTPException:
    return HTTPException(404, f"{thing} not found")


@contextlib.asynccontextmanager
async def promptly() -> AsyncIterator[None]:
    """Bounds a read. The driver's own timeout doubles with its retry, and again behind another batch."""
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            yield
    except TimeoutError:
        raise UnavailableError("MongoDB did not answer in time. Try again shortly.") from None


def explain_errors(app: FastAPI) -> None:
    @app.exception_handler(RequestValidationError)
    async def invalid(_: HTTPConnection, error: RequestValidationError) -> JSONResponse:
        return refusal(422, "; ".join(map(_fault, error.errors()[:3])))

    @app.exception_handler(StepError)
    async def unfit(_: HTTPConnection, error: StepError) -> JSONResponse:
        return refusal(422, str(error))

    @app.exception_handler(UnavailableError)
    async def down(_: HTTPConnection, error: UnavailableError) -> JSONResponse:
        return unavailable(error)

    @app.exception_handler(Exception)
    async def bug(_: HTTPConnection, __: Exception) -> JSONResponse:
        # The server logs the exception and then drops the connection, so the client should not reuse it.
        return refusal(500, "Internal server error. The query API's log has the cause.", {"Connection": "close"})


def _fault(fault: Mapping[str, Any]) -> str:
    """Names the field, with steps counted from 1 as everywhere else, and never repeats the input."""
    match fault["loc"]:
        case ["body", "steps", int(index), *within]:
            place = f"Step {index + 1}, {'.'.join(map(str, within))}".removesuffix(", ")
        case [whole, *within]:
            place = ".".join(map(str, within)) or whole
    problem = "must be a JSON object" if fault["type"] in ("model_type", "model_attributes_type") else fault["msg"]
    return f"{place[:200]}: {problem.removeprefix('Value error, ')}"
