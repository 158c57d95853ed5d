"""Which unreadable messages wait for a newer replica, and which are set aside."""

import json

import pytest
from nats.aio.msg import Msg

from sayso.contracts.commands import AnyCommand
from sayso.contracts.events import PlanExpired
from sayso.contracts.queries import Query
from sayso.errors import NewerFormatError
from sayso.infra.bus.delivery import BadMessageError, parse
from sayso.model.formats import FORMAT

STOP = {"type": "stop", "id": "1", "session_id": "s", "user": "ada", "roles": [], "plan_id": "p"}
STEP = {"method": "GET", "path": "/", "only_if": "a field of a later release"}
EVENT = {"id": "1", "session_id": "s", "plan_id": "p"}


def parsed(model, subject, payload):
    return parse(model, Msg(None, subject, data=json.dumps(payload).encode()))


@pytest.mark.parametrize(
    ("model", "subject", "payload"),
    [
        (AnyCommand, "sayso.command.3", STOP | {"format": FORMAT + 1}),
        (AnyCommand, "sayso.relay", STOP | {"format": FORMAT + 1, "type": "delegate"}),
        (AnyCommand, "sayso.command.3", STOP | {"type": "submit", "description": "d", "steps": [STEP]}),
        (PlanExpired, "plan.expired", EVENT | {"format": 2}),
        (PlanExpired, "plan.expired", {"format": 7}),
    ],
)
def test_what_a_newer_sayso_published_is_left_for_it(model, subject, payload):
    with pytest.raises(NewerFormatError):
        parsed(model, subject, payload)


@pytest.mark.parametrize(
    ("model", "subject", "payload"),
    [
        *((Query, "query.submitted.ada", {"id": "1", "message": "hi", "format": bad}) for bad in (2, 99, "x", None)),
        *((AnyCommand, "sayso.command.3", STOP | {"format": bad}) for bad in (0, "3", None)),
        (AnyCommand, "sayso.command.3", STOP | {"type": "delegate"}),
        (PlanExpired, "plan.expired", [3]),
    ],
)
def test_a_users_query_and_plain_nonsense_are_set_aside(model, subject, payload):
    with pytest.raises(BadMessageError):
        parsed(model, subject, payload)


def test_a_command_of_format_1_is_read():
    assert parsed(AnyCommand, "sayso.command.3", STOP | {"format": 1}).root.plan_id == "p"
