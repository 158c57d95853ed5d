"""Listing routines, proposing one, and writing a finished plan as one."""

from fastapi import HTTPException, Response
from pydantic import BaseModel, Field

from sayso.errors import StepError
from sayso.model.jsontext import JsonObject
from sayso.routines.export import as_workflow
from sayso_query_api.bodies import RoutineRun
from sayso_query_api.refusals import documented
from sayso_query_api.routes.base import PRIVATE, ApiRequest, as_json, new_router
from sayso_query_api.routes.conversation import GIVES_TURN, Key, Wait, as_turn, sender

router = new_router()

_YAML = "application/yaml"


class RoutineEntry(BaseModel):
    id: str = Field(description="Its `workflowId`.")
    summary: str
    description: str
    inputs: JsonObject = Field(description="A JSON Schema with no `$ref`.")
    phrases: list[str]


class RoutineList(BaseModel):
    routines: list[RoutineEntry]


@router.get("/routines", response_model=RoutineList, responses=documented())
async def list_routines(request: ApiRequest) -> Response:
    """The configured routines, in the order of their files."""
    entries = [
        RoutineEntry(
            id=routine.id,
            summary=routine.workflow.summary.strip(),
            description=routine.workflow.description.strip(),
            inputs=routine.inputs.shown(),
            phrases=[phrase.text for phrase in routine.phrases],
        )
        for routine in request.backend.routines.by_id.values()
    ]
    return as_json(RoutineList(routines=entries))


@router.post("/routines/{workflow_id}", **GIVES_TURN)
async def run_routine(
    request: ApiRequest, workflow_id: str, body: RoutineRun | None = None, wait: Wait = 60, key: Key = None
) -> Response:
    """Put a routine's plan up for approval."""
    commands = request.backend.commands
    return as_turn(await commands.run_routine(sender(request, wait, key), workflow_id, body or RoutineRun()))


@router.get(
    "/plans/{plan_id}/routine",
    response_class=Response,
    responses={200: {"content": {_YAML: {"schema": {}}}}, **documented(404, 409, 422)},
)
async def get_plan_as_routine(request: ApiRequest, plan_id: str) -> Response:
    """A completed plan as an Arazzo workflow. Its secrets become inputs, with no value."""
    record = await request.backend.queries.record(request.user, plan_id)
    if record.status != "completed" or record.proposal is None:
        raise HTTPException(409, "Only a plan whose calls have all run can be saved as a routine.")
    try:
        workflow = as_workflow(record.proposal.steps, request.backend.catalog)
    except StepError as error:
        raise HTTPException(409, f"This plan no longer fits its API's document. {error}") from None
    return Response(workflow, headers=PRIVATE, media_type=f"{_YAML}; charset=utf-8")
