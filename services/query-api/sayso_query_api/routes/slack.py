"""Where Slack reports a press of a button. Slack's signature stands in for a login."""

from fastapi import HTTPException, Response
from starlette.background import BackgroundTask

from sayso_query_api.routes.base import ApiRequest, new_router

router = new_router("")

# A press comes with the whole message that it was on.
_BODY_BYTES = 2**20


@router.post("/slack/actions", include_in_schema=False)
async def slack_action(request: ApiRequest) -> Response:
    """Slack waits only 3 seconds, so it is answered before the decision is made."""
    if (presses := request.backend.slack) is None:
        raise HTTPException(404, "Slack is not set up. It needs a [slack] table.")
    press = presses.verified(await request.read(_BODY_BYTES), request.headers)
    return Response(background=BackgroundTask(presses.act_on, press) if press else None)
