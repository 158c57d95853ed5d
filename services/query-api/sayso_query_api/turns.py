"""Waits for a session's turn, and answers for commands that NATS holds but the approval service has yet to handle."""

import asyncio
import contextlib
import time
from dataclasses import dataclass

from sayso import ids
from sayso.commands import Command, Decide, Say
from sayso.errors import UnavailableError
from sayso.formats import utc_now
from sayso.records import PlanRecord
from sayso.sessions import BUSY, RESTING, SessionView, State, Turn
from sayso.text import shorten
from sayso_query_api.gateway import Answer, Gateway
from sayso_query_api.refusals import promptly

# Waits are cut into slices, so that a service that is told to stop answers them first.
_SLICE_SECONDS = 1
_REMEMBERED = 2000
_REMEMBERED_SECONDS = 600


@dataclass(frozen=True)
class Promise:
    """What a caller was told about a command that has yet to be handled."""

    command_id: str
    user: str
    turn: Turn
    # The plan that it will make, if it will make one.
    plan: PlanRecord | None
    until: float

    def open(self, session: SessionView | None) -> bool:
        return time.monotonic() < self.until and not (session and session.receipt(self.command_id))


class Turns:
    def __init__(self, gateway: Gateway, stopping: asyncio.Event) -> None:
        self._gateway = gateway
        self._stopping = stopping
        # The latest promises, oldest first, so that a GET after a 202 agrees with it.
        self.of_sessions: dict[str, Promise] = {}
        self.of_plans: dict[str, Promise] = {}

    async def send(self, command: Command, wait: float, *, new_session: bool) -> Answer:
        give_up = time.monotonic() + wait
        answer = await self._gateway.send(command, min(wait, _SLICE_SECONDS), new_session=new_session)
        if not answer.settled and time.monotonic() < give_up:
            answer = await self._follow(command, answer, give_up)
        if answer.receipt:
            self.of_sessions.pop(command.session_id, None)
        return answer

    async def _follow(self, command: Command, answer: Answer, give_up: float) -> Answer:
        with self._gateway.watch(command.session_id, while_busy=False) as watch:
            while not self._stopping.is_set() and time.monotonic() < give_up:
                # The command is accepted, so an outage from here on is no reason to say that it failed.
                with contextlib.suppress(UnavailableError):
                    async with promptly():
                        session = await self._gateway.session(command.session_id)
                    answer = Answer(session, session.receipt(command.id) if session else None)
                if answer.settled:
                    break
                await watch.wait(min(give_up - time.monotonic(), _SLICE_SECONDS))
        return answer

    def promise(self, command: Command, session: SessionView | None) -> Turn:
        """The turn to give meanwhile. What is stored would be stale: it does not yet know of the command."""
        plan = _plan_to_come(command, session)
        state: State = session.state if session and session.state in BUSY else "planning"
        plan_id = plan.id if plan else session.plan_id if session else None
        if isinstance(command, Decide):
            plan_id, state = command.plan_id, "executing" if command.decision == "approve" else state
        reply = "Received, and waiting to be handled."
        turn = Turn(session_id=command.session_id, plan_id=plan_id, state=state, reply=reply, proposal=None)
        promise = Promise(command.id, command.user, turn, plan, time.monotonic() + _REMEMBERED_SECONDS)
        _remember(self.of_sessions, command.session_id, promise)
        if plan:
            _remember(self.of_plans, plan.id, promise)
        return turn


def _remember(promises: dict[str, Promise], id: str, promise: Promise) -> None:
    promises.pop(id, None)
    promises[id] = promise
    if len(promises) > _REMEMBERED:
        del promises[next(iter(promises))]


def _plan_to_come(command: Command, session: SessionView | None) -> PlanRecord | None:
    if isinstance(command, Decide) or (isinstance(command, Say) and session and session.state not in RESTING):
        return None
    words = shorten(command.message if isinstance(command, Say) else command.description, 2000)
    return PlanRecord(
        id=ids.derived("plan", command.session_id, command.id),
        session_id=command.session_id,
        user=session.user if session else command.user,
        request=words,
        description=words,
        created_at=utc_now(),
    )
