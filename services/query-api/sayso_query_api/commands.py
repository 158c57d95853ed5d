"""Turns what a caller sent into a command for the approval service, and what came of it into a turn."""

import asyncio
import hashlib
import json
import time
from dataclasses import dataclass
from typing import Any

from fastapi import HTTPException
from pydantic import BaseModel

from sayso.contracts.commands import Command, Decide, Say, Submit
from sayso.errors import SaysoError, StepError, UnavailableError
from sayso.infra.runtime import logs
from sayso.model import ids
from sayso.model.formats import utc_now
from sayso.model.sessions import SessionView, Turn
from sayso.model.steps import PlannedStep
from sayso.openapi import Catalog
from sayso_query_api.accepted import AcceptedCommands
from sayso_query_api.auth.users import User
from sayso_query_api.bodies import Chat, Decision, Submission
from sayso_query_api.gateway import Answer, Gateway
from sayso_query_api.plan_cache import Address, PlanCache
from sayso_query_api.queries import Queries
from sayso_query_api.refusals import not_found, promptly

_STATUS_OF_REFUSAL = {"conflict": 409, "forbidden": 403, "invalid": 422}
_LIVELY_SECONDS = 0.25


@dataclass(frozen=True)
class Post:
    """What every POST has besides its body."""

    caller: User
    wait: float
    idempotency_key: str | None

    def stamp(self, body: BaseModel, plan_id: str = "") -> dict[str, Any]:
        """The fields that say who sent a command, and whether it has been sent before."""
        who = {"user": self.caller.user, "roles": self.caller.roles}
        if self.idempotency_key is None:
            return {"id": ids.fresh(), **who}
        content = json.dumps([type(body).__name__, plan_id, body.model_dump(exclude_defaults=True)], sort_keys=True)
        fingerprint = hashlib.sha256(content.encode()).hexdigest()[:32]
        return {"id": ids.derived("http", self.caller.user, self.idempotency_key), "fingerprint": fingerprint, **who}


# The HTTP status, and the turn.
Outcome = tuple[int, Turn]


def _check_requester(caller: User) -> None:
    if "request" not in caller.roles:
        raise HTTPException(403, "You do not have the request role. Ask the operator for it.")


class Commands:
    def __init__(
        self, catalog: Catalog, gateway: Gateway, accepted: AcceptedCommands, queries: Queries, shown: PlanCache
    ) -> None:
        self._catalog = catalog
        self._gateway = gateway
        self._accepted = accepted
        self._queries = queries
        self._plan_cache = shown
        self._waiting = 0
        self._settled_at = 0.0

    async def chat(self, post: Post, chat: Chat) -> Outcome:
        _check_requester(post.caller)
        stamp, user = post.stamp(chat), post.caller.user
        unnamed = chat.session_id is None and chat.conversation_id is None and chat.opening is None
        session_id = chat.session_id or ids.session_id_for(user, chat.conversation_id, chat.opening, stamp["id"])
        session = await self._own_session(post.caller, session_id)
        command = Say(
            **stamp,
            session_id=session_id,
            message=chat.words,
            plan_id=chat.plan_id,
            sent_at=utc_now(),
            seen=session.seq if session else 0,
            history=chat.history,
        )
        return await self._send(post, command, unnamed=unnamed)

    async def submit(self, post: Post, submission: Submission) -> Outcome:
        stamp, session_id = post.stamp(submission), submission.session_id
        if submission.replaces:
            session_id = (await self._queries.record(post.caller, submission.replaces)).session_id
            if submission.session_id not in (None, session_id):
                raise HTTPException(422, "session_id: is not that of the plan in `replaces`; leave it out")
        else:
            session_id = session_id or ids.session_id_for(post.caller.user, None, None, stamp["id"])
            _check_requester(post.caller)
            # A new session is read only so that, with MongoDB down, the caller is told now and not after the wait.
            if submission.session_id or not self._lively():
                await self._own_session(post.caller, session_id)
        command = Submit(
            **stamp,
            session_id=session_id,
            description=submission.description,
            steps=self._checked_steps(submission),
            replaces=submission.replaces,
        )
        return await self._send(post, command, unnamed=not (submission.session_id or submission.replaces))

    async def decide(self, post: Post, plan_id: str, decision: Decision) -> Outcome:
        plan, behind = self._plan_cache.take(plan_id), None
        # With MongoDB down, the read is what tells the caller so now, and not after the wait.
        if not (plan and post.caller.may_read(plan.user) and self._queries.store_is_up):
            # Side by side, since both stand between an approval and its first call.
            record, behind = await asyncio.gather(
                self._queries.record(post.caller, plan_id), self._gateway.intake_is_behind()
            )
            plan = Address.of(record)
        command = Decide(
            **post.stamp(decision, plan.plan_id),
            session_id=plan.session_id,
            plan_id=plan.plan_id,
            decision=decision.decision,
            digest=plan.digest if decision.digest is None else decision.digest,
            feedback=decision.feedback,
        )
        return await self._send(post, command, unnamed=False, behind=behind)

    def _checked_steps(self, submission: Submission) -> list[PlannedStep]:
        steps = [step.as_step() for step in submission.steps]
        for number, (given, call) in enumerate(zip(submission.steps, self._catalog.check(steps), strict=True), 1):
            if given.base_url not in (None, call.base_url):
                raise StepError("base_url", "is set by the configuration, and a step cannot change it", number)
        return steps

    async def _own_session(self, caller: User, session_id: str) -> SessionView | None:
        async with promptly():
            session = await self._gateway.session(session_id)
        if session and not caller.may_read(session.user):
            raise not_found("Session")
        if session and session.user != caller.user:
            raise HTTPException(403, "This session is another user's. Decide its plan, or edit it with `replaces`.")
        return session

    def _lively(self) -> bool:
        """Other requests are under way, and one has just been answered from the store."""
        return self._waiting > 0 and time.monotonic() - self._settled_at < _LIVELY_SECONDS

    async def _send(self, post: Post, command: Command, *, unnamed: bool, behind: bool | None = None) -> Outcome:
        logs.about(session_id=command.session_id)
        command.new_session = unnamed and post.idempotency_key is None
        answer = await self._answer(command, post.wait, behind)
        session, receipt = answer.session, answer.receipt
        # Somebody else may have opened a session of this id meanwhile.
        if session and not post.caller.may_read(session.user):
            raise not_found("Session")
        if session is None or receipt is None:
            return 202, self._accepted.make(command, session)
        self._accepted.of_sessions.pop(session.id, None)
        self._plan_cache.remember(session.plan)
        if receipt.fingerprint != command.fingerprint:
            raise HTTPException(422, "Idempotency-Key: was already used for another request; use a new key")
        if receipt.refusal:
            raise HTTPException(_STATUS_OF_REFUSAL[receipt.refusal.kind], receipt.refusal.detail)
        return 200 if answer.settled else 202, session.turn()

    async def _answer(self, command: Command, wait: float, behind: bool | None) -> Answer:
        self._waiting += 1
        try:
            answer = await self._gateway.send(command, wait, behind=behind)
        except UnavailableError:
            raise
        except SaysoError:
            raise HTTPException(413, "The plan is too large. Split it, or send smaller values.") from None
        finally:
            self._waiting -= 1
        if answer.settled:
            self._settled_at = time.monotonic()
        return answer
