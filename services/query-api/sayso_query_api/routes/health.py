"""Probes and metrics. They need no login, and tell nothing of any user."""

from typing import Literal

from fastapi import Response
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel

from sayso_query_api.refusals import Problem, unavailable
from sayso_query_api.routes.base import ApiRequest, as_json, new_router

router = new_router("")


class Health(BaseModel):
    status: Literal["ok"]


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz", response_model=Health)
async def healthz() -> Response:
    """The process is alive."""
    return as_json(Health(status="ok"))


@router.head("/readyz", include_in_schema=False)
@router.get("/readyz", response_model=Health, responses={503: {"model": Problem}})
async def readyz(request: ApiRequest) -> Response:
    """NATS and MongoDB both answer."""
    trouble = await request.backend.runtime.trouble()
    return unavailable(trouble) if trouble else await healthz()


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(request: ApiRequest) -> Response:
    """In Prometheus's text format."""
    return PlainTextResponse(await request.backend.runtime.metrics())
