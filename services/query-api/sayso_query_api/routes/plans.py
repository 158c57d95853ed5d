"""Reading plans."""

from typing import Annotated

from fastapi import Path, Query, Response
from pydantic import BeforeValidator

from sayso.model.formats import Uuid
from sayso.model.records import PlanStatus
from sayso.model.replies import Reply
from sayso_query_api import views
from sayso_query_api.refusals import documented, not_found
from sayso_query_api.routes.base import ApiRequest, as_json, new_router

router = new_router()

Limit = Annotated[int, Query(ge=1, le=1000)]
Statuses = Annotated[
    list[PlanStatus],
    BeforeValidator(lambda given: [status.strip() for part in given for status in part.split(",") if status]),
    Query(default_factory=list, description="Repeat it, or separate several with commas."),
]
Cursor = Annotated[
    str | None, Query(pattern=r"^([0-9]{20}-[0-9a-f-]{36})?$", description="The `next_cursor` of the page before.")
]


@router.get("/plan", response_model=views.PlanWithMessages, responses=documented(404, 422))
async def get_plan_with_messages(request: ApiRequest, plan_id: str) -> Response:
    """A plan's status and steps, and its messages in order."""
    queries = request.backend.queries
    return as_json(await queries.with_messages(await queries.record(request.caller, plan_id)))


@router.get("/plans", response_model=views.PlanPage, responses=documented(422))
async def list_plans(
    request: ApiRequest, status: Statuses, session_id: Uuid | None = None, limit: Limit = 50, cursor: Cursor = None
) -> Response:
    """The plans that you may read, newest first. The last page is the one whose `next_cursor` is null."""
    return as_json(await request.backend.queries.page(request.caller, status, session_id, limit, cursor))


@router.get("/plans/{plan_id}", response_model=views.PlanDetail, responses=documented(404, 422))
async def get_plan(request: ApiRequest, plan_id: str) -> Response:
    """What was proposed, who decided, and what came of each step."""
    queries = request.backend.queries
    record = await queries.record(request.caller, plan_id)
    return as_json(await queries.detail(record, await queries.run(record)))


@router.get("/plans/{plan_id}/steps/{number}/reply", response_model=Reply, responses=documented(404, 422))
async def get_reply(request: ApiRequest, plan_id: str, number: Annotated[int, Path(ge=1)]) -> Response:
    """The API's whole reply to one step, counted from 1."""
    queries = request.backend.queries
    record = await queries.record(request.caller, plan_id)
    run = await queries.run(record)
    reply = await queries.reply(run, number) if run and number <= len(run.steps) else None
    if reply is None:
        raise not_found("Reply")
    return as_json(reply)
