"""What the configured APIs can do, for callers that write their own plans."""

from typing import Annotated, Any

from fastapi import HTTPException, Query, Response
from pydantic import BaseModel, Field

from sayso.errors import StepError
from sayso.model.steps import Step
from sayso.openapi.model import Operation
from sayso.render.text import shorten
from sayso_query_api.refusals import documented
from sayso_query_api.routes.base import ApiRequest, as_json, new_router
from sayso_query_api.routes.plans import Limit
from sayso_query_api.schemas import bounded

router = new_router()

Text = Annotated[str, Query(min_length=1, max_length=2000)]


class OperationEntry(BaseModel):
    api: str
    method: str
    path: str
    summary: str
    write: bool
    deprecated: bool


class OperationList(BaseModel):
    operations: list[OperationEntry]


class ParameterView(BaseModel):
    name: str
    location: str
    required: bool
    description: str
    json_schema: dict[str, Any] = Field(serialization_alias="schema")


class BodyView(BaseModel):
    content_type: str
    required: bool
    json_schema: dict[str, Any] = Field(serialization_alias="schema")


class OperationDetail(OperationEntry):
    description: str
    parameters: list[ParameterView]
    body: BodyView | None
    reply: dict[str, Any] | None = Field(description="The schema of a successful reply.")


def _entry(operation: Operation) -> OperationEntry:
    return OperationEntry(**vars(operation) | {"summary": shorten(operation.summary or operation.description, 200)})


@router.get("/operations", response_model=OperationList, responses=documented(422))
async def search_operations(
    request: ApiRequest, q: Annotated[str, Query(max_length=2000)] = "", limit: Limit = 20
) -> Response:
    """The operations that best match the words in `q`. Without any, the first in the documents' order."""
    backend = request.backend
    found = backend.search.top(q, limit) if q.strip() else backend.catalog.operations[:limit]
    return as_json(OperationList(operations=list(map(_entry, found))))


@router.get("/operation", response_model=OperationDetail, responses=documented(404, 422))
async def get_operation(request: ApiRequest, method: Text, path: Text, api: str | None = None) -> Response:
    """An operation's parameters, body and reply. Large schemas are cut, with a `$comment` at each cut."""
    try:
        operation = request.backend.catalog.find(Step(api=api or None, method=method, path=path))
    except StepError as error:
        raise HTTPException(404, str(error)) from None
    body = operation.body
    return as_json(
        OperationDetail(
            **vars(_entry(operation)),
            description=shorten(operation.description, 4000),
            parameters=[ParameterView(**vars(one), json_schema=bounded(one.schema)) for one in operation.parameters],
            body=BodyView(**vars(body), json_schema=bounded(body.schema)) if body else None,
            reply=bounded(operation.reply) if operation.reply else None,
        )
    )
