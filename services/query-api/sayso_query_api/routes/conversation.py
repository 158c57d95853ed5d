"""Asking, submitting and deciding. Each gives the session's turn."""

from typing import Annotated, Any

from fastapi import Header, Query, Response
from pydantic import BaseModel

from sayso.config.identity import Role
from sayso.model.sessions import Turn
from sayso_query_api.bodies import Chat, Decision, Submission
from sayso_query_api.commands import Post
from sayso_query_api.refusals import documented
from sayso_query_api.routes.base import ApiRequest, as_json, new_router

router = new_router()

Wait = Annotated[float, Query(ge=0, le=3600, description="The most seconds to wait for the turn.")]
Key = Annotated[str | None, Header(alias="Idempotency-Key", max_length=256, description="Makes a repeat harmless.")]

_TURN: dict[str, Any] = {
    "response_model": Turn,
    "response_description": "The session needs its user, or rests.",
    "responses": {
        202: {"model": Turn, "description": "Accepted, and still under way when `wait` ran out."},
        **documented(404, 409, 413, 415, 422),
    },
}


class Me(BaseModel):
    user: str
    roles: list[Role]


@router.post("/plans", **_TURN)
async def submit_plan(request: ApiRequest, body: Submission, wait: Wait = 60, key: Key = None) -> Response:
    """Put a plan of your own up for approval."""
    status, turn = await request.backend.commands.submit(Post(request.caller, wait, key or None), body)
    return as_json(turn, status)


@router.post("/plans/{plan_id}/decision", **_TURN)
async def decide_plan(request: ApiRequest, plan_id: str, body: Decision, wait: Wait = 60, key: Key = None) -> Response:
    """Approve or reject a pending plan. A rejection with `feedback` is planned again."""
    status, turn = await request.backend.commands.decide(Post(request.caller, wait, key or None), plan_id, body)
    return as_json(turn, status)


@router.post("/chat", **_TURN)
async def chat(request: ApiRequest, body: Chat, wait: Wait = 60, key: Key = None) -> Response:
    """Say something in a session: a request, an answer, feedback, or a keyword such as `approve`."""
    status, turn = await request.backend.commands.chat(Post(request.caller, wait, key or None), body)
    return as_json(turn, status)


@router.get("/sessions/{session_id}", response_model=Turn, responses=documented(404, 422))
async def get_session(request: ApiRequest, session_id: str) -> Response:
    """The session's turn as it stands."""
    return as_json(await request.backend.queries.turn(request.caller, session_id))


@router.get("/me", response_model=Me, responses=documented())
async def get_me(request: ApiRequest) -> Response:
    """Who the token belongs to."""
    return as_json(Me(user=request.caller.user, roles=request.caller.roles))
